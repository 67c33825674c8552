"""A run's summary, in words."""

from collections.abc import Iterator

from socialrec.api.summary import UPSTREAMS, Summary, Waiting
from socialrec.cli.text import duration, printable
from socialrec.reports.words import counted, moment, usd
from socialrec.settings import Policy, Settings

_WHY = {
    "budget": "held back by the budget",
    "quota": "waiting for a quota, credit or rate limit",
    "credentials": "waiting for a key that works (see `socialrec doctor`)",
    "outage": "waiting for a provider that does not answer",
    "error": "failed in passing",
    "stopped": "not reached yet",
}


def summary_lines(summary: Summary, settings: Settings, seconds: float) -> Iterator[str]:
    yield f"{counted(summary.tokens, 'token')}, {summary.converged:,} converged, in {duration(seconds)}."
    if statuses := ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items() if count):
        yield f"Links: {statuses}." + (f" Dropped as junk: {summary.junk_links:,}." if summary.junk_links else "")
    yield f"Spent {usd(summary.spent_usd)} in {counted(sum(summary.requests.values()), 'request')}."
    if summary.mended:
        yield (
            "Mended "
            + ", ".join(f"`{name}` on {counted(count, 'token')}" for name, count in summary.mended.items())
            + "."
        )
    if summary.late_links:
        yield (
            f"Added {counted(summary.late_links, 'link')} to stored tokens, as late. To correct what a token had at "
            "launch, `socialrec forget` it and record it again."
        )
    if summary.changes:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(summary.changes.items()))
        yield f"Changes: {kinds}. `socialrec changes` lists them."
    if summary.owed:
        parts = ", ".join(f"{count:,} {kind}" for kind, count in sorted(summary.owed.items()))
        yield f"Parts still unread: {parts}. `socialrec retry` reads them."
    if summary.statuses["skipped_paid"]:
        yield "Skipped links need a key or paid calls: `socialrec doctor` says which, and `socialrec retry` adds them."
    if summary.without_links:
        yield f"No upstream has links for {counted(summary.without_links, 'token')}."
    yield from _left_undone(summary, settings.policy)


def _left_undone(summary: Summary, policy: Policy) -> Iterator[str]:
    if summary.rejected:
        yield f"Skipped {counted(summary.rejected, 'row')} that could not be read."
    if summary.unknown:
        unknown = counted(summary.unknown, "address", "addresses")
        yield f"Nothing was stored for {unknown} that the upstream does not know."
    if summary.unread:
        yield f"{counted(summary.unread, 'address', 'addresses')} not read: {printable(summary.upstream_problem or '')}"
    if summary.not_reopened:
        yield f"{counted(summary.not_reopened, 'link')} not looked at again, because of a budget or a paused provider."
    if summary.waiting:
        yield f"Left to do, for about {usd(summary.left_usd)}:"
        yield from map(_waiting, summary.waiting)
    reasons = {waiting.reason for waiting in summary.waiting}
    if reasons == {"error"} and not summary.not_reopened:
        yield "`socialrec retry` tries them again when they are due."
    elif reasons or summary.not_reopened:
        is_capped = "budget" in reasons or (summary.not_reopened and policy.budget is not None)
        yield f"Run the same command again{_more_money(policy) if is_capped else ''} to go on from here."


def _more_money(policy: Policy) -> str:
    if policy.budget is None:
        return ", with a --budget of its own,"
    return ", with a higher --budget or --cap," if policy.provider_caps else ", with a higher --budget,"


def _waiting(waiting: Waiting) -> str:
    if waiting.platform == UPSTREAMS:
        return f"  {counted(waiting.entries, 'token')} waiting for a part of the profile that may have links"
    until = f", until {moment(waiting.until)}" if waiting.until and waiting.reason in ("quota", "error") else ""
    return f"  {waiting.platform}: {counted(waiting.entries, 'link')} {_WHY[waiting.reason]}{until}"
