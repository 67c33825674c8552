"""Options that several commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import click

lazy from socialrec.errors import InputError
lazy from socialrec.inputs import to_time
lazy from socialrec.model.time import span_in, utc_now
lazy from socialrec.sandbox.bad_days import Fault, parse_bad_day

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
jsonl_option = click.option("--jsonl", "as_jsonl", is_flag=True, help="Print a JSON object to a line.")
sandbox_option = click.option(
    "--sandbox", is_flag=True, help="Use simulated providers and their own database. Nothing is paid."
)


def _bad_days(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[Fault] | None:
    try:
        return [parse_bad_day(value) for value in values] or None
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


bad_day_option = click.option(
    "--bad-day",
    "bad_days",
    metavar="PROVIDER=EFFECT[:SECONDS]",
    multiple=True,
    callback=_bad_days,
    help="With --sandbox, rehearse a provider's failure, such as twitterapi=missing:30.",
)
as_of_option = click.option(
    "--as-of",
    metavar="WHEN",
    help="Only what had been observed so long after each launch (5m, 1h, 2d) or by a time, or `now` for the latest "
    "of everything.  [default: each link as the token met it]",
)
inputs_argument = click.argument("inputs", nargs=-1, required=True, metavar="FILE|ADDRESS|-...")


def _columns(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for field, equals, name in (value.partition("=") for value in values):
        if not equals:
            raise click.BadParameter("write it like launched_at=date_time")
        columns.setdefault(field, []).append(name)
    return columns


column_option = click.option(
    "--column",
    "columns",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_columns,
    help="Read a field from this column, or with no NAME from none.",
)


def _time(_: click.Context, __: click.Parameter, value: str | None) -> datetime | None:

    try:
        time = to_time(value)
    except InputError as error:
        raise click.BadParameter(str(error)) from error
    if time is None and value is not None:
        raise click.BadParameter("give a time such as 2026-08-26T04:00")
    return time


time_option = partial(click.option, metavar="TIME", callback=_time)
from_option = partial(time_option, "--from", "start", help="From this time on. ISO 8601; UTC if it has no zone.")
to_option = partial(time_option, "--to", "end", help="Before this time.")


def _since(context: click.Context, parameter: click.Parameter, value: str | None) -> datetime | None:
    span = span_in(value or "")
    return _time(context, parameter, value) if span is None else utc_now() - span


since_option = click.option("--since", metavar="WHEN", callback=_since, help="A time, or a span such as 2h before now.")


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in value for value in values):
        raise click.BadParameter("write it like apify=2.50")
    return {name: usd for name, _, usd in (value.partition("=") for value in values)} or None


def _names(_: click.Context, __: click.Parameter, value: str | None) -> list[str] | None:
    return None if value is None else [name.strip() for name in value.split(",")]


def _off(_: click.Context, __: click.Parameter, given: bool) -> bool | None:
    return False if given else None


_POLICY = (
    click.option("--budget", metavar="USD", help="Cap this job in total, over reruns, until it has finished."),
    click.option("--budget-name", metavar="NAME", help="Name the job, where its input cannot."),
    click.option("--daily-budget", metavar="USD", help="Cap each UTC day of work with no --budget.  [default: 5]"),
    click.option(
        "--cap",
        "provider_caps",
        metavar="PROVIDER=USD",
        multiple=True,
        callback=_pairs,
        help="Cap one paid provider, such as apify, within the budget.",
    ),
    click.option("--no-paid", "paid", is_flag=True, callback=_off, help="Make no paid call."),
    click.option("--platforms", metavar="LIST", callback=_names, help="Only these, such as x,tg. `doctor` names them."),
    click.option("--reuse-days", type=float, metavar="DAYS", help="How long an answer is reused.  [default: 14]"),
    click.option(
        "--no-instagram-owners",
        "instagram_owners",
        is_flag=True,
        callback=_off,
        help="Do not pay for the profile of a post's owner.",
    ),
)


def policy_options[F: Callable[..., Any]](command: F) -> F:
    """The command gets them as keyword arguments that `load_settings` takes."""
    for option in reversed(_POLICY):
        command = option(command)
    return command
