"""The actor that decides which entries are worked on now, and takes each pass from question to outcome."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime

import attrs
import trio

from actors import Mailbox
from socialrec.model import Entry, Hold, Status, Token
from socialrec.model.status import UNSETTLED
from socialrec.pipeline.context import Context
from socialrec.pipeline.jobs import Job, Pace, TokenResult, Way
from socialrec.pipeline.passes.entry import EntryPass
from socialrec.pipeline.spool import Backlog, Waiting
from socialrec.pipeline.targets.lock import Answer, Question, UrlLock
from socialrec.pipeline.targets.reuse import Asker
from socialrec.pipeline.writer.actor import Writer, Written
from socialrec.pipeline.writer.entries import Outcome
from socialrec.platforms import all_platforms
from socialrec.platforms.links import platform_of

WINDOW = 1500
_REFILL_AT = 2 / 3
_ROUND = 1000
_PARKED = "parked"
_LOOK_SECONDS = 0.5
_GATHER_SECONDS, _MOST_GATHER_SECONDS = 0.05, 1


@attrs.define
class Counters:
    """One platform's entries in this run."""

    done: int = 0
    waiting: int = 0
    reused: int = 0
    held: int = 0


@attrs.frozen
class Admit:
    """Start a pass over the entries of a token that the job takes, or over those of them that are in `urls`."""

    job: Job
    token: Token
    started_at: datetime
    fresh: bool = False
    urls: Collection[str] | None = None


@attrs.frozen
class _Drawn:
    """Entries from the backlog, each with its platform, and their tokens as they are now."""

    entries: Sequence[tuple[str, Waiting]]
    tokens: Mapping[str, Token]


def _window(platform: str, job: Job) -> str:
    return f"{platform} {'live' if job.pace.is_urgent else 'spare' if job.pace.is_spare else 'bulk'}"


def _count_held(job: Job, entry: Entry, change: int) -> None:
    if job.way not in (Way.FILL, Way.LOOK):
        job.held += change
        job.not_reopened += change * (entry.status not in UNSETTLED)


class Passes:
    """Owns the passes that are under way, and the backlog of those that are not yet.

    It takes `Admit`s, sends `Question`s to the URL-lock actor and takes its `Answer`s, then sends each `Outcome` to
    the writer and takes its `Written`.

    Each platform has a window for live entries, one for second looks and one for the rest, so a slow platform stalls
    no other and memory does not grow with the input. What does not fit is stored already, and is read back as places
    free up. After `stop` nothing more is read back, and those entries stay as they are stored.
    """

    def __init__(self, context: Context, lock: UrlLock, writer: Writer, overdue: Callable[[str], int]) -> None:
        """`overdue` counts a platform's calls that hang, whose entries leave their seats to others."""
        self._overdue = overdue
        self.counters = {platform: Counters() for platform in all_platforms()}
        self._context = context
        self._lock = lock
        self._writer = writer
        self._mailbox = Mailbox[Admit | Answer | Written | _Drawn](capacity=2 * _ROUND, lull=context.lull)
        self._live = Mailbox[Admit](lull=context.lull)
        self._asking: dict[Asker, EntryPass] = {}
        self._writing: dict[Outcome, EntryPass] = {}
        self._seated = Counter[str]()
        self._active: dict[tuple[Job, str], set[str]] = defaultdict(set)
        """The URLs of each token that are in a window now."""
        self._backlog = Backlog()
        self._spilled_jobs: dict[int, Job] = {}
        self._parked_until: dict[str, float] = {}
        self._canaries: set[tuple[str, str]] = set()
        self._is_stopping = False

    def admit(self, message: Admit) -> None:
        if narrow := message.job.narrow:
            message = attrs.evolve(message, urls=narrow(message.token, message.urls))
        message.job.add()
        if message.job.pace is Pace.LIVE:
            self._live.post(message)
        else:
            self._mailbox.post(message, urgent=message.job.pace.is_urgent)

    async def _gather_live(self) -> None:
        """The first after a pause goes at once. Those that follow closely share their reads and writes.

        A host that submits without a break is loading, and gains more from shared writes than from haste.
        """
        while True:
            for message in (taken := await self._live.take()):
                self._mailbox.post(message, urgent=True)
            submitting = {message.job for message in taken if message.job.way is Way.RECORD}
            with trio.move_on_after(_MOST_GATHER_SECONDS):
                await trio.sleep(_GATHER_SECONDS)
                while any(job.callers for job in submitting):  # noqa: ASYNC110
                    await trio.sleep(_GATHER_SECONDS)

    async def wait_for_room(self) -> None:
        await self._mailbox.wait_for_room()

    def has_backlog(self, platform: str) -> bool:
        return bool(self._backlog.sizes[f"{platform} bulk"] or self._backlog.sizes[f"{platform} live"])

    def stop(self) -> None:
        self._is_stopping = True

    async def run(self) -> None:
        with self._backlog:
            async with trio.open_nursery() as readers:
                readers.start_soon(self._gather_live)
                while True:
                    wake_at = min(self._parked_until.values(), default=math.inf)
                    if self._backlog.sizes.total():  # Nothing tells us of calls that hang.
                        wake_at = min(wake_at, trio.current_time() + _LOOK_SECONDS)
                    for message in await self._mailbox.take(_ROUND, timeout=max(0, wake_at - trio.current_time())):
                        match message:
                            case Answer():
                                self._hear(message)
                            case Written():
                                self._end_pass(message)
                            case Admit():
                                self._admit(message)
                            case _Drawn():
                                self._resume(message)
                    self._tidy_backlog()
                    if not self._is_stopping and (drawn := self._draw()):
                        self._context.lull.hold()
                        readers.start_soon(self._read_back, drawn)

    # One pass, from its start to its end.

    def _admit(self, message: Admit) -> None:
        job, token, started_at = message.job, message.token, message.started_at
        catalog, is_taken = job.catalog_for(token, self._context.catalog), False
        if job.budget and job.budget not in token.jobs and not token.converged:
            self._writer.join(job.budget, token.address)
        for entry in token.entries:
            if (message.urls is None or entry.url in message.urls) and job.takes(entry, started_at, catalog):
                is_taken = True
                if entry.url not in self._active.get((job, token.address), ()):
                    self._admit_entry(message, entry)
        if not is_taken:
            job.report(TokenResult(token.address, token))
        job.done()

    def _admit_entry(self, message: Admit, entry: Entry) -> None:
        job, token, platform = message.job, message.token, platform_of(entry.final_url)
        window = _window(platform, job)
        if self._seated[window] < WINDOW and not self._backlog.sizes[window]:
            self._seat(platform, job, token.address, entry.url)
            self._begin(
                EntryPass(job, token, entry, self._context.catalog, platform, message.started_at, message.fresh)
            )
        elif not self._spill(window, job, token.address, entry.url, message.started_at, message.fresh):
            return
        job.add()
        self.counters[platform].waiting += 1

    def _begin(self, work: EntryPass) -> None:
        self._asking[work.asker] = work
        self._advance(work)

    def _hear(self, answer: Answer) -> None:
        work = self._asking[answer.asker]
        if work.hear(answer.target, answer.observation):
            self._advance(work)

    def _advance(self, work: EntryPass) -> None:
        lacking = work.advance()
        job, old, new = work.job, work.platform, work.walk.links[-1].platform
        if lacking and len(work.walk.links) > 1 and new != old and self._seated[_window(new, job)] < 2 * WINDOW:
            # A redirect has led to another platform, whose slowness must not use up this one's window.
            self._unseat(old, job, work.address, work.entry.url)
            self._seat(new, job, work.address, work.entry.url)
            self.counters[old].waiting -= 1
            self.counters[new].waiting += 1
            work.platform = new
        for target in lacking:
            self._lock.ask(Question(target, work.asker, self._mailbox))
        if not lacking:
            outcome = work.outcome()
            self._writing[outcome] = self._asking.pop(work.asker)
            self._writer.write(outcome, self._mailbox, urgent=job.pace.is_urgent)

    def _end_pass(self, written: Written) -> None:
        outcome, work = written.outcome, self._writing.pop(written.outcome)
        bundle, job, counters = outcome.bundle, work.job, self.counters[work.platform]
        self._unseat(work.platform, job, work.address, work.entry.url)
        if bundle.status is Status.PENDING:
            counters.held += 1
            _count_held(job, work.entry, 1)
            if bundle.reason != Hold.BUDGET and job.pace is Pace.BULK and bundle.due_at:
                self._park(work, bundle.due_at)
        else:
            counters.done += 1
            counters.reused += bool(outcome.observations) and outcome.attempted_at is None
            self._book_reuse(work, outcome)
            if work.canary:
                self._unpark(work.platform, math.inf)
        self._leave(job, work.platform, written.token)

    def _book_reuse(self, work: EntryPass, outcome: Outcome) -> None:
        """Once for an entry and an answer. One that is held back reads the same answers again in every run."""
        context, asker = self._context, work.asker
        for each in () if asker.settled else outcome.observations:
            if each.cause != asker.cause and each.id not in work.entry.observations:
                service = context.catalog.services[each.target.kind]
                line = context.treasury.ledger.line(service.provider.name)
                line.reused += 1
                line.saved_by_reuse += service.route.price.item if service.route.price else 0

    def _leave(self, job: Job, platform: str, token: Token | None) -> None:
        self.counters[platform].waiting -= 1
        if token and job.on_result and (job, token.address) not in self._active:
            queues = self._backlog.queues_of(id(job), token.address) if id(job) in self._spilled_jobs else []
            if all(queue.endswith(_PARKED) for queue in queues):
                job.report(TokenResult(token.address, token))
        job.done()

    # The windows.

    def _seat(self, platform: str, job: Job, address: str, url: str) -> None:
        self._seated[_window(platform, job)] += 1
        self._active[job, address].add(url)

    def _unseat(self, platform: str, job: Job, address: str, url: str) -> None:
        self._seated[_window(platform, job)] -= 1
        urls = self._active[job, address]
        urls.discard(url)
        if not urls:
            del self._active[job, address]

    # The backlog.

    def _spill(self, queue: str, job: Job, address: str, url: str, started_at: datetime, fresh: bool) -> bool:
        self._spilled_jobs[id(job)] = job
        waiting = Waiting(id(job), address, url, started_at.timestamp(), fresh, was_held=queue.endswith(_PARKED))
        return self._backlog.push(queue, waiting)

    def _park(self, work: EntryPass, until: datetime) -> None:
        """An entry held by a pause keeps no run alive, but is tried again if the run outlasts the pause."""
        self._spill(f"{work.platform} {_PARKED}", work.job, work.address, work.entry.url, work.started_at, False)
        self._parked_until[work.platform] = trio.current_time() + (until - self._context.clock()).total_seconds()

    def _unpark(self, platform: str, most: float) -> list[Waiting]:
        moved: list[Waiting] = []
        while most > 0 and (moved := self._backlog.pop(f"{platform} {_PARKED}", int(min(most, WINDOW)))):
            most -= len(moved)
            for waiting in moved:
                job = self._spilled_jobs[waiting.job]
                if not job.finished.is_set() and self._backlog.push(_window(platform, job), waiting):
                    job.add()
                    self.counters[platform].waiting += 1
                    self.counters[platform].held -= 1
        return moved

    def _tidy_backlog(self) -> None:
        for key in [key for key, job in self._spilled_jobs.items() if job.finished.is_set()]:
            del self._spilled_jobs[key]
            self._backlog.forget(key)
        for platform in [platform for platform, until in self._parked_until.items() if until <= trio.current_time()]:
            del self._parked_until[platform]
            self._canaries |= {(waiting.address, waiting.url) for waiting in self._unpark(platform, 1)}

    def _draw(self) -> list[tuple[str, Waiting]]:
        drawn = []
        for window in [queue for queue in self._backlog.sizes if not queue.endswith(_PARKED)]:
            platform = window.split()[0]
            extra = self._overdue(platform)
            while self._backlog.sizes[window] and self._seated[window] - extra <= _REFILL_AT * WINDOW:
                for waiting in self._backlog.pop(window, min(WINDOW, WINDOW + extra - self._seated[window])):
                    job = self._spilled_jobs[waiting.job]
                    if waiting.url in self._active.get((job, waiting.address), ()):
                        self._leave(job, platform, None)
                    else:
                        self._seat(platform, job, waiting.address, waiting.url)
                        drawn.append((platform, waiting))
        return drawn

    async def _read_back(self, drawn: list[tuple[str, Waiting]]) -> None:
        tokens = await self._writer.recent.read({waiting.address for _, waiting in drawn})
        self._mailbox.post(_Drawn(drawn, tokens))
        self._context.lull.release()

    def _resume(self, drawn: _Drawn) -> None:
        catalog, now = self._context.catalog, self._context.clock()
        for platform, (job_id, address, url, started, fresh, was_held) in drawn.entries:
            job, token = self._spilled_jobs[job_id], drawn.tokens.get(address)
            entry = next((entry for entry in token.entries if entry.url == url), None) if token else None
            if entry and was_held:
                _count_held(job, entry, -1)
            is_canary = (address, url) in self._canaries
            self._canaries.discard((address, url))
            if token and entry and job.takes(entry, now, job.catalog_for(token, catalog)):
                work = EntryPass(
                    job, token, entry, catalog, platform, datetime.fromtimestamp(started, UTC), bool(fresh)
                )
                work.canary = is_canary
                self._begin(work)
            else:
                self._unseat(platform, job, address, url)
                if is_canary:
                    self._unpark(platform, math.inf)
                self._leave(job, platform, token)
