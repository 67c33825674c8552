"""The file, pipe or terminal that a command writes its data to."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import click

from socialrec.cli.text import printable
from socialrec.errors import ServiceError, UsageError


class _Terminal(io.BytesIO):
    def write(self, data: bytes) -> int:  # type: ignore[override]
        click.echo(printable(data.decode().replace("\r\n", "\n"), lines=True), nl=False)
        return len(data)


@contextlib.contextmanager
def opened(output: Path) -> Iterator[IO[bytes]]:
    """A file appears only when it is whole, so a failure neither leaves half of one nor spoils the last."""
    try:
        if str(output) == "-":
            yield _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
            sys.stdout.flush()
        elif output.exists() and not output.is_file():
            with output.open("wb") as pipe:
                yield pipe
        else:
            final = output.resolve()
            draft = final.with_name(f"{final.name}.{os.getpid()}.part")
            try:
                with draft.open("wb") as file:
                    yield file
                draft.replace(final)
            finally:
                draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        failure = UsageError if isinstance(error, FileNotFoundError | PermissionError) else ServiceError
        raise failure(f"{output} cannot be written: {error.strerror}") from error
