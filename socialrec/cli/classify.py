"""`socialrec classify`: what each URL is, with no request and no database."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from typing import cast
lazy import json

import click

lazy from socialrec.platforms.links import classify_raw
lazy from socialrec.urls.typed import MAX_FIELD_LENGTH

_CHUNK_BYTES = 1 << 16
_JUNK = '{"url": null, "platform": null, "kind": null, "key": null}\n'


@click.command()
@click.argument("urls", nargs=-1)
def classify(urls: tuple[str, ...]) -> None:
    """Say what each URL is, without looking it up.

    Reads URLS, or else one URL a line from standard input. Prints one JSON line for each: its canonical url,
    platform, kind and key. All four are null for junk.
    """

    quoted = json.JSONEncoder().encode

    def answer(raw: str) -> str:
        link = classify_raw(raw)
        if link is None:
            return _JUNK
        url, key = quoted(link.url), "null" if link.key is None else quoted(link.key)
        return f'{{"url": {url}, "platform": "{link.platform}", "kind": "{link.kind}", "key": {key}}}\n'

    try:
        for lines in [list(urls)] if urls else _arriving_lines(MAX_FIELD_LENGTH):
            sys.stdout.write("".join(map(answer, lines)))
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants. Python flushes once more on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _arriving_lines(limit: int) -> Iterator[list[str]]:
    """The lines of standard input, as many at a time as have come. One far over the limit is cut short."""
    stdin = cast(io.BufferedReader, sys.stdin.buffer)
    chunks = iter(lambda: stdin.read1(_CHUNK_BYTES), b"")
    unfinished = ""
    for text in codecs.iterdecode(chunks, "utf-8-sig", errors="replace"):
        *lines, unfinished = (unfinished + text).replace("\r\n", "\n").split("\n")
        unfinished = unfinished[: limit + 2]
        yield lines
    if unfinished:
        yield [unfinished]
