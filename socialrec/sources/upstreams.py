"""All upstreams as one: profiles by address, and lists of launches, each with the reply that it was read from."""

import logging
import math
from collections.abc import AsyncIterator, Collection, Sequence
from datetime import datetime
from functools import partial

import attrs
import trio

from actors import Control, Verdict
from socialrec.errors import UpstreamError, UsageError
from socialrec.model import Clock, Reply, TokenRow, utc_now
from socialrec.model.profiles import PROFILE, profile_target
from socialrec.model.replies import new_reply_id
from socialrec.net import Http
from socialrec.platforms.tape import Playback, Tape, TapeEnded
from socialrec.settings import Settings
from socialrec.sources.checks import BONK
from socialrec.sources.contract import Rows, Source
from socialrec.sources.dexscreener import DexScreener
from socialrec.sources.jupiter import Jupiter
from socialrec.sources.listings import follow_launches, scan_range
from socialrec.sources.profiles import batches, merge_into
from socialrec.sources.solanatracker import KEY_NAME, SolanaTracker
from socialrec.sources.upstream import Claims, Paces

log = logging.getLogger(__name__)

PROVIDER = "upstreams"
_LATEST, _RANGE = "latest_launches", "launches_in_range"
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30

_Client = Jupiter | DexScreener | SolanaTracker


class Upstreams:
    """Any number of tasks can share one. Without `claims` it keeps the rate limits alone, so make only one."""

    def __init__(
        self,
        http: Http,
        settings: Settings,
        clock: Clock = utc_now,
        claims: Claims | None = None,
        own: Source | None = None,
    ) -> None:
        """`own` is a user's source of profiles, which then replaces ours."""
        self._http = http
        self._settings = settings
        self._clock = clock
        self._paces = Paces(settings, claims)
        self._own = own
        self._controls = {
            client.name: Control(in_a_row=math.inf, first_wait=_FIRST_WAIT, longest_wait=_LONGEST_WAIT)
            for client in self._clients(http)
        }

    def _clients(self, http: Http) -> list[_Client]:
        """Each free one knows links that the other lacks. The metered one is asked only about tokens with none."""
        key = self._settings.solana_tracker_api_key
        free: list[_Client] = [Jupiter(http, self._paces), DexScreener(http, self._paces)]
        return [*free, SolanaTracker(http, self._paces, key)] if key else free

    async def read(self, addresses: Sequence[str], linked: Collection[str] = ()) -> Rows:
        """The profiles of up to 100 tokens. One that is left out is unknown to all, unless there is a `problem`.

        Those in `linked` are stored with links, so silence about them would be taken for nothing.
        """
        tape = Tape(self._http, self._clock)
        try:
            if self._own:
                return Rows(list(await self._own.read(addresses)))
            known, silences = await self._ask_all(tape, addresses)
        except UpstreamError as error:
            return Rows([], self._reply(tape, PROFILE, addresses), str(error))
        problem = None
        for name, sent_at, silent_on in silences:
            # When another upstream gives a token links, this one's silence needs no control.
            in_doubt = [each for each in silent_on if not (each in linked or (each in known and known[each].links))]
            if in_doubt and (trouble := await self._confirm(name, sent_at)):
                problem = trouble
                for address in in_doubt:
                    known.pop(address, None)
        rows = [known[address] for address in dict.fromkeys(addresses) if address in known]
        return Rows(rows, self._reply(tape, PROFILE, addresses), problem)

    async def _ask_all(
        self, http: Http, addresses: Sequence[str]
    ) -> tuple[dict[str, TokenRow], list[tuple[str, float, Sequence[str]]]]:
        """Also gives each request that brought no row at all: its upstream, when it was sent, and its addresses."""
        known: dict[str, TokenRow] = {}
        silences = []
        for client in self._clients(http):
            wanted = [
                address
                for address in dict.fromkeys(addresses)
                if not (isinstance(client, SolanaTracker) and address in known and known[address].links)
            ]
            for batch in batches(wanted, client.batch):
                sent_at = trio.current_time()
                if rows := await client.read(batch):
                    self._controls[client.name].hear_good(sent_at)
                    merge_into(known, rows)
                else:
                    silences.append((client.name, sent_at, batch))
        return known, silences

    async def _confirm(self, name: str, sent_at: float) -> str | None:
        """What is wrong, unless the upstream is shown to have been working."""
        control = self._controls[name]
        was_down = control.is_down
        try:
            if was_down:
                if not control.breaker.is_open:
                    await control.probe(partial(self._probe, name))
            elif await control.confirm(sent_at, partial(self._probe, name)) is Verdict.BELIEVED:
                return None
        except UpstreamError as error:
            return str(error)
        return f"{name} cannot be read: it knows no token, not even one that it must"

    async def _probe(self, name: str) -> bool:
        [client] = [client for client in self._clients(self._http) if client.name == name]
        is_up = bool(await client.read([BONK]))
        if not (is_up or self._controls[name].is_down):
            log.warning("Pausing %s (outage): it does not even know BONK. Its silence is not believed.", name)
        return is_up

    def launches(self) -> AsyncIterator[Rows]:
        async def recent() -> Rows:
            tape = Tape(self._http, self._clock)
            return Rows(await Jupiter(tape, self._paces).recent(), self._reply(tape, _LATEST))

        return follow_launches(recent, self._settings.speedup)

    def scan(self, start: datetime, end: datetime) -> AsyncIterator[Rows]:
        """Pages of the tokens launched from `start` until before `end`, newest first.

        A page is asked for only when it is wanted. A row whose `links` are None still needs its profile read.
        UsageError is raised at once; UpstreamError means that the range was not read to its end.
        """
        if not (key := self._settings.solana_tracker_api_key):
            raise UsageError(f"only Solana Tracker can list a time range; set {KEY_NAME}")
        if start.tzinfo is None or end.tzinfo is None:
            raise UsageError("the times of a range need a time zone")
        if start >= end:
            raise UsageError(f"the range is empty: {start.isoformat()} is not before {end.isoformat()}")
        tape = Tape(self._http, self._clock)
        return scan_range(SolanaTracker(tape, self._paces, key), partial(self._reply, tape, _RANGE), start, end)

    def _reply(self, tape: Tape, kind: str, addresses: Sequence[str] = ()) -> Reply | None:
        """What the tape has heard since the last time."""
        exchanges, targets = tape.exchanges, tuple(map(profile_target, addresses))
        tape.clear()
        if not exchanges:
            return None
        return Reply(
            id=new_reply_id(exchanges[0].at), provider=PROVIDER, kind=kind, targets=targets, exchanges=exchanges
        )

    @classmethod
    async def read_again(cls, reply: Reply) -> list[TokenRow]:
        """What today's parsers make of one of its stored replies, with no request."""
        was_metered = any(each.url.startswith(SolanaTracker.base) for each in reply.exchanges)
        settings = Settings(gateway="http://stored", rate_scale=math.inf, pause_seconds=0)
        playback = Playback(reply)
        upstreams = cls(playback, attrs.evolve(settings, solana_tracker_api_key="stored" if was_metered else None))
        try:
            if reply.kind == _LATEST:
                return await Jupiter(playback, upstreams._paces).recent()
            if reply.kind == _RANGE:
                return (await SolanaTracker(playback, upstreams._paces, "").search(reply.at, reply.at, {})).rows
            return list((await upstreams._ask_all(playback, [target.key for target in reply.targets]))[0].values())
        except UpstreamError, TapeEnded:
            return []
