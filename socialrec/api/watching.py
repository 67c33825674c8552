"""Records launches as they happen: pump.fun's from the chain, and other launchpads' from Jupiter's list.

The websocket makes it quick, and the chain's history makes it whole. The history is gone through from a place that is
kept in the database, and any transaction that the socket did not bring is fetched. So a dropped connection, a lost
frame and a restart are all one case.
"""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import trio

from actors import Mailbox, plain_errors
from socialrec.api.ranges import TRANSACTIONS_AT_ONCE
from socialrec.errors import UpstreamError
from socialrec.model import TokenRow
from socialrec.pipeline.engine import Engine
from socialrec.pipeline.jobs import Job
from socialrec.platforms.replies import dig, string_at
from socialrec.platforms.rows import count
from socialrec.sources import Rows
from socialrec.sources.chain.history import pages_since
from socialrec.sources.chain.keys import PUMP_AUTHORITY
from socialrec.sources.chain.launches import launches_in_frame
from socialrec.sources.chain.node import Signed
from socialrec.sources.chain.stream import listen
from socialrec.sources.profiles import batches
from socialrec.store.jobs import read_progress, write_progress
from socialrec.store.signatures import mints_by_signature, note_signatures

log = logging.getLogger(__name__)

_PLACE = "watch"
_FRAMES_AT_ONCE = 20
_CHECK_SECONDS, _POLL_SECONDS, _LEAST_SECONDS = 30, 2, 0.5
"""Between looks at the history: while the socket works, while it does not, and however fast time is run."""
_FIRST_WAIT, _LONGEST_WAIT = 0.1, 30
_FIRST_PLACE_SECONDS = 3
_LONGEST_GAP = 24 * 3600
_STILL_LIVE = 120
_TRIES = 10
_QUIET_SECONDS = 3600


class _Frame(NamedTuple):
    signed: Signed
    rows: list[TokenRow]
    sent: bytes
    at: datetime


class Watch:
    """`live` takes what has just launched, and `behind` what a gap had hidden."""

    def __init__(self, engine: Engine, live: Job, behind: Job) -> None:
        self._engine, self._context, self._upstreams = engine, engine.context, engine.upstreams
        self._live, self._behind = live, behind
        self._frames = Mailbox[_Frame]()
        self._cut_short = Mailbox[Signed]()
        self._in_hand: set[str] = set()
        self._place: Signed | None = None
        self._is_subscribed = False
        self._check_now = trio.Event()
        self._misses = Counter[str]()

    async def run(self) -> None:
        """Until cancelled."""
        await self._find_place()
        with plain_errors():
            async with trio.open_nursery() as nursery:
                for task in (self._listen, self._store_frames, self._fetch_cut_short, self._check_history):
                    nursery.start_soon(task)
                quiet_until = -math.inf
                async for launches in self._upstreams.latest():
                    if launches.gap and quiet_until <= trio.current_time():
                        quiet_until = trio.current_time() + _QUIET_SECONDS
                        log.info("Jupiter's list has a gap, so launches that are not pump.fun's may have been missed.")
                    await self._engine.accept(self._live, launches)

    # The socket.

    async def _listen(self) -> None:
        wait = _FIRST_WAIT
        while True:
            began = trio.current_time()
            try:
                await listen(self._context.settings, self._on_subscribed, self._on_frame)
            except UpstreamError as error:
                if self._is_subscribed and trio.current_time() - began > 1:
                    wait = _FIRST_WAIT
                elif wait == 8 * _FIRST_WAIT:
                    log.warning(
                        "The chain's websocket is away (%s). Launches are read from its history meanwhile.", error
                    )
                    self._check_now.set()
            self._is_subscribed = False
            await trio.sleep(wait)
            wait = min(2 * wait, _LONGEST_WAIT)

    def _on_subscribed(self) -> None:
        self._is_subscribed = True
        self._check_now.set()

    def _on_frame(self, sent: bytes, frame: object) -> None:
        result = dig(frame, "params", "result")
        signed = Signed(string_at(result, "value", "signature"), count(dig(result, "context", "slot")) or 0)
        if not signed.signature.isalnum() or dig(result, "value", "err") is not None:
            return
        self._in_hand.add(signed.signature)
        if (rows := launches_in_frame(frame)) is None:
            self._cut_short.post(signed)
        else:
            self._frames.post(_Frame(signed, rows, sent, self._context.clock()))

    async def _store_frames(self) -> None:
        while True:
            frames = await self._frames.take(_FRAMES_AT_ONCE)
            reply = self._upstreams.reply_of_frames([(each.sent, each.at) for each in frames if each.rows])
            await self._engine.accept(self._live, Rows([row for each in frames for row in each.rows], reply))
            launches = {each.signed.signature: each.rows for each in frames}
            await note_signatures(self._context.database, launches, self._context.clock())
            self._in_hand -= launches.keys()
            if self._place is None and frames:
                await self._move_to(frames[0].signed)

    async def _fetch_cut_short(self) -> None:
        while True:
            cut = await self._cut_short.take(TRANSACTIONS_AT_ONCE)
            try:
                if not await self._fetch(cut, self._live) >= {each.signature for each in cut}:
                    self._check_now.set()
            except UpstreamError:
                pass  # The history brings them.
            self._in_hand -= {each.signature for each in cut}

    # The history.

    async def _find_place(self) -> None:
        """The first watch on a database begins at the newest launch."""
        if stored := await read_progress(self._context.database, _PLACE):
            self._place = Signed(**stored)
            return
        with trio.move_on_after(_FIRST_PLACE_SECONDS):
            try:
                for newest in await self._upstreams.node(urgent=True).signatures(PUMP_AUTHORITY, limit=1):
                    await self._move_to(newest)
            except UpstreamError:
                pass  # The first frame will do.

    async def _move_to(self, place: Signed) -> None:
        self._place = place
        await write_progress(self._context.database, _PLACE, place._asdict())

    async def _check_history(self) -> None:
        is_failing = False
        while True:
            is_whole = False
            try:
                is_whole, is_failing = await self._catch_up(), False
            except UpstreamError as error:
                if not is_failing:
                    log.warning("Gaps between launches cannot be filled for now, and are kept: %s", error)
                is_failing = True
            seconds = _CHECK_SECONDS if self._is_subscribed and is_whole else _POLL_SECONDS
            await trio.sleep(_LEAST_SECONDS)
            with trio.move_on_after(seconds / self._context.settings.speedup):
                await self._check_now.wait()
            self._check_now = trio.Event()

    async def _catch_up(self) -> bool:
        """Whether the place has reached the newest transaction. It never passes one whose launches are not stored."""
        if self._place is None:
            await self._find_place()
            return False
        is_whole, last = True, self._place
        since, oldest = last.seconds or math.inf, self._context.clock().timestamp() - _LONGEST_GAP
        async for page in pages_since(self._upstreams.node(urgent=True), last, _LONGEST_GAP):
            if since < oldest:
                log.warning(
                    "Only the last day of the gap is filled. For the rest: socialrec backfill --from %d --to %d",
                    since,
                    oldest + 1,
                )
                since = oldest
            for chunk in batches(page, 20 * TRANSACTIONS_AT_ONCE):
                done = await self._fill(chunk)
                for each in chunk:
                    is_whole &= each.failed or each.signature in done or self._is_given_up(each.signature)
                    last = each if is_whole else last
                if last is not self._place:
                    await self._move_to(last)
        return is_whole

    async def _fill(self, listed: Sequence[Signed]) -> set[str]:
        """Gives the signatures whose launches are stored now."""
        in_hand = set(self._in_hand)
        done = set(await mints_by_signature(self._context.database, [each.signature for each in listed]))
        lacking = [each for each in listed if not (each.failed or each.signature in done or each.signature in in_hand)]
        for chunk in batches(lacking, TRANSACTIONS_AT_ONCE):
            is_live = self._context.clock().timestamp() - (chunk[-1].seconds or 0) < _STILL_LIVE
            done |= await self._fetch(chunk, self._live if is_live else self._behind)
            self._misses.update(each.signature for each in chunk if each.signature not in done)
        return done

    async def _fetch(self, listed: Sequence[Signed], job: Job) -> set[str]:
        found, reply = await self._upstreams.transactions([each.signature for each in listed], urgent=job is self._live)
        await self._engine.accept(job, Rows([row for rows in found.values() for row in rows], reply))
        await note_signatures(self._context.database, found, self._context.clock())
        for signature in found:
            self._misses.pop(signature, None)
        return set(found)

    def _is_given_up(self, signature: str) -> bool:
        if self._misses[signature] < _TRIES:
            return False
        del self._misses[signature]
        log.warning("The node lists transaction %s but does not give it. A launch may be missing.", signature)
        return True
