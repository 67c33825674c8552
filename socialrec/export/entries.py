"""One flat row for each link of each token."""

from socialrec.export.table import Pages, Table, columns, tokens_by_launch
from socialrec.model import Document
from socialrec.reports.facts import EntryFacts, TokenFacts, read_facts
from socialrec.reports.signals.ages import age_at_launch
from socialrec.reports.token import object_report
from socialrec.store import Database

_METRICS = ("likes", "replies", "reposts", "quotes", "views", "bookmarks", "stars", "forks", "members")
_COLUMNS = {
    **columns("""
        address symbol launched_at:time url resolved_url platform kind status reason
        object_id subtype title text created_at:time age_seconds:int
        author_id author author_name author_created_at:time followers:int
    """),
    **dict.fromkeys(_METRICS, int),
    **columns("domain registrar domain_created_at:time domain_age_seconds:int pattern observed_at:time"),
}
_BLANK: Document = dict.fromkeys(_COLUMNS)


async def _pages(database: Database, period: Document | None) -> Pages:
    async for page in tokens_by_launch(database, period):
        yield [_row(token, entry) for token in await read_facts(database, page) for entry in token.entries]


def _row(token: TokenFacts, entry: EntryFacts) -> Document:
    row = _BLANK | {
        "address": token.address,
        "symbol": token.token["symbol"],
        "launched_at": token.launched_at,
        "url": entry.url,
        "platform": entry.link.platform,
        "kind": entry.link.kind,
        **{name: entry.entry[name] for name in ("resolved_url", "status", "reason")},
    }
    if entry.row is None:
        return row
    found = object_report(entry.objects[0][0], token.as_recorded(entry.row))
    domain_created_at = found.data.get("domainCreatedDate")
    row |= {
        "object_id": found.id,
        "subtype": found.subtype or found.type,
        "title": found.title,
        "text": found.text,
        "created_at": found.created_at,
        "age_seconds": age_at_launch(token, found.created_at),
        **{name: found.metrics.get(name) for name in _METRICS},
        **{name: found.data.get(name) for name in ("domain", "registrar", "pattern")},
        "author": found.data.get("author"),  # Of a post whose author has no row, as on Reddit.
        "domain_created_at": domain_created_at,
        "domain_age_seconds": age_at_launch(token, domain_created_at),
        "observed_at": entry.observed_at,
    }
    if account := entry.row if found.type == "account" else entry.author:
        row |= {
            "author_id": account["_id"],
            "author": account["handle"],
            "author_name": account["name"],
            "author_created_at": account["created_at"],
            "followers": (account["metrics_latest"] or {}).get("followers"),
        }
    return row


ENTRIES = Table(_COLUMNS, _pages)
