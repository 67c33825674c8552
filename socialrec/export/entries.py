"""One flat row for each link of each token."""

from collections.abc import Sequence

from socialrec.export.table import RowMaker, TokenTable, columns
from socialrec.model import Document, Token
from socialrec.reports.as_of import AsOf
from socialrec.reports.facts import EntryFacts, TokenFacts, author_in
from socialrec.reports.reading import Histories, read_facts
from socialrec.reports.signals.ages import age_at_launch, made_at, subject_in
from socialrec.store import Database

_METRICS = ("likes", "replies", "reposts", "quotes", "views", "bookmarks", "stars", "forks", "members")
_COLUMNS = {
    **columns("""
        address symbol launched_at:time url resolved_url platform kind status reason
        object_id subtype title text created_at:time age_seconds:int
        author_id author author_name author_created_at:time followers:int
    """),
    **dict.fromkeys(_METRICS, int),
    **columns("domain registrar domain_created_at:time domain_age_seconds:int pattern observed_at:time added_at:time"),
}
_BLANK: Document = dict.fromkeys(_COLUMNS)


def _maker(database: Database, as_of: AsOf) -> RowMaker:
    histories = Histories(database)

    async def rows(page: Sequence[Token]) -> list[Document]:
        tokens = await read_facts(database, page, as_of, outcomes=False, histories=histories)
        return [_row(token, entry) for token in tokens for entry in token.entries]

    return rows


def _row(token: TokenFacts, entry: EntryFacts) -> Document:
    account_in = subject_in if entry.met and entry.met[0].type == "account" else author_in
    created_at, domain_created_at = made_at(entry, subject_in), made_at(entry, subject_in, of_domain=True)
    row = _BLANK | {
        "address": token.address,
        "symbol": token.token.symbol,
        "launched_at": token.launched_at,
        "url": entry.url,
        "resolved_url": entry.resolved_url,
        "platform": entry.shown_link.platform,
        "kind": entry.shown_link.kind,
        "status": entry.status and entry.status.value,
        "reason": entry.reason,
        "created_at": created_at,
        "age_seconds": age_at_launch(token, created_at),
        "author_created_at": made_at(entry, account_in),
        "domain_created_at": domain_created_at,
        "domain_age_seconds": age_at_launch(token, domain_created_at),
        "observed_at": entry.observed_at,
        "added_at": entry.entry.added_at,
    }
    if site := entry.site:
        row |= {name: site.data.get(name) for name in ("domain", "registrar")}
    if found := entry.subject:
        row |= {
            "object_id": found.id,
            "subtype": found.subtype or found.type,
            "title": found.title,
            "text": found.text,
            **{name: found.metrics.get(name) for name in _METRICS},
            "pattern": found.data.get("pattern"),
            "author": found.data.get("author"),  # Of a post whose author has no row, as on Reddit.
        }
        if account := found if found.type == "account" else entry.author:
            row |= {
                "author_id": account.id,
                "author": account.handle,
                "author_name": account.title,
                "followers": account.metrics.get("followers"),
            }
    return row


ENTRIES = TokenTable(_COLUMNS, _maker)
