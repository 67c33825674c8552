"""All upstreams as one: the parts of profiles, and lists of launches, each with the reply that it was read from."""

import json
import logging
import math
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from datetime import datetime
from functools import partial

import attrs
import trio

from actors import Breaker, Control, Verdict, plain_errors
from socialrec.errors import UpstreamError
from socialrec.model import Clock, Exchange, Reply, TokenRow, utc_now
from socialrec.model.profiles import CHAIN, HISTORY, METADATA, profile_target
from socialrec.model.replies import new_reply_id
from socialrec.net import Http
from socialrec.platforms.replies import dig
from socialrec.platforms.tape import Playback, Tape, TapeEnded
from socialrec.settings import Settings
from socialrec.sources import solanatracker
from socialrec.sources.chain import history
from socialrec.sources.chain.accounts import Accounts
from socialrec.sources.chain.launches import launches_in_frame, launches_in_transaction
from socialrec.sources.chain.node import Node
from socialrec.sources.contract import Rows, Source
from socialrec.sources.dexscreener import DexScreener
from socialrec.sources.documents import Documents, Missing
from socialrec.sources.jupiter import Jupiter
from socialrec.sources.listings import follow_launches, scan_range
from socialrec.sources.metadata import read_metadata
from socialrec.sources.profiles import batches
from socialrec.sources.reading import OWN, TRACKERS, Reading, Step
from socialrec.sources.solanatracker import SolanaTracker
from socialrec.sources.upstream import Claims, Paces

log = logging.getLogger(__name__)

PROVIDER = "upstreams"
BONK = "DezXAZ8z7PnrnRJjz3wXBoRgixCa6xjnB7YaB1pPB263"
"""Every upstream knows it."""

_LATEST, _RANGE, _TRANSACTIONS, _FRAMES = "latest_launches", "launches_in_range", "transactions", "log_frames"
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30
_LONGEST_PAUSE = 120
_STRAGGLER_SECONDS = 3
"""How long tokens that have all got their first links wait for the other upstreams."""

Client = Accounts | Jupiter | DexScreener | SolanaTracker


def client_of(part: str, http: Http, paces: Paces) -> Client:
    if part == solanatracker.NAME:
        return SolanaTracker(http, paces, paces.settings.solana_tracker_api_key or "")
    free: dict[str, Callable[[Http, Paces], Client]] = {each.name: each for each in (Accounts, Jupiter, DexScreener)}
    return free[part](http, paces)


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
        self.documents = Documents(http, settings, clock)
        self._http, self._to_node = http, http.to_own_server(settings.solana_rpc_url)
        self._settings = settings
        self._clock = clock
        self._paces = Paces(settings, claims)
        self._own = own
        self._metered = (solanatracker.NAME,) if settings.solana_tracker_api_key else ()
        parts = (CHAIN, *TRACKERS, *self._metered)
        self._controls = {
            part: Control(in_a_row=math.inf, first_wait=_FIRST_WAIT, longest_wait=_LONGEST_WAIT) for part in parts
        }
        self._failures = {
            part: Breaker[str](first_wait=_FIRST_WAIT / settings.speedup, longest_wait=_LONGEST_PAUSE) for part in parts
        }

    # Profiles.

    def reading(self, address: str, parts: Iterable[str] | None = None) -> Reading:
        """Of the whole profile, or of some parts. Those that these settings lack are left out."""
        if self._own:
            return Reading(address, [OWN] if parts is None else [part for part in parts if part == OWN])
        known = (*self._controls, METADATA, HISTORY)
        todo = [CHAIN, *TRACKERS] if parts is None else [part for part in parts if part in known]
        return Reading(address, todo, fallbacks=(*TRACKERS, *self._metered))

    async def advance(self, readings: Sequence[Reading]) -> list[Rows]:
        """Take the next step of up to 100 readings that are all at `Step.BATCH`, or of one at any other."""
        for reading in readings:
            reading.row = None
        match readings[0].step:
            case Step.BATCH:
                heard = await self._read_batch(readings)
            case Step.METADATA:
                heard = await self._read_metadata(readings[0])
            case _:
                heard = await self._read_history(readings[0])
        for reading in readings:
            reading.end_step()
        return heard

    async def _read_batch(self, readings: Sequence[Reading]) -> list[Rows]:
        parts = [part for part in (OWN, *self._controls) if any(part in each.todo for each in readings)]
        asked = {part: [each for each in readings if part in each.todo] for part in parts}
        answers = {part: _Answer(self._tape(part)) for part in parts}

        paces = self._paces.spare() if readings[0].is_spare else self._paces

        async def ask(part: str) -> None:
            await self._ask(part, list(dict.fromkeys(each.address for each in asked[part])), answers[part], paces)
            linked = {row.address for answer in answers.values() for row in answer.rows if row.links}
            if all(each.address in linked and not each.has_links for each in readings):
                nursery.cancel_scope.deadline = trio.current_time() + _STRAGGLER_SECONDS

        with plain_errors():
            async with trio.open_nursery() as nursery:
                for part in parts:
                    nursery.start_soon(ask, part)
        for part, answer in answers.items():
            rows = {row.address: row for row in answer.rows}
            for reading in asked[part]:
                if reading.address in answer.answered:
                    reading.hear(part, rows.get(reading.address))
                else:
                    reading.fail(part, answer.problem or f"{part} cannot be read: it is too slow")
        for part, answer in answers.items():
            # When another upstream gives a token links, this one's silence needs no control.
            in_doubt = [each for each in asked[part] if each.address in answer.silent and not each.has_links]
            if in_doubt and (problem := await self._confirm(part, answer.sent_at)):
                for reading in in_doubt:
                    reading.fail(part, problem)
        return [
            Rows(answer.rows, self._reply(answer.tape, part, [each.address for each in asked[part]]))
            for part, answer in answers.items()
        ]

    async def _ask(self, part: str, addresses: list[str], answer: _Answer, paces: Paces) -> None:
        if self._own:
            try:
                answer.rows, answer.answered = list(await self._own.read(addresses)), set(addresses)
            except UpstreamError as error:
                answer.problem = str(error)
            return
        client, failures = client_of(part, answer.tape, paces), self._failures[part]
        for batch in batches(addresses, client.batch):
            sent_at = trio.current_time()
            if failures.is_open:
                answer.problem = failures.reason
                return
            try:
                rows = await client.read(batch)
            except UpstreamError as error:
                if failures.reason is None:
                    log.warning("Pausing %s (outage): %s. What it would add stays owed.", part, error)
                answer.problem = str(error)
                failures.trip(answer.problem, began=sent_at)
                return
            failures.close(began=math.inf)
            answer.rows += rows
            answer.answered.update(batch)
            if rows:
                self._controls[part].hear_good(sent_at)
            else:
                answer.silent.update(batch)
                answer.sent_at = min(answer.sent_at, sent_at)

    async def _confirm(self, part: str, sent_at: float) -> str | None:
        """What is wrong, unless the upstream is shown to have been working."""
        control = self._controls[part]
        try:
            if control.is_down:
                if not control.breaker.is_open:
                    await control.probe(partial(self._probe, part))
            elif await control.confirm(sent_at, partial(self._probe, part)) is Verdict.BELIEVED:
                return None
        except UpstreamError as error:
            return str(error)
        return f"{part} cannot be read: it knows no token, not even one that it must"

    async def _probe(self, part: str) -> bool:
        is_up = bool(await self.client(part).read([BONK]))
        if not (is_up or self._controls[part].is_down):
            log.warning("Pausing %s (outage): it does not even know BONK. Its silence is not believed.", part)
        return is_up

    async def _read_metadata(self, reading: Reading) -> list[Rows]:
        try:
            row, exchanges = await self.documents.read(
                reading.address, reading.uri or "", urgent=reading.is_urgent, is_spare=reading.is_spare
            )
        except UpstreamError as error:
            reading.fail(METADATA, str(error), is_passing=not isinstance(error, Missing))
            return []
        reading.hear(METADATA, row)
        return [Rows([row], _reply(exchanges, METADATA, [reading.address]))]

    async def _read_history(self, reading: Reading) -> list[Rows]:
        tape = self._tape(CHAIN)
        try:
            row = await history.launch_of(self.node(), Node(tape, self._paces), reading.address)
        except UpstreamError as error:
            reading.fail(HISTORY, str(error))
            return []
        row = row and _as_history(row)
        reading.hear(HISTORY, row)
        return [Rows([row] if row else [], self._reply(tape, HISTORY))]

    # Launches.

    def latest(self) -> AsyncIterator[Rows]:
        """Jupiter's list, which has the launches of every launchpad."""

        async def recent() -> Rows:
            tape = self._tape(Jupiter.name)
            return Rows(await Jupiter(tape, self._paces).recent(), self._reply(tape, _LATEST))

        return follow_launches(recent, self._settings.speedup)

    def scan(self, start: datetime, end: datetime) -> AsyncIterator[Rows]:
        """Solana Tracker's pages of the tokens launched from `start` until before `end`, newest first.

        A page is asked for only when it is wanted. A row whose `links` are None still needs its profile read.
        UpstreamError means that the range was not read to its end.
        """
        tape = self._tape(solanatracker.NAME)
        tracker = SolanaTracker(tape, self._paces, self._settings.solana_tracker_api_key or "")
        return scan_range(tracker, partial(self._reply, tape, _RANGE), start, end)

    async def transactions(
        self, signatures: Sequence[str], *, urgent: bool
    ) -> tuple[dict[str, list[TokenRow]], Reply | None]:
        """The launches in each. One that the node does not have is left out."""
        tape = self._tape(CHAIN)
        found = await history.fetch_launches(Node(tape, self._paces, urgent=urgent), signatures)
        return found, self._reply(tape, _TRANSACTIONS)

    def reply_of_frames(self, frames: Sequence[tuple[bytes, datetime]]) -> Reply | None:
        url, headers = self._settings.shown_rpc_url, b"Content-Type: application/json"
        return _reply([Exchange("GET", url, 200, headers, frame, at) for frame, at in frames], _FRAMES)

    # The clients, and their replies.

    def node(self, *, urgent: bool = False) -> Node:
        """Its replies are not stored."""
        return Node(self._to_node, self._paces, urgent=urgent)

    def client(self, part: str) -> Client:
        return client_of(part, self._tape(part), self._paces)

    def _tape(self, part: str) -> Tape:
        if part == CHAIN:
            return Tape(self._to_node, self._clock, shown_url=self._settings.shown_rpc_url)
        return Tape(self._http, self._clock)

    def _reply(self, tape: Tape, kind: str, addresses: Iterable[str] = ()) -> Reply | None:
        """What the tape has heard since the last time."""
        exchanges = tape.exchanges
        tape.clear()
        return _reply(exchanges, kind, addresses)


@attrs.define
class _Answer:
    """What one upstream has said of a batch so far."""

    tape: Tape
    rows: list[TokenRow] = attrs.field(factory=list)
    answered: set[str] = attrs.field(factory=set)
    silent: set[str] = attrs.field(factory=set)
    """Those whose request brought no row at all."""
    sent_at: float = math.inf
    """The first such request."""
    problem: str | None = None


def _as_history(launch: TokenRow) -> TokenRow:
    """Its `uri` may have changed since, and the accounts have given today's."""
    return attrs.evolve(launch, uri=None)


def _reply(exchanges: Sequence[Exchange], kind: str, addresses: Iterable[str] = ()) -> Reply | None:
    if not exchanges:
        return None
    targets = tuple(map(profile_target, dict.fromkeys(addresses)))
    return Reply(
        id=new_reply_id(exchanges[0].at), provider=PROVIDER, kind=kind, targets=targets, exchanges=tuple(exchanges)
    )


async def read_again(reply: Reply) -> list[TokenRow]:
    """What today's parsers make of an upstream's stored reply, with no request."""
    paces, playback = Paces(Settings(gateway="http://stored", rate_scale=math.inf, pause_seconds=0)), Playback(reply)
    addresses, rows = [target.key for target in reply.targets], list[TokenRow]()
    try:
        if reply.kind == METADATA:
            return list(filter(None, [read_metadata(addresses[0], reply.exchanges[-1].body)]))
        if reply.kind in (_FRAMES, _TRANSACTIONS, HISTORY):
            for body in (json.loads(each.body) for each in reply.exchanges if each.status == 200):
                rows += launches_in_frame(body) or launches_in_transaction(dig(body, "result"))
        elif reply.kind == _LATEST:
            rows = await Jupiter(playback, paces).recent()
        elif reply.kind == _RANGE:
            rows = (await SolanaTracker(playback, paces, "").search(reply.at, reply.at, {})).rows
        else:
            client = client_of(reply.kind, playback, paces)
            for batch in batches(addresses, client.batch):
                rows += await client.read(batch)
    except UpstreamError, TapeEnded, ValueError:
        pass
    return [_as_history(row) for row in rows] if reply.kind == HISTORY else rows
