"""What a command has achieved, read back from the database."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

import attrs

from socialrec.model import Clock, Hold, Status, to_usd
from socialrec.model.status import UNSETTLED
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.jobs import Job
from socialrec.pipeline.spool import SpooledSet
from socialrec.planner import Planner
from socialrec.platforms.links import platform_of
from socialrec.store import Database
from socialrec.store.ledger import sum_lines
from socialrec.store.tokens import tally_tokens, unread_among

UPSTREAMS = "upstreams"
"""In place of a platform, for tokens that wait for a part of their profile."""
_CHUNK = 10_000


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
    owed: Mapping[str, int]
    """By kind, the parts that profiles and settled entries lack. They leave nothing undone; `retry` reads them."""
    mended: Mapping[str, int]
    """By field, the stored tokens that their rows corrected."""
    late_links: int
    """Links that were added to stored tokens."""
    changes: Mapping[str, int]
    """By kind, those that this recorder found while the command ran."""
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
    addresses: SpooledSet = attrs.field(factory=SpooledSet)
    jobs: list[Job] = attrs.field(factory=list)
    rejected: int = 0
    changes: Mapping[str, int] = attrs.field(factory=dict)


async def read_summary(database: Database, catalog: Catalog, clock: Clock, tally: Tally) -> Summary:
    statuses = Counter(dict.fromkeys(Status, 0))
    totals = Counter[str]()
    waiting = Counter[tuple[str, str]]()
    until: dict[tuple[str, str], datetime] = {}
    planner = Planner(catalog, database, clock)
    owed, now = Counter[str](), clock()
    for addresses in tally.addresses.chunks(_CHUNK):
        for alike in await tally_tokens(database, addresses):
            totals.update(tokens=alike.tokens, junk=alike.junk_links, linkless=alike.without_links)
            totals["unconverged"] += alike.tokens if UNSETTLED.intersection(alike.statuses) else 0
            for status in alike.statuses:
                statuses[status] += alike.tokens
        left = await unread_among(database, addresses, catalog.owed_since(now))
        entries = [entry for token in left for entry in token.entries if catalog.is_owed(entry, now)]
        owed.update(target.partition(":")[0] for entry in entries for target in entry.owed)
        owed.update(part for token in left if token.owed_profile for part in token.owed_profile.parts)
        for token in (token for token in left if token.awaits_profile):
            waiting[UPSTREAMS, Hold.OUTAGE.value] += 1
            totals["unconverged"] += not any(entry.status in UNSETTLED for entry in token.entries)
        unsettled = [(token, [entry for entry in token.entries if entry.status in UNSETTLED]) for token in left]
        await planner.add(unsettled, retries=True)
        for entry in (entry for _, entries in unsettled for entry in entries):
            reason = "error" if entry.status is Status.ERROR else entry.reason or "stopped"
            key = platform_of(entry.final_url), reason
            waiting[key] += 1
            if entry.due_at:
                until[key] = max(entry.due_at, until.get(key, entry.due_at))

    requests, spent, mended = {}, 0, sum((job.mended for job in tally.jobs), Counter[str]())
    for line in await sum_lines(database, ("provider",), run=tally.run):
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
        not_reopened=sum(job.not_reopened for job in tally.jobs),
        owed=dict(owed),
        mended={name: count for name, count in mended.items() if name != "links"},
        late_links=mended["links"],
        changes=tally.changes,
        junk_links=totals["junk"],
        without_links=totals["linkless"],
        rejected=tally.rejected,
        unknown=sum(job.unknown for job in tally.jobs),
        unread=sum(job.unread for job in tally.jobs),
        upstream_problem=next((job.problem for job in tally.jobs if job.problem), None),
    )
