"""The intake actor."""

from collections.abc import Sequence
from datetime import datetime

import attrs
import trio

from actors import Lull, Mailbox, Pool, Promise
from socialrec.model import Observation, Profile, Token, TokenRow
from socialrec.model.profiles import CHAIN, HISTORY, fields_in, observation_of, profile_target
from socialrec.pipeline.context import Context
from socialrec.pipeline.intake.profiles import completed, digest_of, reading_for, to_profile
from socialrec.pipeline.intake.readers import Readers, Stepped
from socialrec.pipeline.intake.short_links import Expander
from socialrec.pipeline.jobs import Job, TokenResult, Way
from socialrec.pipeline.passes.actor import Admit, Passes
from socialrec.pipeline.targets.lock import UrlLock
from socialrec.pipeline.writer.actor import Writer
from socialrec.pipeline.writer.profiles import Incoming, Progress, known_urls
from socialrec.sources import Upstreams, jupiter
from socialrec.sources.reading import Reading, Step
from socialrec.store.observations import read_known
from socialrec.store.tokens import read_tokens

CHUNK = 500
_EXPANSIONS_AT_ONCE = 1000
_READING_AGAIN = (Way.REFRESH, Way.LOOK)


@attrs.define(eq=False)
class _Arrival:
    job: Job
    given: TokenRow
    started_at: datetime
    listed_in: str | None = None
    """The id of the reply that the row is from, if it is from an upstream's list."""
    promise: Promise[TokenResult] | None = None
    """Given once the token is stored, or cannot be."""
    stored: Token | None = None
    reading: Reading | None = None
    heard: list[Observation] = attrs.field(factory=list)
    """What upstreams have said since it was last stored."""
    is_handed_in: bool = False
    """Whether the row that was given has been stored."""
    holds_lull: bool = True


class Intake:
    """Owns each token from the moment that it is accepted until all that can be had of its profile is stored.

    It takes rows, has the readers read the profile of a bare address, cleans the URLs, has the writer store or mend
    the token, and sends an `Admit` to the passes. A profile is stored after each step of its reading, so links that
    are known never wait for a slower part. When it is cancelled, the tokens that are not stored yet are dropped, and
    nobody was told that they were; the parts that a stored one lacks stay owed.
    """

    def __init__(
        self,
        context: Context,
        upstreams: Upstreams,
        lock: UrlLock,
        writer: Writer,
        passes: Passes,
        nursery: trio.Nursery,
    ) -> None:
        self._context = context
        self._upstreams = upstreams
        self._expander = Expander(context, lock)
        self._writer = writer
        self._passes = passes
        self._nursery = nursery
        self._lull = Lull(within=context.input_lull)
        self._singles = Mailbox[_Arrival]()
        self._stepped = Mailbox[Stepped]()
        self._readers = Readers(upstreams, context.keeper, self._stepped, nursery)
        self._reading: dict[Reading, _Arrival] = {}
        self._expansions = Pool(_EXPANSIONS_AT_ONCE)
        for task in (self._gather_singles, self._hear_readers, self._expander.run):
            nursery.start_soon(task)

    @property
    def profiles_waiting(self) -> int:
        return self._readers.waiting

    async def accept_one(self, job: Job, row: TokenRow, listed_in: str | None = None) -> TokenResult:
        """Return once the token is stored. Callers that come together share their reads and writes."""
        promise = Promise[TokenResult]()
        arrival = self._arrive(_Arrival(job, row, self._context.clock(), listed_in, promise))
        self._singles.post(arrival, urgent=job.pace.is_urgent)
        job.callers += 1
        try:
            return await promise.wait()
        finally:
            job.callers -= 1

    async def accept(self, job: Job, rows: Sequence[TokenRow], listed_in: str | None = None) -> None:
        """Return when there is room for more. If cancelled, the rows are still recorded."""
        now, taken = self._context.clock(), trio.Event()

        async def take() -> None:
            await self._take(arrivals)
            taken.set()

        arrivals = [self._arrive(_Arrival(job, row, now, listed_in)) for row in rows]
        self._nursery.start_soon(take)
        await taken.wait()
        if not job.pace.rank:
            await self._readers.wait_for_room(*(Step if job.way is Way.COMPLETE else (Step.BATCH, Step.METADATA)))

    async def wait_stored(self) -> None:
        """Return when every token that was accepted is stored, or cannot be."""
        await self._lull.wait()

    def _arrive(self, arrival: _Arrival) -> _Arrival:
        arrival.job.add()
        arrival.holds_lull = not arrival.job.pace.is_spare
        if arrival.holds_lull:
            self._lull.hold()
        return arrival

    async def _gather_singles(self) -> None:
        while True:
            await self._take(await self._singles.take(CHUNK))

    # What a row needs.

    async def _take(self, arrivals: list[_Arrival]) -> None:
        stored = await read_tokens(self._context.database, {arrival.given.address for arrival in arrivals})
        read_since = await self._read_since_refresh_began(arrivals)
        complete = []
        for arrival in arrivals:
            job, row = arrival.job, arrival.given
            token = arrival.stored = stored.get(row.address)
            if token is None or row.address not in job.reading:
                is_read_again = job.way in _READING_AGAIN and arrival not in read_since
                arrival.reading = reading_for(self._upstreams, job, row, token, is_read_again=is_read_again)
            if arrival.reading:
                job.reading.add(row.address)
            if row.links is None and arrival.reading and arrival.reading.step:
                self._read_on(arrival)
            elif token is None and job.is_over_stored_tokens:  # It was forgotten meanwhile.
                self._leave(arrival)
            elif token is None or arrival.reading or self._may_mend(arrival, token):
                complete.append(arrival)
            else:
                self._go_on(arrival, token)
        await self._clean(complete)

    def _may_mend(self, arrival: _Arrival, token: Token) -> bool:
        row = arrival.given
        return arrival.job.way is not Way.FEED and bool(fields_in(row)) and digest_of(row) != token.row_digest

    async def _read_since_refresh_began(self, arrivals: list[_Arrival]) -> set[_Arrival]:
        """A refresh that goes on after a stop does not ask the upstream twice."""
        again = {each: profile_target(each.given.address).id for each in arrivals if each.job.way is Way.REFRESH}
        known = await read_known(self._context.database, list(again.values()))
        return {
            arrival
            for arrival, id in again.items()
            if id in known
            and (last := known[id].observations[0]).provider
            and last.observed_at > (arrival.job.since or last.observed_at)
        }

    # Reading a profile.

    def _read_on(self, arrival: _Arrival) -> None:
        assert arrival.reading
        if arrival.reading.step is Step.HISTORY:  # It brings no link, so no batch need linger for it.
            self._release_lull(arrival)
        self._reading[arrival.reading] = arrival
        self._readers.submit(arrival.reading)

    async def _hear_readers(self) -> None:
        while True:
            known, now = [], self._context.clock()
            for readings, heard in await self._stepped.take(CHUNK):
                said = [
                    ({row.address: row for row in each.rows}, each.reply.id if each.reply else None) for each in heard
                ]
                for reading in readings:
                    arrival = self._reading.pop(reading)
                    arrival.heard += [
                        observation_of(rows[reading.address], now, id) for rows, id in said if reading.address in rows
                    ]
                    if reading.row or arrival.stored:
                        known.append(arrival)
                    elif reading.step:
                        self._read_on(arrival)
                    else:
                        self._leave(arrival, problem=reading.problem)
            await self._clean(known)

    # From a row to a stored token.

    async def _clean(self, arrivals: list[_Arrival]) -> None:
        ready: list[tuple[_Arrival, Incoming]] = []
        short: list[tuple[_Arrival, Profile]] = []
        for arrival in arrivals:
            row = TokenRow(arrival.given.address) if arrival.is_handed_in else arrival.given
            profile = to_profile(completed(row, read) if arrival.reading and (read := arrival.reading.row) else row)
            if any(map(self._expander.short_link, profile.urls)):
                short.append((arrival, profile))
            else:
                ready.append((arrival, self._incoming(arrival, profile)))
        await self._store(ready)
        for arrival, profile in short:
            await self._expansions.acquire(urgent=arrival.job.pace.is_urgent)
            self._nursery.start_soon(self._expand, arrival, profile)

    async def _expand(self, arrival: _Arrival, profile: Profile) -> None:
        known = known_urls(arrival.stored) if arrival.stored else ()
        expanded = await self._expander.expanded(arrival.job, profile, known)
        await self._store([(arrival, self._incoming(arrival, *expanded))])
        self._expansions.release()

    def _incoming(self, arrival: _Arrival, profile: Profile, short_links: tuple[tuple[str, ...], ...] = ()) -> Incoming:
        job, given, token, catalog = arrival.job, arrival.given, arrival.stored, self._context.catalog
        own = [] if arrival.is_handed_in else fields_in(given)
        is_observed = own or not (arrival.heard or token)
        observations = [observation_of(given, arrival.started_at, arrival.listed_in)] if is_observed else []
        corrects = [] if job.way is Way.FEED else own
        return Incoming(
            profile=profile,
            observations=(*observations, *arrival.heard),
            short_links=short_links,
            started_at=arrival.started_at,
            budget=job.budget_for(token) if token else job.budget,
            consent=token.consent if token and job.is_timers else catalog.consent,
            row_digest=digest_of(given) if corrects else None,
            is_stored=token is not None,
            corrects=[*corrects, "links"] if job.way in _READING_AGAIN else corrects,
            is_kept=bool(arrival.heard) and job.way is not Way.LOOK,
            is_second_look=job.way is Way.LOOK,
            progress=self._progress(arrival),
        )

    def _progress(self, arrival: _Arrival) -> Progress:
        if (reading := arrival.reading) is None:
            # Jupiter's list has a token's links, and the chain the rest.
            return Progress(owed=[CHAIN] if arrival.listed_in and arrival.given.source == jupiter.NAME else [])
        goes_on = any(part != HISTORY for part in reading.todo)
        return Progress(set(reading.tried), reading.owed, goes_on, reading.is_in_doubt, self._context.catalog.owed_for)

    async def _store(self, cleaned: list[tuple[_Arrival, Incoming]]) -> None:
        if cleaned:
            stored = await self._writer.store([incoming for _, incoming in cleaned])
            for (arrival, _), each in zip(cleaned, stored, strict=True):
                if each.mended:
                    arrival.job.mended += each.mended
                if each.token:
                    self._go_on(arrival, each.token, fresh=each.is_new)
                else:
                    self._leave(arrival)

    def _go_on(self, arrival: _Arrival, token: Token, *, fresh: bool = False) -> None:
        """Its entries go to the passes, and it stays here only if more of its profile is to be read."""
        job, reading = arrival.job, arrival.reading
        if arrival.promise:
            arrival.promise.give(TokenResult(token.address, token))
        arrival.stored, arrival.promise, arrival.heard, arrival.is_handed_in = token, None, [], True
        if reading:
            reading.has_links |= bool(token.entries)
            if job.way is Way.REFRESH and reading.is_in_doubt and not (reading.step or token.awaits_profile):
                job.unread, job.problem = job.unread + 1, reading.problem  # A late link may have been missed.
        self._passes.admit(Admit(job, token, arrival.started_at, fresh))
        if reading and reading.step:
            self._read_on(arrival)
        else:
            self._end(arrival)

    def _leave(self, arrival: _Arrival, problem: str | None = None) -> None:
        """Nothing is stored."""
        result = TokenResult(arrival.given.address, None, problem)
        if arrival.promise:
            arrival.promise.give(result)
        arrival.job.reading.discard(result.address)
        arrival.job.report(result)
        self._end(arrival)

    def _end(self, arrival: _Arrival) -> None:
        if arrival.reading:
            arrival.job.reading.discard(arrival.given.address)
        self._release_lull(arrival)
        arrival.job.done()

    def _release_lull(self, arrival: _Arrival) -> None:
        if arrival.holds_lull:
            arrival.holds_lull = False
            self._lull.release()
