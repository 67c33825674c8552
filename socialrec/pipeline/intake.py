"""From a row or an address to a stored token whose pass has begun.

A token that must wait for an upstream or a short link does so aside, and holds up no other.
"""

from collections.abc import Sequence
from datetime import datetime

import attrs
import trio

from actors import Mailbox, Pool, Reply
from socialrec.errors import UpstreamError
from socialrec.model import Profile, Token, TokenRow
from socialrec.pipeline.context import Context
from socialrec.pipeline.expansion import Expander
from socialrec.pipeline.job import Job, TokenResult
from socialrec.pipeline.passes import Passes
from socialrec.pipeline.profiles import completed, to_profile
from socialrec.pipeline.url_lock import UrlLock
from socialrec.pipeline.writer import Incoming, Writer
from socialrec.sources import Source
from socialrec.store.tokens import read_tokens

CHUNK = 500
ADDRESSES_A_READ = 100
_READS_AT_ONCE = 4
_EXPANSIONS_AT_ONCE = 1000


@attrs.define(eq=False)
class Arrival:
    job: Job
    row: TokenRow
    started_at: datetime
    reply: Reply[TokenResult] | None = None
    """Given once the token is stored, or cannot be."""
    stored: Token | None = None


class Intake:
    def __init__(
        self,
        context: Context,
        source: Source,
        lock: UrlLock,
        writer: Writer,
        passes: Passes,
        nursery: trio.Nursery,
    ) -> None:
        self.busy = 0
        """Tokens on their way in, and inputs that have yet to end."""
        self._context = context
        self._source = source
        self._expander = Expander(context, lock)
        self._writer = writer
        self._passes = passes
        self._nursery = nursery
        self._singles = Mailbox[Arrival]()
        self._unread = Mailbox[Arrival](capacity=10 * ADDRESSES_A_READ)
        self._expansions = Pool(_EXPANSIONS_AT_ONCE)
        nursery.start_soon(self._gather_singles)
        nursery.start_soon(self._read_upstream)

    async def accept_one(self, job: Job, row: TokenRow) -> TokenResult:
        """Return once the token is stored. Callers that come together share their reads and writes."""
        reply = Reply[TokenResult]()
        self._singles.post(self._arrive(job, row, self._context.clock(), reply))
        return await reply.wait()

    async def accept(self, job: Job, rows: Sequence[TokenRow]) -> None:
        """Return when there is room for more. If cancelled, the rows are still recorded."""
        now, taken = self._context.clock(), trio.Event()

        async def take() -> None:
            await self._take(arrivals)
            taken.set()

        arrivals = [self._arrive(job, row, now) for row in rows]
        self._nursery.start_soon(take)
        await taken.wait()

    def _arrive(self, job: Job, row: TokenRow, now: datetime, reply: Reply[TokenResult] | None = None) -> Arrival:
        job.add()
        self.busy += 1
        return Arrival(job, row, now, reply)

    def _leave(self, arrival: Arrival, token: Token | None, *, fresh: bool = False, problem: str | None = None) -> None:
        job = arrival.job
        if token:
            self._passes.admit(job, token, arrival.started_at, fresh=fresh)
        else:
            job.report(TokenResult(arrival.row.address, None, problem))
        if arrival.reply:
            arrival.reply.give(TokenResult(arrival.row.address, token, problem))
        self.busy -= 1
        job.done()

    async def _gather_singles(self) -> None:
        while True:
            await self._take(await self._singles.take(CHUNK))

    async def _take(self, arrivals: list[Arrival]) -> None:
        stored = await read_tokens(self._context.database, {arrival.row.address for arrival in arrivals})
        complete, bare = list[Arrival](), list[Arrival]()
        for arrival in arrivals:
            arrival.stored = stored.get(arrival.row.address)
            if arrival.stored and not arrival.job.scope.reads_profiles_again:
                self._leave(arrival, arrival.stored)
            else:
                (bare if arrival.row.links is None else complete).append(arrival)
        await self._clean(complete)
        for arrival in bare:
            if arrival.reply:
                self._unread.post(arrival, first=arrival.job.scope.live)
            else:
                await self._unread.send(arrival)

    async def _read_upstream(self) -> None:
        places = Pool(_READS_AT_ONCE)

        async def read(arrivals: list[Arrival]) -> None:
            await self._clean(await self._complete(arrivals))
            places.release()

        while True:
            await places.acquire()
            self._nursery.start_soon(read, await self._unread.take(ADDRESSES_A_READ))

    async def _complete(self, arrivals: list[Arrival]) -> list[Arrival]:
        """Fill in the rows from the upstream, and see off those that it cannot give."""
        problem = None
        try:
            addresses = list(dict.fromkeys(arrival.row.address for arrival in arrivals))
            found = {row.address: row for row in await self._source.read(addresses)}
        except UpstreamError as error:
            found, problem = {}, str(error)
        for arrival in arrivals:
            if row := found.get(arrival.row.address):
                arrival.row = completed(arrival.row, row)
            elif arrival.stored and not problem:
                self._leave(arrival, arrival.stored)
            else:
                self._leave(arrival, None, problem=problem)
        return [arrival for arrival in arrivals if arrival.row.address in found]

    async def _clean(self, arrivals: list[Arrival]) -> None:
        ready: list[tuple[Arrival, Profile]] = []
        short: list[tuple[Arrival, Profile]] = []
        for arrival in arrivals:
            profile = to_profile(arrival.row)
            (short if any(map(self._expander.short_link, profile.urls)) else ready).append((arrival, profile))
        await self._store(ready)
        for arrival, profile in short:
            await self._expansions.acquire(urgent=arrival.job.scope.live)
            self._nursery.start_soon(self._expand, arrival, profile)

    async def _expand(self, arrival: Arrival, profile: Profile) -> None:
        stored_urls = [entry.url for entry in arrival.stored.entries] if arrival.stored else []
        profile = await self._expander.expanded(arrival.job.scope, profile, stored_urls)
        await self._store([(arrival, profile)])
        self._expansions.release()

    async def _store(self, cleaned: list[tuple[Arrival, Profile]]) -> None:
        if not cleaned:
            return
        tokens = await self._writer.store(
            [
                Incoming(profile, arrival.job.scope.budget, arrival.started_at, arrival.stored is not None)
                for arrival, profile in cleaned
            ]
        )
        for (arrival, _), (token, is_new) in zip(cleaned, tokens, strict=True):
            self._leave(arrival, token, fresh=is_new)
