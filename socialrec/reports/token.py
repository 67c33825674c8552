"""One token: its entries, their objects, and its signals."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

import attrs

from socialrec.model import Document, ObjectType, Status
from socialrec.model.status import UNSETTLED
from socialrec.reports.facts import EntryFacts, TokenFacts, read_facts
from socialrec.reports.sharing import Timelines, count_each
from socialrec.reports.signals import Signal, signals_of, stands_out
from socialrec.reports.words import PLATFORM_NAMES
from socialrec.store import Database


@attrs.frozen(kw_only=True)
class ObjectReport:
    """A content, an account or a venue at its latest observation, under one set of names."""

    id: str
    type: ObjectType
    role: str
    """`linked` (what the URL names), `author`, `quoted` or `related`."""
    depth: int
    platform: str
    platform_key: str
    subtype: str | None
    url: str | None
    handle: str | None
    title: str | None
    """Or an account's name."""
    text: str | None
    """Or a bio or a description."""
    created_at: datetime | None
    observed_at: datetime
    creator_id: str | None
    outbound_urls: Sequence[str]
    metrics: Mapping[str, int | None]
    data: Document
    """As stored. A site's has `registrar`, `domainCreatedDate`, `pattern` and `trackers`."""
    history: Sequence[Document]
    """What later observations replaced."""

    @property
    def label(self) -> str:
        return f"{PLATFORM_NAMES.get(self.platform, self.platform)} {self.subtype or self.type}"


@attrs.frozen(kw_only=True)
class EntryReport:
    url: str
    resolved_url: str | None
    platform: str
    kind: str
    status: Status
    reason: str | None
    attempts: int
    attempted_at: datetime | None
    objects: tuple[ObjectReport, ...]


@attrs.frozen(kw_only=True)
class TokenReport:
    address: str
    symbol: str | None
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


async def token_report(database: Database, address: str) -> TokenReport | None:
    """None if the token is not stored."""
    facts = await token_facts(database, address)
    return await report_on(database, facts) if facts else None


async def token_facts(database: Database, address: str) -> TokenFacts | None:
    # Anything else is no address, and may not even be text that MongoDB takes.
    token = await database.find_one("tokens", {"_id": address}) if address.isascii() else None
    return (await read_facts(database, [token]))[0] if token else None


async def report_on(database: Database, facts: TokenFacts) -> TokenReport:
    [signals] = await signals_of(database, [facts], partial(count_each, database))
    token, entries = facts.token, tuple(map(_entry, facts.entries))
    return TokenReport(
        address=facts.address,
        symbol=token["symbol"],
        image=token["image"],
        launched_at=facts.launched_at,
        recorded_at=token["social_recorded_at"],
        converged=not any(entry.status in UNSETTLED for entry in entries),
        source=token["source"],
        junk_links=token["junk_links"],
        entries=entries,
        signals=tuple(signals),
    )


def _entry(facts: EntryFacts) -> EntryReport:
    entry = facts.entry
    return EntryReport(
        url=facts.url,
        resolved_url=entry["resolved_url"],
        platform=facts.link.platform,
        kind=facts.link.kind,
        status=Status(entry["status"]),
        reason=entry["reason"],
        attempts=entry["attempts"],
        attempted_at=entry["attempted_at"],
        objects=tuple(object_report(link, row) for link, row in facts.objects),
    )


def object_report(link: Document, row: Document) -> ObjectReport:
    return ObjectReport(
        id=row["_id"],
        type=link["object_type"],
        role=link["role"],
        depth=link["link_depth"],
        platform=row["platform"],
        platform_key=row["platform_key"],
        subtype=row.get("subtype"),
        url=row.get("url"),
        handle=row.get("handle"),
        title=row.get("title") or row.get("name"),
        text=row.get("text") or row.get("bio") or row.get("description"),
        created_at=row.get("published_at") or row.get("created_at"),
        observed_at=row["observed_at"],
        creator_id=row.get("creator_id"),
        outbound_urls=row["outbound_urls"],
        metrics=row["metrics_latest"] or {},
        data=row["data"],
        history=row.get("history", ()),
    )


def why_no_links(report: TokenReport) -> str:
    """For a token with no entries."""
    if report.source is None:
        return "It was recorded with no usable link."
    return (
        f"The upstream ({report.source}) gave no links for it. The keyless upstreams lack them for many old "
        f"tokens: `socialrec refresh {report.address}` with SOCIALREC_SOLANA_TRACKER_API_KEY set may find "
        "them, and `socialrec refresh FILE` takes them from a file."
    )


async def most_telling(database: Database, addresses: Sequence[str]) -> TokenReport:
    """Of these stored tokens, the one with the most kinds of signal that stand out, in the fewest entries."""
    tokens = await read_facts(database, list((await database.by_id("tokens", addresses)).values()))
    signals = await signals_of(database, tokens, Timelines(database))
    scores = {
        token.address: (len({each.name for each in own if stands_out(each)}), -len(own), token.address)
        for token, own in zip(tokens, signals, strict=True)
    }
    return await report_on(database, max(tokens, key=lambda token: scores[token.address]))
