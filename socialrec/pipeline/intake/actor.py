"""The intake actor."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime

import attrs
import trio

from actors import Lull, Mailbox, Pool, Promise
from socialrec.model import Observation, Profile, Token, TokenRow
from socialrec.model.profiles import fields_in, observation_of, profile_target
from socialrec.pipeline.context import Context
from socialrec.pipeline.intake.profiles import completed, digest_of, to_profile
from socialrec.pipeline.intake.short_links import Expander
from socialrec.pipeline.jobs import Job, TokenResult, Way
from socialrec.pipeline.passes.actor import Admit, Passes
from socialrec.pipeline.targets.lock import UrlLock
from socialrec.pipeline.writer.actor import Writer
from socialrec.pipeline.writer.profiles import Incoming, known_urls
from socialrec.sources import Rows
from socialrec.store.observations import read_known
from socialrec.store.tokens import read_tokens

CHUNK = 500
ADDRESSES_A_READ = 100
_READS_AT_ONCE = 4
_EXPANSIONS_AT_ONCE = 1000

ReadProfiles = Callable[[Sequence[str], Collection[str]], Awaitable[Rows]]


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
    upstream: Observation | None = None
    row: TokenRow = attrs.field(default=attrs.Factory(lambda arrival: arrival.given, takes_self=True))
    """What was given, completed by the upstream if that was needed."""

    @property
    def is_users(self) -> bool:
        return self.job.way is not Way.FEED


class Intake:
    """Owns each token from the moment that it is accepted until it is stored.

    It takes rows, reads the profile of a bare address, cleans the URLs, has the writer store or mend the token, and
    sends an `Admit` to the passes. A token that must wait for an upstream or a short link does so aside, and holds
    up no other. When it is cancelled, the tokens that are not stored yet are dropped; nobody was told that they were.
    """

    def __init__(
        self, context: Context, read: ReadProfiles, lock: UrlLock, writer: Writer, passes: Passes, nursery: trio.Nursery
    ) -> None:
        self._context = context
        self._read = read
        self._expander = Expander(context, lock)
        self._writer = writer
        self._passes = passes
        self._nursery = nursery
        self._lull = Lull(within=context.input_lull)
        self._singles = Mailbox[_Arrival]()
        self._unread = Mailbox[_Arrival](capacity=10 * ADDRESSES_A_READ)
        self._expansions = Pool(_EXPANSIONS_AT_ONCE)
        for task in (self._gather_singles, self._read_upstream, self._expander.run):
            nursery.start_soon(task)

    async def accept_one(self, job: Job, row: TokenRow, listed_in: str | None = None) -> TokenResult:
        """Return once the token is stored. Callers that come together share their reads and writes."""
        promise = Promise[TokenResult]()
        arrival = self._arrive(_Arrival(job, row, self._context.clock(), listed_in, promise))
        self._singles.post(arrival, urgent=job.pace.is_urgent)
        return await promise.wait()

    async def accept(self, job: Job, rows: Sequence[TokenRow], listed_in: str | None = None) -> None:
        """Return when there is room for more. If cancelled, the rows are still recorded."""
        now, taken = self._context.clock(), trio.Event()

        async def take() -> None:
            await self._take(arrivals)
            taken.set()

        arrivals = [self._arrive(_Arrival(job, row, now, listed_in)) for row in rows]
        self._nursery.start_soon(take)
        await taken.wait()

    async def wait_stored(self) -> None:
        """Return when every token that was accepted is stored, or cannot be."""
        await self._lull.wait()

    def _arrive(self, arrival: _Arrival) -> _Arrival:
        arrival.job.add()
        self._lull.hold()
        return arrival

    def _leave(
        self, arrival: _Arrival, token: Token | None, *, fresh: bool = False, problem: str | None = None
    ) -> None:
        job, result = arrival.job, TokenResult(arrival.given.address, token, problem)
        if token:
            self._passes.admit(Admit(job, token, arrival.started_at, fresh))
        else:
            job.report(result)
        if arrival.promise:
            arrival.promise.give(result)
        self._lull.release()
        job.done()

    async def _gather_singles(self) -> None:
        while True:
            await self._take(await self._singles.take(CHUNK))

    async def _take(self, arrivals: list[_Arrival]) -> None:
        stored = await read_tokens(self._context.database, {arrival.given.address for arrival in arrivals})
        read_since = await self._read_since_refresh_began(arrivals)
        complete, bare = list[_Arrival](), list[_Arrival]()
        for arrival in arrivals:
            row = arrival.given
            token = arrival.stored = stored.get(row.address)
            is_read_again = arrival.job.way is Way.REFRESH and arrival not in read_since
            if row.links is None and (token is None or is_read_again):
                bare.append(arrival)
            elif token is None or (arrival.is_users and fields_in(row) and digest_of(row) != token.row_digest):
                complete.append(arrival)
            else:
                self._leave(arrival, token)
        await self._clean(complete)
        for arrival in bare:
            if arrival.promise:
                self._unread.post(arrival, urgent=arrival.job.pace.is_urgent)
            else:
                await self._unread.send(arrival)

    async def _read_since_refresh_began(self, arrivals: list[_Arrival]) -> set[_Arrival]:
        """A refresh that goes on after a stop does not ask the upstream twice."""
        again = {each: profile_target(each.given.address).id for each in arrivals if each.job.since}
        known = await read_known(self._context.database, list(again.values()))
        return {
            arrival
            for arrival, id in again.items()
            if id in known
            and (last := known[id].observations[0]).provider
            and last.observed_at > (arrival.job.since or last.observed_at)
        }

    async def _read_upstream(self) -> None:
        places = Pool(_READS_AT_ONCE)

        async def read(arrivals: list[_Arrival]) -> None:
            await self._clean(await self._complete(arrivals))
            places.release()

        while True:
            await places.acquire()
            self._nursery.start_soon(read, await self._unread.take(ADDRESSES_A_READ))

    async def _complete(self, arrivals: list[_Arrival]) -> list[_Arrival]:
        """Fill in the rows from the upstream, and see off those that it cannot give."""
        linked = {arrival.given.address for arrival in arrivals if arrival.stored and arrival.stored.entries}
        answer = await self._read(list(dict.fromkeys(arrival.given.address for arrival in arrivals)), linked)
        if answer.reply:
            self._context.keeper.keep(answer.reply)
            await self._context.keeper.wait_stored()
        found, now = {row.address: row for row in answer.rows}, self._context.clock()
        for arrival in arrivals:
            if row := found.get(arrival.given.address):
                arrival.row = completed(arrival.given, row)
                arrival.upstream = observation_of(row, now, answer.reply.id if answer.reply else None)
            elif not arrival.stored:
                self._leave(arrival, None, problem=answer.problem)
            elif answer.problem:  # The links that it has are looked at all the same.
                arrival.job.report(TokenResult(arrival.given.address, problem=answer.problem))
        return [each for each in arrivals if each.upstream or each.stored]

    async def _clean(self, arrivals: list[_Arrival]) -> None:
        ready: list[tuple[_Arrival, Incoming]] = []
        short: list[tuple[_Arrival, Profile]] = []
        for arrival in arrivals:
            profile = to_profile(arrival.row)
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
        await self._store(
            [(arrival, self._incoming(arrival, *await self._expander.expanded(arrival.job, profile, known)))]
        )
        self._expansions.release()

    def _incoming(self, arrival: _Arrival, profile: Profile, short_links: tuple[tuple[str, ...], ...] = ()) -> Incoming:
        job, given = arrival.job, arrival.given
        own = fields_in(given)
        observations = (
            [observation_of(given, arrival.started_at, arrival.listed_in)] if own or not arrival.upstream else []
        )
        return Incoming(
            profile=profile,
            observations=(*observations, arrival.upstream) if arrival.upstream else tuple(observations),
            short_links=short_links,
            started_at=arrival.started_at,
            budget=job.budget,
            consent=self._context.catalog.consent,
            row_digest=digest_of(given) if arrival.is_users and own else None,
            is_stored=arrival.stored is not None,
            corrects=[*own, "links"] if job.way is Way.REFRESH else own if arrival.is_users else (),
        )

    async def _store(self, cleaned: list[tuple[_Arrival, Incoming]]) -> None:
        if cleaned:
            stored = await self._writer.store([incoming for _, incoming in cleaned])
            for (arrival, _), each in zip(cleaned, stored, strict=True):
                if each.mended:
                    arrival.job.mended += each.mended
                self._leave(arrival, each.token, fresh=each.is_new)
