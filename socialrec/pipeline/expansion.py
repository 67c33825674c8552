"""Replaces a new token's short links with where they lead, if that can be learned in a few seconds."""

from collections.abc import Collection

import attrs
import trio

from actors import Reply
from socialrec.model import Answer, Profile, Status, Target
from socialrec.pipeline.context import Context
from socialrec.pipeline.job import Scope
from socialrec.pipeline.reuse import Asker, cause_of
from socialrec.pipeline.url_lock import Question, UrlLock
from socialrec.platforms.gather import MAX_HOPS
from socialrec.platforms.links import classify

_MOST_UNANSWERED = 2000


class Expander:
    def __init__(self, context: Context, lock: UrlLock) -> None:
        self._context = context
        self._lock = lock
        self._unanswered = 0

    def short_link(self, url: str) -> Target | None:
        link, catalog = classify(url), self._context.catalog
        is_short = link.target and catalog.services[link.target.kind].route.expands
        return link.target if is_short and catalog.is_possible(link) else None

    async def expanded(self, scope: Scope, profile: Profile, keep: Collection[str]) -> Profile:
        """A link that is still being looked up at the deadline stays, and the pass takes over its look-up."""
        urls = list(profile.urls)

        async def expand(position: int) -> None:
            for _ in range(MAX_HOPS):
                target = self.short_link(urls[position])
                # Look-ups outlast the deadline, so a flood of short links is left to the passes and their windows.
                if (
                    target is None
                    or urls[position] in keep
                    or (self._unanswered >= _MOST_UNANSWERED and not scope.live)
                ):
                    return
                cause, now = cause_of(profile.address, urls[position]), self._context.clock()
                asker = Asker(cause, now, budget=scope.budget, live=scope.live, patient=scope.patient)
                result = (await self._ask(target, asker)).result
                if result.status is not Status.OK or not result.redirect:
                    return
                urls[position] = result.redirect

        with trio.move_on_after(self._context.settings.expand_seconds):
            async with trio.open_nursery() as nursery:
                for position in range(len(urls)):
                    nursery.start_soon(expand, position)
        return attrs.evolve(profile, urls=tuple(dict.fromkeys(urls)))

    async def _ask(self, target: Target, asker: Asker) -> Answer:
        reply = Reply[Answer]()

        def deliver(_: Target, answer: Answer) -> None:
            self._unanswered -= 1
            reply.give(answer)

        self._unanswered += 1
        self._lock.ask(Question(target, asker, deliver))
        return await reply.wait()
