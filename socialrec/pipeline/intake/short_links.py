"""Replaces a token's short links with where they lead, if that can be learned in a few seconds."""

from collections.abc import Collection
from datetime import datetime

import attrs
import trio

from actors import Mailbox, Promise
from socialrec.model import Observation, Profile, Status, Target
from socialrec.model.observations import cause_of
from socialrec.pipeline.context import Context
from socialrec.pipeline.jobs import Job
from socialrec.pipeline.targets.lock import Answer, Question, UrlLock
from socialrec.pipeline.targets.reuse import Asker
from socialrec.platforms.links import classify
from socialrec.platforms.walking import MAX_HOPS

_MOST_UNANSWERED = 2000


class Expander:
    """Owns the questions that it has put to the URL-lock actor, and hands each `Answer` to the task that waits."""

    def __init__(self, context: Context, lock: UrlLock) -> None:
        self._context = context
        self._lock = lock
        self._answers = Mailbox[Answer]()
        self._unanswered: dict[Asker, Promise[Observation]] = {}

    async def run(self) -> None:
        while True:
            for answer in await self._answers.take():
                self._unanswered.pop(answer.asker).give(answer.observation)

    def short_link(self, url: str) -> Target | None:
        link, catalog = classify(url), self._context.catalog
        is_short = link.target and catalog.services[link.target.kind].route.expands
        return link.target if is_short and catalog.is_possible(link) else None

    async def expanded(
        self, job: Job, profile: Profile, known: Collection[str]
    ) -> tuple[Profile, tuple[tuple[str, ...], ...]]:
        """Also gives each link that was replaced, with the observations that told. Those in `known` are left alone.

        A link that is still being looked up at the deadline stays, and the pass takes over its look-up.
        """
        urls, now = list(profile.urls), self._context.clock()
        told: list[list[str]] = [[] for _ in urls]

        async def expand(position: int) -> None:
            while (
                len(told[position]) < MAX_HOPS
                and (url := urls[position]) not in known
                and (target := self.short_link(url))
            ):
                # Look-ups outlast the deadline, so a flood of short links is left to the passes and their windows.
                if len(self._unanswered) >= _MOST_UNANSWERED and not job.pace.is_urgent:
                    return
                observation = await self._ask(job, target, cause_of(profile.address, url), now)
                if not (observation.id and observation.result.status is Status.OK and observation.result.redirect):
                    return
                urls[position] = observation.result.redirect
                told[position].append(observation.id)

        with trio.move_on_after(self._context.settings.expand_seconds):
            async with trio.open_nursery() as nursery:
                for position in range(len(urls)):
                    nursery.start_soon(expand, position)
        replaced = tuple([(url, *ids) for url, ids in zip(profile.urls, told, strict=True) if ids])
        return attrs.evolve(profile, urls=tuple(dict.fromkeys(urls))), replaced

    async def _ask(self, job: Job, target: Target, cause: str, now: datetime) -> Observation:
        asker = Asker(cause, now, budget=job.budget, pace=job.pace)
        promise = self._unanswered[asker] = Promise[Observation]()
        self._lock.ask(Question(target, asker, self._answers))
        return await promise.wait()
