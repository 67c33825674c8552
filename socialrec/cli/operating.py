"""Runs one operation from the command line: progress, Ctrl-C, the summary and the exit status."""

import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import attrs
import click
import trio

from socialrec.api.operation import Operation
from socialrec.api.recorder import open_recorder
from socialrec.cli import EXIT_UNDONE
from socialrec.cli.news import line_of, print_news
from socialrec.cli.progress import show_progress
from socialrec.cli.report import summary_lines
from socialrec.cli.running import named, providers, run, until_signal
from socialrec.errors import InputError, SocialrecError, UpstreamError
from socialrec.jsonable import to_json
from socialrec.reports.news import News
from socialrec.reports.words import counted, usd
from socialrec.store import open_database


def operate(
    work: Callable[[Operation], Awaitable[None]],
    job: str,
    *,
    sandbox: bool,
    as_json: bool,
    endless: bool = False,
    as_jsonl: bool = False,
    **flags: Any,
) -> int:
    """Gives the exit status."""

    async def main() -> int:
        began, operation, summary, news = time.monotonic(), None, None, None
        failure: SocialrecError | None = None
        async with providers(sandbox, **flags) as (settings, running):
            async with (
                until_signal() as interruption,
                open_recorder(named(settings, job)) as recorder,
                trio.open_nursery() as nursery,
            ):
                operation = Operation(recorder.engine)
                prints_news = endless and (as_jsonl or not as_json)
                if not (prints_news and sys.stdout.isatty()):
                    nursery.start_soon(show_progress, recorder, operation)
                if prints_news:
                    news = await News.open(recorder.engine.context.database)
                    nursery.start_soon(partial(print_news, news, as_json=as_jsonl))
                if endless:
                    nursery.start_soon(recorder.run_retry_timer, settings.timer_seconds)
                try:
                    await work(operation)
                except (InputError, UpstreamError) as error:
                    failure = error  # What came before it was recorded, and deserves its summary.
                summary = await operation.summary()
                nursery.cancel_scope.cancel()
            if operation and summary is None:
                async with open_database(settings) as database:
                    summary = await operation.summary(database)
                    if news:  # What was finished while it stopped.
                        for item in await News(database, news.position).rest():
                            click.echo(line_of(item, as_json=as_jsonl))
            bill = await running.bill() if running else None
        seconds, say = time.monotonic() - began, partial(click.echo, err=as_jsonl)
        if summary and as_json:
            extra: dict[str, object] = {"complete": summary.complete, "seconds": round(seconds, 3)}
            if bill:
                extra["sandbox_bill"] = {
                    "usd": bill.usd,
                    "requests": bill.requests,
                    "paid_twice": bill.paid_repeats,
                }
            say(to_json(attrs.asdict(summary, recurse=False) | extra, indent=2))
        elif summary and (summary.tokens or not failure):
            say("\n".join(summary_lines(summary, settings, seconds)))
            if bill:
                say(
                    f"The sandbox's own bill: {usd(bill.usd)} for {counted(bill.requests, 'HTTP request')}, "
                    f"{counted(bill.paid_repeats, 'target')} paid twice. No real money was spent."
                )
        if failure:
            raise failure
        if interruption.signal:
            return 0 if endless else 128 + interruption.signal
        return 0 if summary and summary.complete else EXIT_UNDONE

    return run(main)
