"""Delivers what one rule owes its webhook. What is owed is in the store, so a dead webhook takes no memory."""

import logging
import math
from datetime import timedelta

import trio

from actors import Breaker, Mailbox, Pool
from socialrec.alerts.webhooks import OTHER, POST_SECONDS, Webhook
from socialrec.pipeline.context import Context
from socialrec.store.notices import Notice, claim_notice, end_attempt

log = logging.getLogger(__name__)

_AT_ONCE = 16
_LEASE = timedelta(seconds=POST_SECONDS + 5)
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60
_LONGEST_WAIT_OF_ONE = 3600


class Sender:
    def __init__(self, context: Context, rule: str, webhook: Webhook) -> None:
        self._context, self._rule, self._webhook = context, rule, webhook
        self._places = Pool(_AT_ONCE if webhook.service == OTHER else 1)
        self._breaker = Breaker[str](first_wait=_FIRST_WAIT, longest_wait=_LONGEST_WAIT)
        self._news = Mailbox[None]()
        self._is_ending = False

    def wake(self) -> None:
        """Something may be due."""
        if not self._news:
            self._news.post(None)

    def end(self) -> None:
        """`run` returns once nothing is due, or the webhook fails."""
        self._is_ending = True
        self.wake()

    async def run(self) -> None:
        has_turn = False
        async with trio.open_nursery() as nursery:
            while not (self._is_ending and self._breaker.is_open):
                if self._breaker.is_open:
                    await self._news.take(timeout=max(0, self._breaker.until - trio.current_time()))
                    continue
                await self._places.acquire()
                if not has_turn:
                    await self._webhook.wait_for_turn()
                is_last_look = self._is_ending
                notice = await claim_notice(self._context.database, self._rule, self._context.clock(), _LEASE)
                if has_turn := notice is None:
                    self._places.release()
                    if is_last_look:
                        return
                    await self._news.take()
                elif notice and self._breaker.reason:  # One at a time, until it is seen to be back.
                    await self._send(notice)
                elif notice:
                    nursery.start_soon(self._send, notice)

    async def _send(self, notice: Notice) -> None:
        began, again_at = trio.current_time(), self._context.clock()
        try:
            if failure := await self._webhook.post(notice.body["text"], notice.body):
                if self._breaker.reason is None:
                    log.warning("Rule %r: %s. What it is owed is kept and sent again.", self._rule, failure.reason)
                self._breaker.trip(failure.reason, began=began)
                if not failure.is_passing:  # It may be this message that is refused, so the others go first.
                    again_at += timedelta(seconds=min(2 ** min(notice.attempts, 20), _LONGEST_WAIT_OF_ONE))
            else:
                self._breaker.close(began=math.inf)
        except trio.Cancelled:
            with trio.move_on_after(1, shield=True):
                await end_attempt(self._context.database, notice.id, again_at)
            raise
        await end_attempt(self._context.database, notice.id, again_at if failure else None)
        self._places.release()
