"""One token: its entries, their objects, and its signals."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

import attrs

from socialrec.model import Document, Status
from socialrec.model.status import UNSETTLED
from socialrec.reports.as_of import EVER, AsOf, cutoff
from socialrec.reports.facts import EntryFacts, TokenFacts
from socialrec.reports.reading import read_facts
from socialrec.reports.seen import Difference, Seen, differences
from socialrec.reports.sharing import count_each
from socialrec.reports.signals import Signal, signals_of
from socialrec.reports.words import moment
from socialrec.store import Database, graph
from socialrec.store.awaited import awaited_since
from socialrec.store.looks import recent_histories
from socialrec.store.tokens import read_token


@attrs.frozen(kw_only=True)
class EntryReport:
    url: str
    resolved_url: str | None
    platform: str
    kind: str
    status: Status | None
    """None if nothing had been observed by the time that was asked for."""
    reason: str | None
    attempts: int
    attempted_at: datetime | None
    added_at: datetime | None
    """None for a link that the token had from the start."""
    observed_at: datetime | None
    owed: tuple[str, ...]
    """The targets that are still to be read for it."""
    objects: tuple[Seen, ...]
    changes: tuple[Difference, ...]
    """What is different now from what the token met."""


@attrs.frozen(kw_only=True)
class TokenReport:
    address: str
    symbol: str | None
    name: str | None
    description: str | None
    creator: str | None
    launchpad: str | None
    graduated: bool | None
    graduated_observed_at: datetime | None
    owed: tuple[str, ...]
    """The parts of its profile that are still to be read."""
    image: str | None
    launched_at: datetime | None
    recorded_at: datetime | None
    converged: bool
    source: str | None
    """The upstream that gave its links, or None if the caller did."""
    junk_links: int
    entries: tuple[EntryReport, ...]
    signals: tuple[Signal, ...]
    """Their counts cover only recorded tokens."""

    def signals_about(self, entry_url: str | None) -> list[Signal]:
        return [signal for signal in self.signals if signal.entry_url == entry_url]


async def token_report(database: Database, address: str, as_of: AsOf = None) -> TokenReport | None:
    """None if the token is not stored."""
    facts = await token_facts(database, address, as_of)
    return await report_on(database, facts) if facts else None


async def token_facts(database: Database, address: str, as_of: AsOf = None) -> TokenFacts | None:
    token = await read_token(database, address)
    histories = partial(recent_histories, database) if as_of in (None, "now") else None
    return (await read_facts(database, [token], as_of, histories=histories))[0] if token else None


async def report_on(database: Database, facts: TokenFacts) -> TokenReport:
    [signals] = await signals_of([facts], partial(count_each, database))
    rows = await graph.read_objects(database, {seen.id for entry in facts.entries for seen in entry.objects})
    token = facts.token
    return TokenReport(
        address=facts.address,
        symbol=token.symbol,
        name=token.name,
        description=token.description,
        creator=token.creator,
        launchpad=token.launchpad,
        graduated=facts.graduation[0],
        graduated_observed_at=facts.graduation[1],
        owed=token.owed_profile.parts if token.owed_profile else (),
        image=token.image,
        launched_at=facts.launched_at,
        recorded_at=token.recorded_at if cutoff(facts.as_of, facts.launched_at) == EVER else first_recorded_at(facts),
        converged=is_converged(facts),
        source=token.source,
        junk_links=token.junk_links,
        entries=tuple([_entry(entry, rows) for entry in facts.entries]),
        signals=tuple(signals),
    )


def first_recorded_at(facts: TokenFacts) -> datetime | None:
    """A late link makes a token converge again, which must not move a cell of the past."""
    at = facts.token.first_recorded_at or facts.token.recorded_at
    return at if at and at <= cutoff(facts.as_of, facts.launched_at) else None


def is_converged(facts: TokenFacts) -> bool:
    is_settled = all(entry.status and entry.status not in UNSETTLED for entry in facts.entries)
    return is_settled and not facts.token.awaits_profile


def _entry(facts: EntryFacts, rows: dict[str, Document]) -> EntryReport:
    entry = facts.entry
    histories = [rows.get(seen.id, {}).get("history", ()) for seen in facts.objects]
    return EntryReport(
        url=entry.url,
        resolved_url=facts.resolved_url,
        platform=facts.shown_link.platform,
        kind=facts.shown_link.kind,
        status=facts.status,
        reason=facts.reason,
        attempts=entry.attempts,
        attempted_at=entry.attempted_at,
        added_at=entry.added_at,
        observed_at=facts.observed_at,
        owed=entry.owed,
        objects=tuple(
            attrs.evolve(seen, history=[version for version in history if version["replaced_at"] <= facts.until])
            for seen, history in zip(facts.objects, histories, strict=True)
        ),
        changes=tuple(_changes(facts)) if facts.objects is facts.met else (),
    )


def _changes(facts: EntryFacts) -> Iterator[Difference]:
    subject, last = facts.subject, facts.last
    if last and not last.is_doubtful and last.observed_at > facts.seen_at and facts.link.target:
        before = subject.data.get("pageStatus", Status.OK.value) if subject else facts.entry.status.value
        if before != last.status:
            yield Difference(
                subject.id if subject else facts.link.target.id, "status", before, last.status.value, last.observed_at
            )
    if subject and (owner := facts.new_owner):
        yield Difference(subject.id, "owner", subject.id, owner.id, owner.observed_at)
    yield from differences(facts.met, facts.latest)


async def why_not_stored(database: Database, address: str) -> str | None:
    """If more can be said than that it is not."""
    since = await awaited_since(database, address) if address.isascii() else None
    return f"{address} came from the broker at {moment(since)}, and no upstream knows it yet" if since else None


def why_no_links(report: TokenReport) -> str:
    """For a token with no entries."""
    if report.source is None:
        return "It was recorded with no usable link."
    if not report.converged:
        return "No link is known yet, and a part of its profile is still to be read. `socialrec retry` does that."
    return f"The upstreams ({report.source}) gave no links for it. `socialrec refresh {report.address}` asks again."
