"""One call to a provider: reserve, ask, keep the reply, read it, and book the charge."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime, timedelta

import attrs
import trio

from actors import Grant
from socialrec.errors import StoreError
from socialrec.model import Document, Observation, Reply, Result, Status, Target
from socialrec.model.observations import observation_id
from socialrec.model.replies import new_reply_id
from socialrec.net import BadJson, NetError
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.helpers.crew import have_made
from socialrec.pipeline.helpers.errands import Errand
from socialrec.platforms.calls import FreeCall, parse
from socialrec.platforms.contract import Doubt, NotStarted, Paused, Route
from socialrec.platforms.tape import Playback, Tape, TapeEnded
from socialrec.store import leases

log = logging.getLogger(__name__)

UNANSWERED = Result(Status.ERROR, "unanswered")


@attrs.frozen(kw_only=True)
class Heard:
    """What a call came to, before any of it is believed."""

    provider: str
    reply_id: str
    at: datetime
    results: Mapping[Target, Result]
    overheard: Mapping[Target, Result] = attrs.field(factory=dict)
    failure: Result | None = None
    """The call failed as a whole, and has no results."""
    is_silence: bool = False

    @property
    def good(self) -> Target | None:
        """A target that came out `ok`, which shows that the route was working."""
        return next((target for target, result in self.results.items() if result.status is Status.OK), None)

    def about(self, target: Target) -> Result:
        return self.failure or self.results.get(target, UNANSWERED)

    def observation(self, target: Target, result: Result) -> Observation:
        return Observation(target, result, self.at, observation_id(self.reply_id, target.id), self.provider)


async def read_again(route: Route, reply: Reply) -> Heard:
    """What today's parser makes of a stored reply, with no request. It has no results if that is nothing."""
    call = FreeCall(Playback(reply), reply.note)
    try:
        results = await route.fetch(call, reply.targets)
    except Paused, Doubt, NotStarted, NetError, TapeEnded:
        results = {}
    except Exception:
        log.exception("A bug in reading %s. Please report it.", ascii(reply.targets[0].id))
        results = {}
    return Heard(provider=reply.provider, reply_id=reply.id, at=reply.at, results=results, overheard=call.overheard)


def _seen_by(intent: Document | None, route: Route, now: datetime) -> datetime | None:
    """Work that is read back long after it was begun shows how things were then."""
    ended_at = intent["at"] + timedelta(seconds=route.seconds) if intent and "at" in intent else now
    return ended_at if ended_at < now else None


class Call:
    """What a route's `fetch` is given. Use it once: `reserve`, `fetch`, and `book` however that ended."""

    def __init__(
        self,
        context: Context,
        service: Service,
        permit: Callable[[], Awaitable[None]],
        intent: Document | None = None,
        *,
        is_probe: bool = False,
    ) -> None:
        """A probe journals nothing, since no look-up may adopt it."""
        self.intent = intent
        self.resumed: Document | None = intent["note"] if intent else None
        self.http = Tape(context.http, context.clock, self._keep_before_reading if service.route.price else None)
        self.quiet_for = 0.0
        self.shield = trio.CancelScope(shield=True) if service.leased and intent is None else None
        """A stop waits a little for a reply that costs money or quota, unless the journal can bring it back."""
        self._context = context
        self._service = service
        self._permit = permit
        self.is_probe = is_probe
        self._reply_id = new_reply_id(context.clock())
        self._note = self.resumed
        self._kept: Reply | None = None
        self._heard_at: datetime | None = None
        self._targets: Sequence[Target] = ()
        self._overheard: dict[Target, Result] = {}
        self._requests = 1
        self._book = intent["book"] if intent else ""
        self._grant: Grant | None = None
        self._billed_items: int | None = None
        self._charge: int | None = None
        self._seen_by = _seen_by(intent, service.route, context.clock())
        self._journalled = intent
        """Unlike `intent` it stays, until this call has claimed the right to book what that cost."""

    # What a route sees. `socialrec.platforms.contract.Call` describes it.

    @property
    def reserved(self) -> int:
        return self._grant.amount if self._grant else 0

    async def permit(self) -> None:
        await self._permit()
        self._requests += 1

    async def make_room(self) -> None:
        await self._context.keeper.wait_for_room()
        await self._context.room.take_piece(self)

    parse = staticmethod(parse)

    def charge(self, items: int, micro_usd: int | None = None) -> None:
        price = self._service.route.price
        self._billed_items = items
        self._charge = (price.of(items) if price else 0) if micro_usd is None else micro_usd

    def waive(self) -> None:
        self._billed_items = self._charge = 0

    def also(self, target: Target, result: Result) -> None:
        self._overheard[target] = result

    def withhold(self) -> None:
        self.http.clear()

    def slow_down(self, seconds: float) -> None:
        self.quiet_for = seconds

    async def journal(self, note: Document | None) -> None:
        if self.shield:
            self.shield.shield = False
        if note is not None:
            self._note = note
            self.http.clear()
        if note is None and self.intent:
            await leases.clear_intent(self._context.database, self.intent)
            self.intent = None
        elif note is not None and not self.is_probe:
            self._journalled = self.intent = (self.intent or self._new_intent()) | {"note": note}
            await leases.write_intent(self._context.database, self.intent)

    def _new_intent(self) -> Document:
        targets = [target.id for target in self._targets]
        return {
            "id": secrets.token_hex(8),
            "targets": targets,
            "book": self._book,
            "reserved": self.reserved,
            "at": self._context.clock(),
        }

    # What the pool sees.

    async def reserve(self, purse: Purse, items: int) -> int:
        """How many of the items may be asked about."""
        route, treasury = self._service.route, self._context.treasury
        if (price := route.price) is None or self.resumed:
            return items
        self._book = treasury.book_id(purse.budget)
        self._grant = await treasury.channel(self._book).reserve(
            self._service.provider.name,
            lambda count: price.of(count) + route.margin,
            items,
            share=treasury.share(purse),
        )
        return self._grant.items if self._grant else 0

    async def fetch(self, targets: Sequence[Target]) -> Heard:
        """Raises Paused or NotStarted."""
        self._targets = targets
        try:
            heard = await self._ask()
        except Paused, NotStarted:
            await self._claim_charge()
            raise
        finally:
            self._keep()
            if not self._service.leased:
                self._context.crew.count_call(is_room_full=self._context.room.is_full)
            self._context.room.leave(self)
        await self._claim_charge()
        return heard

    async def _ask(self) -> Heard:
        results: Mapping[Target, Result] = {}
        failure, is_silence = None, False
        try:
            results = await self._run_route()
        except NotStarted:
            if self.intent:  # It never began. One that was billed has had its journal cleared by the route.
                self.waive()
                await self.journal(None)
            raise
        except Doubt as doubt:
            failure = doubt.result
        except BadJson as error:
            failure = Result(Status.INVALID, error.reason, reply=error.reply)
        except NetError as error:
            if not error.sent and self._charge is None:
                self.waive()
            failure, is_silence = Result(Status.ERROR, error.reason), error.is_silence
        except Paused, StoreError:
            raise
        except Exception:
            log.exception("A bug in reading %s. Please report it.", ascii(self._targets[0].id))
            failure = Result(Status.INVALID, "internal_error")
        heard_at = exchanges[-1].at if (exchanges := self.http.exchanges) else self._heard_at
        return Heard(
            provider=self._service.provider.name,
            reply_id=self._reply_id,
            at=self._seen_by or (heard_at if heard_at and not is_silence else self._context.clock()),
            results=results,
            overheard=self._overheard,
            failure=failure,
            is_silence=is_silence,
        )

    async def _run_route(self) -> Mapping[Target, Result]:
        """In a helper, if there is one and the call could be made again for nothing."""
        service = self._service
        if not service.leased and (helper := self._context.crew.pick()):
            if done := await have_made(helper, Errand(self._reply_id, service.name, self._targets), self):
                self._overheard, self.quiet_for, self._heard_at = done.overheard, done.quiet_for, done.heard_at
                if isinstance(done.outcome, Exception):
                    raise done.outcome
                return done.outcome
            await self.permit()
        return await service.route.fetch(self, self._targets)

    async def _keep_before_reading(self) -> None:
        """What is paid for is safe before a parser runs on it. Behind a journal it is so already."""
        if self._note is None and not self._service.route.seconds:
            self._keep()
            await self._context.keeper.wait_stored()

    def _keep(self) -> None:
        exchanges = self.http.exchanges
        if exchanges and not (self._kept and self._kept.exchanges == exchanges):
            self._kept = self._service.reply(self._reply_id, self._targets, exchanges, self._note, self._seen_by)
            self._context.keeper.keep(self._kept)

    async def _claim_charge(self) -> None:
        """Journalled work stays counted in full until one call, this or a later one, learns what it cost."""
        intent, context = self._journalled, self._context
        if intent and self._charge is not None and await leases.claim_charge(context.database, intent["id"]):
            self._journalled = None
            if self.resumed:
                channel = context.treasury.channel(self._book)
                channel.refund(self._service.provider.name, intent["reserved"] - self._charge)

    def book(self) -> None:
        """An unknown outcome counts as spent."""
        context, price, items = self._context, self._service.route.price, len(self._targets)
        line = context.treasury.ledger.line(self._service.provider.name)
        if items and not self.resumed:
            line.requests += self._requests
            line.items += items
        if price is None or self._grant is None:
            return
        spent = 0 if not items else self.reserved if self._charge is None or self._journalled else self._charge
        if spent:
            line.billed_items += items if self._billed_items is None else self._billed_items
            line.saved_by_batching += max(0, items * price.of(1) - spent)
        context.treasury.channel(self._book).settle(self._grant, spent)
        context.treasury.spent_by_platform[self._service.platform] += spent
