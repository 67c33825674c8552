"""What a command has achieved, read back from the database."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

import attrs

from socialrec.model import Clock, Status, to_usd
from socialrec.model.status import UNSETTLED
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.job import Job
from socialrec.pipeline.spool import AddressSet
from socialrec.planner import Planner
from socialrec.platforms.links import platform_of
from socialrec.store import Database
from socialrec.store.ledger import sum_lines
from socialrec.store.tokens import TOKEN_FIELDS, UNCONVERGED, to_token

_CHUNK = 10_000
_LINKLESS_FROM_UPSTREAM = {"$and": ["$source", {"$eq": ["$social_urls", []]}]}


@attrs.frozen(kw_only=True)
class Waiting:
    """Entries that a later run can finish."""

    platform: str
    reason: str
    """`budget`, `quota`, `credentials`, `outage`, `error`, or `stopped` for those whose turn had not come."""
    entries: int
    until: datetime | None


@attrs.frozen(kw_only=True)
class Summary:
    tokens: int
    converged: int
    statuses: Mapping[str, int]
    """The number of entries with each status."""
    spent_usd: Decimal
    """What this recorder spent while the command ran."""
    requests: Mapping[str, int]
    """By provider. An Apify run is one."""
    waiting: tuple[Waiting, ...]
    left_usd: Decimal
    """What the waiting entries are expected to cost."""
    not_reopened: int
    """Settled entries that were to be looked at again, and were held back."""
    junk_links: int
    without_links: int
    """Tokens for which an upstream was asked and gave no link."""
    rejected: int
    """Rows that could not be read."""
    unknown: int
    """Addresses that the upstream does not know."""
    unread: int
    """Addresses that the upstream failed to answer for, because of `upstream_problem`."""
    upstream_problem: str | None

    @property
    def complete(self) -> bool:
        return not (self.waiting or self.not_reopened or self.rejected or self.unknown or self.unread)


@attrs.define
class Tally:
    """The little that the database cannot tell about a command."""

    run: str
    ledger_before: Mapping[str, tuple[int, int]]
    addresses: AddressSet = attrs.field(factory=AddressSet)
    jobs: list[Job] = attrs.field(factory=list)
    rejected: int = 0


async def read_summary(database: Database, catalog: Catalog, clock: Clock, tally: Tally) -> Summary:
    statuses = Counter(dict.fromkeys(Status, 0))
    totals = Counter[str]()
    waiting = Counter[tuple[str, str]]()
    until: dict[tuple[str, str], datetime] = {}
    planner = Planner(catalog, database, clock)
    group = {
        "_id": "$social_urls.status",
        "tokens": {"$sum": 1},
        "junk": {"$sum": "$junk_links"},
        "linkless": {"$sum": {"$cond": [_LINKLESS_FROM_UPSTREAM, 1, 0]}},
    }
    for addresses in tally.addresses.chunks(_CHUNK):
        ours, unconverged = {"_id": {"$in": addresses}}, 0
        for alike in await database.aggregate("tokens", [{"$match": ours}, {"$group": group}]):
            own = [Status(status) for status in alike.pop("_id")]
            totals.update(alike)
            unconverged += alike["tokens"] if UNSETTLED.intersection(own) else 0
            for status in own:
                statuses[status] += alike["tokens"]
        if not unconverged:
            continue
        totals["unconverged"] += unconverged
        left = [to_token(document) for document in await database.find("tokens", ours | UNCONVERGED, TOKEN_FIELDS)]
        unsettled = [(token, [entry for entry in token.entries if entry.status in UNSETTLED]) for token in left]
        await planner.add(unsettled, retries=True)
        for entry in (entry for _, entries in unsettled for entry in entries):
            reason = "error" if entry.status is Status.ERROR else entry.reason or "stopped"
            key = platform_of(entry.final_url), reason
            waiting[key] += 1
            if entry.due_at:
                until[key] = max(entry.due_at, until.get(key, entry.due_at))

    requests, spent = {}, 0
    for line in await sum_lines(database, {"run": tally.run}, ("provider",)):
        requests_before, spent_before = tally.ledger_before.get(line["provider"], (0, 0))
        spent += line["spent"] - spent_before
        if line["requests"] > requests_before:
            requests[line["provider"]] = line["requests"] - requests_before
    return Summary(
        tokens=totals["tokens"],
        converged=totals["tokens"] - totals["unconverged"],
        statuses={status.value: count for status, count in statuses.items()},
        spent_usd=to_usd(spent),
        requests=requests,
        waiting=tuple(
            Waiting(platform=key[0], reason=key[1], entries=count, until=until.get(key))
            for key, count in sorted(waiting.items())
        ),
        left_usd=planner.result().needed_usd,
        not_reopened=sum(job.held_settled for job in tally.jobs),
        junk_links=totals["junk"],
        without_links=totals["linkless"],
        rejected=tally.rejected,
        unknown=sum(job.unknown for job in tally.jobs),
        unread=sum(job.unread for job in tally.jobs),
        upstream_problem=next((job.problem for job in tally.jobs if job.problem), None),
    )
