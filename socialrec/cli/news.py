"""Prints finished tokens and changes, a line each."""

import select
import sys

import click
import trio

from socialrec.cli.text import printable
from socialrec.jsonable import to_json
from socialrec.reports.changes import Change, concerning, in_words
from socialrec.reports.news import Launch, News, as_document, signals_in_words
from socialrec.reports.words import counted, shortened

_FULL_PIPE_SECONDS = 0.1


def line_of(item: Launch | Change, *, as_json: bool, dated: bool = False) -> str:
    if as_json:
        return to_json(as_document(item))
    if isinstance(item, Change):
        words = f"{concerning(item)}  {in_words(item)}"
    else:
        read = f"{sum(link.status == 'ok' for link in item.links)} of {counted(len(item.links), 'link')} read"
        parts = (item.address, shortened(item.symbol or "?", 12), read if item.links else "no links")
        words = "  ".join([*parts, signals_in_words(item)]).rstrip()
    return printable(f"{item.at:{'%Y-%m-%d ' * dated}%H:%M:%S}  {words}")


async def print_news(news: News, *, as_json: bool, dated: bool = False) -> None:
    """Until cancelled. A pipe that nobody reads holds up nothing else."""
    while True:
        if select.select([], [sys.stdout], [], 0)[1]:
            click.echo(line_of(await anext(news), as_json=as_json, dated=dated))
        else:
            await trio.sleep(_FULL_PIPE_SECONDS)
