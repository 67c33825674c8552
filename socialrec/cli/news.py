"""Prints finished tokens and changes, a line each."""

import click
import trio

from socialrec.cli.text import printable
from socialrec.jsonable import to_json
from socialrec.reports.changes import Change, concerning, in_words
from socialrec.reports.news import Launch, News, as_document, signals_in_words
from socialrec.reports.words import counted, shortened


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
    async for item in news:
        line = line_of(item, as_json=as_json, dated=dated)
        await trio.to_thread.run_sync(click.echo, line, abandon_on_cancel=True)
