"""Replaces a new token's short links with where they lead, if that can be learned in a few seconds."""

from collections.abc import Collection

import attrs
import trio

from actors import Reply
from socialrec.model import Answer, Profile, Status, Target
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.context import Context
from socialrec.pipeline.entry_pass import MAX_HOPS
from socialrec.pipeline.job import Scope
from socialrec.pipeline.reuse import Asker, cause_of
from socialrec.pipeline.url_lock import Question, UrlLock
from socialrec.platforms.links import classify


def short_link(catalog: Catalog, url: str) -> Target | None:
    link = classify(url)
    is_short = link.target and catalog.services[link.target.kind].route.expands
    return link.target if is_short and catalog.is_possible(link) else None


async def expanded(
    context: Context, lock: UrlLock, scope: Scope, profile: Profile, keep: Collection[str]
) -> Profile:
    """A link that is still being looked up at the deadline stays, and the pass takes over its look-up."""
    urls = list(profile.urls)

    async def expand(position: int) -> None:
        for _ in range(MAX_HOPS):
            target = short_link(context.catalog, urls[position])
            if target is None or urls[position] in keep:
                return
            cause = cause_of(profile.address, urls[position])
            asker = Asker(cause, context.clock(), budget=scope.budget, live=scope.live, patient=scope.patient)
            result = (await _ask(lock, target, asker)).result
            if result.status is not Status.OK or not result.redirect:
                return
            urls[position] = result.redirect

    with trio.move_on_after(context.settings.expand_seconds):
        async with trio.open_nursery() as nursery:
            for position in range(len(urls)):
                nursery.start_soon(expand, position)
    return attrs.evolve(profile, urls=tuple(dict.fromkeys(urls)))


async def _ask(lock: UrlLock, target: Target, asker: Asker) -> Answer:
    reply = Reply[Answer]()
    lock.ask(Question(target, asker, lambda _, answer: reply.give(answer)))
    return await reply.wait()
