"""A process that runs the pure functions which it is sent, in order, until its input ends."""

import gc
import os
import pickle
import struct
import sys

from socialrec import platforms

LENGTH = struct.Struct("!I")


def framed(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def main() -> None:
    """Its arguments are the modules of the platforms. It answers `(result,)`, or `()` if the function raised."""
    platforms.MODULES = tuple(sys.argv[1:])  # type: ignore[assignment]
    platforms.all_platforms()
    gc.set_threshold(50_000, 5, 10)
    given, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # So that a stray print cannot pass for an answer.
    answer = framed(())
    while True:
        answers.write(answer)
        answers.flush()
        if len(header := given.read(LENGTH.size)) < LENGTH.size:
            return
        try:
            answer = framed((pickle.loads(given.read(LENGTH.unpack(header)[0]))(),))
        except Exception:
            answer = framed(())


if __name__ == "__main__":
    main()
