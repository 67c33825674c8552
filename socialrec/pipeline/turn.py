"""One call to a provider: reserve, call, settle."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence

import trio

from actors import Grant
from socialrec.errors import StoreError
from socialrec.model import Document, Result, Status, Target
from socialrec.net import BadJson, Http, NetError
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.context import Context
from socialrec.pipeline.lookups import Purse
from socialrec.platforms.contract import Doubt, NotStarted, Paused
from socialrec.store.targets import clear_intent, write_intent

log = logging.getLogger(__name__)


class Turn:
    """The `Call` that a route's `fetch` is given."""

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
        self._is_probe = is_probe
        self.intent = intent
        self.overheard: list[tuple[Target, Result]] = []
        self.quiet_for = 0.0
        self.shield = trio.CancelScope(shield=True) if service.leased and intent is None else None
        """A stop waits a little for a reply that costs money or quota, unless the journal can bring it back."""
        self._context = context
        self._service = service
        self._permit = permit
        self._resumed = intent
        self._targets: Sequence[Target] = ()
        self._book = ""
        self._grant: Grant | None = None
        self._billed: int | None = None
        self._waived = False
        self._requests = 1

    @property
    def http(self) -> Http:
        return self._context.http

    @property
    def reserved(self) -> int:
        return self._grant.amount if self._grant else 0

    @property
    def resumed(self) -> Document | None:
        return self._resumed["note"] if self._resumed else None

    async def permit(self) -> None:
        await self._permit()
        self._requests += 1

    def charge(self, items: int) -> None:
        self._billed, self._waived = items, False

    def waive(self) -> None:
        self._waived = True

    def also(self, target: Target, result: Result) -> None:
        self.overheard.append((target, result))

    def slow_down(self, seconds: float) -> None:
        self.quiet_for = seconds

    async def journal(self, note: Document | None) -> None:
        if self.shield:
            self.shield.shield = False
        if note is None:
            await self._forget()
        elif not self._is_probe:
            self.intent = (self.intent or self._new_intent()) | {"note": note}
            await write_intent(self._context.database, self.intent)

    async def _forget(self) -> bool:
        """True means that it was we who cleared the intent."""
        cleared = self.intent is not None and await clear_intent(self._context.database, self.intent)
        self.intent = None
        return cleared

    def _new_intent(self) -> Document:
        targets = [target.id for target in self._targets]
        return {"id": secrets.token_hex(8), "targets": targets, "book": self._book, "reserved": self.reserved}

    async def reserve(self, purse: Purse, items: int) -> int:
        """How many of the items may be asked about."""
        price, treasury = self._service.route.price, self._context.treasury
        if price is None or self._resumed:
            return items
        self._book = treasury.book_id(purse.budget)
        channel = treasury.channel(self._book)
        self._grant = await channel.reserve(self._service.provider.name, price.of, items, share=treasury.share(purse))
        return self._grant.items if self._grant else 0

    async def fetch(self, targets: Sequence[Target]) -> Mapping[Target, Result]:
        """Raises Paused, Doubt or NotStarted."""
        self._targets = targets
        try:
            return await self._service.route.fetch(self, targets)
        except NotStarted:
            if (intent := self._resumed) and await self._forget():
                self._context.treasury.channel(intent["book"]).refund(self._service.provider.name, intent["reserved"])
            raise
        except BadJson as error:
            raise Doubt(error.reason, Status.INVALID, error.reply) from error
        except NetError as error:
            self._waived |= not error.sent and self._billed is None
            raise Doubt(error.reason) from error
        except (Paused, Doubt, StoreError):
            raise
        except Exception as error:
            log.exception("A bug in reading %s. Please report it.", ascii(targets[0].id))
            raise Doubt("internal_error", Status.INVALID) from error

    def settle(self) -> None:
        """Call it once, however the turn ended. An unknown outcome counts as spent."""
        context, price, items = self._context, self._service.route.price, len(self._targets)
        line = context.treasury.ledger.line(self._service.provider.name)
        if items and not self._resumed:
            line.requests += self._requests
            line.items += items
        if price is None or self._grant is None:
            return
        # While an intent may be stored, the money stays counted: whoever finds that nothing started refunds it.
        if (self._waived and self.intent is None) or not items:
            spent = 0
        else:
            billed = items if self._billed is None else self._billed
            spent = price.of(billed)
            line.billed_items += billed
            line.saved_by_batching += max(0, items * price.of(1) - spent)
        context.treasury.channel(self._book).settle(self._grant, spent)
        context.counters[self._service.platform].spent += spent
