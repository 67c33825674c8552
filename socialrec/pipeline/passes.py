"""Decides which entries are worked on now.

Each platform has a window for live entries and one for the rest, so a slow platform stalls no other and memory
does not grow with the input. What does not fit is already stored, and is read back as places free up.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import trio

from actors import Mailbox
from socialrec.model import Entry, Hold, Status, Token
from socialrec.model.status import UNSETTLED
from socialrec.pipeline.context import Context
from socialrec.pipeline.entry_pass import EntryPass
from socialrec.pipeline.job import Job, TokenResult
from socialrec.pipeline.spool import Backlog, Waiting
from socialrec.pipeline.url_lock import UrlLock
from socialrec.pipeline.writer import Writer
from socialrec.platforms.links import platform_of
from socialrec.store.tokens import read_tokens

WINDOW = 1500
_REFILL_AT = 2 / 3
_PARKED = "parked"


def _queue(platform: str, job: Job) -> str:
    return f"{platform} {'live' if job.scope.live else 'bulk'}"


class Passes:
    def __init__(self, context: Context, lock: UrlLock, writer: Writer) -> None:
        self.stopping = False
        self._context = context
        self._lock = lock
        self._writer = writer
        self._seated = Counter[str]()
        self._backlog = Backlog()
        self._spilled_jobs: dict[int, Job] = {}
        self._parked_until: dict[str, float] = {}
        self._drawer = Mailbox[None]()

    @property
    def idle(self) -> bool:
        return self._drawer.idle

    def has_backlog(self, platform: str) -> bool:
        return bool(self._backlog.sizes[f"{platform} bulk"] or self._backlog.sizes[f"{platform} live"])

    def admit(
        self,
        job: Job,
        token: Token,
        started_at: datetime,
        *,
        fresh: bool = False,
        urls: Collection[str] | None = None,
    ) -> None:
        """Start a pass over the entries that the job takes, or over those of them that are in `urls`."""
        context, taken = self._context, False
        for entry in token.entries:
            if (urls is None or entry.url in urls) and job.scope.takes(entry, started_at, context.catalog):
                taken = True
                if entry.url not in job.active.get(token.address, ()):
                    self._admit_entry(job, token, entry, started_at, fresh)
        if not taken:
            job.report(TokenResult(token.address, token))

    def _admit_entry(self, job: Job, token: Token, entry: Entry, started_at: datetime, fresh: bool) -> None:
        platform = platform_of(entry.final_url)
        if self._has_room(platform, job):
            self._seat(platform, job, token.address, entry.url)
            self._begin(job, token, entry, platform, started_at, fresh).advance()
        elif not self._spill(_queue(platform, job), job, token.address, entry.url, started_at, fresh):
            return
        job.add()
        self._context.counters[platform].waiting += 1

    def _has_room(self, platform: str, job: Job) -> bool:
        queue = _queue(platform, job)
        return self._seated[queue] < WINDOW and not self._backlog.sizes[queue]

    def _seat(self, platform: str, job: Job, address: str, url: str) -> None:
        self._seated[_queue(platform, job)] += 1
        job.active.setdefault(address, set()).add(url)

    def _unseat(self, platform: str, job: Job, address: str, url: str) -> None:
        queue = _queue(platform, job)
        self._seated[queue] -= 1
        urls = job.active[address]
        urls.discard(url)
        if not urls:
            del job.active[address]
        if self._seated[queue] <= _REFILL_AT * WINDOW and self._backlog.sizes[queue] and not self._drawer:
            self._drawer.post(None)

    def _spill(self, queue: str, job: Job, address: str, url: str, started_at: datetime, fresh: bool) -> bool:
        self._spilled_jobs[id(job)] = job
        return self._backlog.push(queue, Waiting(id(job), address, url, started_at.timestamp(), fresh))

    def _begin(
        self, job: Job, token: Token, entry: Entry, platform: str, started_at: datetime, fresh: bool
    ) -> EntryPass:
        return EntryPass(
            self._context,
            self._lock,
            job,
            token,
            entry,
            platform=platform,
            started_at=started_at,
            fresh=fresh,
            on_step=self._step,
        )

    def _step(self, work: EntryPass) -> None:
        if work.outcome:
            self._writer.settle(work.outcome, lambda token: self._written(work, token), first=work.job.scope.live)
            return
        job, old, new = work.job, work.platform, work.link.platform
        if new != old and self._seated[_queue(new, job)] < 2 * WINDOW:
            # A redirect has led to another platform, whose slowness must not use up this one's window.
            self._unseat(old, job, work.address, work.entry.url)
            self._seat(new, job, work.address, work.entry.url)
            self._context.counters[old].waiting -= 1
            self._context.counters[new].waiting += 1
            work.platform = new
        work.advance()

    def _written(self, work: EntryPass, token: Token) -> None:
        assert work.outcome
        bundle, job, counters = work.outcome.bundle, work.job, self._context.counters[work.platform]
        self._unseat(work.platform, job, work.address, work.entry.url)
        if bundle.status is Status.PENDING:
            counters.held += 1
            job.held_settled += work.entry.status not in UNSETTLED and not job.scope.optional
            if bundle.reason != Hold.BUDGET and bundle.due_at and not (job.scope.live or job.scope.patient):
                self._park(work, bundle.due_at)
        else:
            counters.done += 1
            counters.reused += work.reused
            if work.canary:
                self._unpark(work.platform, math.inf)
        self._end(job, work.platform, token)

    def _end(self, job: Job, platform: str, token: Token | None) -> None:
        self._context.counters[platform].waiting -= 1
        if token and job.on_result and token.address not in job.active:
            queues = self._backlog.queues_of(id(job), token.address) if id(job) in self._spilled_jobs else []
            if all(queue.endswith(_PARKED) for queue in queues):
                job.report(TokenResult(token.address, token))
        job.done()

    def _park(self, work: EntryPass, until: datetime) -> None:
        """An entry held by a pause keeps no run alive, but is tried again if the run outlasts the pause."""
        self._spill(f"{work.platform} {_PARKED}", work.job, work.address, work.entry.url, work.started_at, False)
        self._parked_until[work.platform] = trio.current_time() + (until - self._context.clock()).total_seconds()
        self._drawer.wake()

    def _unpark(self, platform: str, most: float) -> list[Waiting]:
        moved: list[Waiting] = []
        while most > 0 and (moved := self._backlog.pop(f"{platform} {_PARKED}", int(min(most, WINDOW)))):
            most -= len(moved)
            for waiting in moved:
                job = self._spilled_jobs[waiting.job]
                if not job.finished.is_set() and self._backlog.push(_queue(platform, job), waiting):
                    job.add()
                    self._context.counters[platform].waiting += 1
                    self._context.counters[platform].held -= 1
            self._drawer.post(None)
        return moved

    def forget(self, job: Job) -> None:
        """Call it when a job has finished."""
        if self._spilled_jobs.pop(id(job), None):
            self._backlog.forget(id(job))

    async def draw_from_backlog(self) -> None:
        canaries: set[tuple[str, str]] = set()
        try:
            while True:
                wake_at = min(self._parked_until.values(), default=math.inf)
                await self._drawer.take(timeout=max(0, wake_at - trio.current_time()))
                for platform, until in list(self._parked_until.items()):
                    if until <= trio.current_time():
                        del self._parked_until[platform]
                        canaries |= {(waiting.address, waiting.url) for waiting in self._unpark(platform, 1)}
                if not self.stopping:
                    await self._resume(self._draw(), canaries)
        finally:
            self._backlog.close()

    def _draw(self) -> list[tuple[str, Waiting]]:
        drawn = []
        for queue, size in list(self._backlog.sizes.items()):
            if size and not queue.endswith(_PARKED) and self._seated[queue] <= _REFILL_AT * WINDOW:
                platform = queue.split()[0]
                for waiting in self._backlog.pop(queue, WINDOW - self._seated[queue]):
                    job = self._spilled_jobs[waiting.job]
                    if waiting.url in job.active.get(waiting.address, ()):
                        self._end(job, platform, None)
                    else:
                        self._seat(platform, job, waiting.address, waiting.url)
                        drawn.append((platform, waiting))
                self._drawer.post(None)
        return drawn

    async def _resume(self, drawn: Sequence[tuple[str, Waiting]], canaries: set[tuple[str, str]]) -> None:
        context = self._context
        tokens = await read_tokens(context.database, {waiting.address for _, waiting in drawn})
        now = context.clock()
        for platform, (job_id, address, url, started, fresh) in drawn:
            job, token = self._spilled_jobs[job_id], tokens.get(address)
            entry = next((entry for entry in token.entries if entry.url == url), None) if token else None
            canary = (address, url) in canaries
            canaries.discard((address, url))
            if token and entry and job.scope.takes(entry, now, context.catalog):
                work = self._begin(job, token, entry, platform, datetime.fromtimestamp(started, UTC), bool(fresh))
                work.canary = canary
                work.advance()
            else:
                self._unseat(platform, job, address, url)
                if canary:
                    self._unpark(platform, math.inf)
                self._end(job, platform, token)
