"""Gives scrapers to the pipeline."""

from collections.abc import Mapping, Sequence
from functools import partial

import attrs

from socialrec.model import Result, Target
from socialrec.platforms.apify.api import Api, InputRefused, RunFailed
from socialrec.platforms.apify.runs import Starter, adopt, collect
from socialrec.platforms.apify.scraper import Scraper
from socialrec.platforms.contract import Call, Doubt, Provider, Reuse, Route
from socialrec.platforms.replies import invalid, unreadable
from socialrec.settings import Settings

_RUN_SECONDS = 90  # Six Reddit posts took about this long. No figure is known for the other actors.


def provider(settings: Settings, *routes: Route, probe: Target) -> Provider:
    """The probe is a paid run. The client tells most of Apify's trouble by itself, so it is seldom needed."""
    has_token = bool(settings.apify_token)
    return Provider(
        name="apify",
        routes=routes,
        rate=20,  # Starts. Reading a run takes no permit, so that no pause keeps us from what was paid for.
        concurrency=4,  # Four runs of 4 GB fill the free plan.
        shared=False,
        probe=probe,
        missing_key=None if has_token else "apify_token",
        advice=None if has_token else "With an Apify token, TikTok, Instagram and Reddit links are recorded.",
    )


def route(
    settings: Settings,
    scraper: Scraper,
    reuse: Reuse = Reuse.STABLE,
    leads_to: Mapping[str, tuple[float, int]] | None = None,
) -> Route:
    actor = attrs.evolve(scraper.actor, id=settings.apify_actors.get(scraper.actor.id, scraper.actor.id))
    return Route(
        kind=scraper.kind,
        fetch=partial(_fetch, settings, attrs.evolve(scraper, actor=actor)),
        reuse=reuse,
        price=actor.price,
        batch=actor.batch,
        linger=settings.apify_linger_seconds,
        live_linger=settings.apify_linger_seconds,
        seconds=_RUN_SECONDS,
        leads_to=leads_to or {},
    )


async def _fetch(settings: Settings, scraper: Scraper, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    try:
        return await _run(Api(call.http, settings.apify_token or ""), scraper, call, targets)
    except RunFailed as failure:
        call.charge(0)
        await call.journal(None)
        raise Doubt(f"run_{failure}".lower()) from failure


async def _run(api: Api, scraper: Scraper, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    if call.resumed is not None:
        return scraper.match(await adopt(api, call, call.resumed), targets)
    starter = Starter(api, call, scraper.actor)
    try:
        run_id, refused = await _start_without_refused(starter, scraper, targets)
    finally:
        if not starter.may_be_billed:
            call.waive()
    if run_id is None:
        return refused
    items = await collect(api, run_id)
    call.charge(len(items))  # Items that report a failure are billed like any other.
    return refused | scraper.match(items, targets)


async def _start_without_refused(
    starter: Starter, scraper: Scraper, targets: Sequence[Target]
) -> tuple[str | None, dict[Target, Result]]:
    """One URL that breaks the actor's schema gets the whole input refused, at no cost."""
    refused: dict[Target, Result] = {}
    while rest := [target for target in targets if target not in refused]:
        try:
            return await starter.start(scraper.input(rest)), refused
        except InputRefused as refusal:
            culprits = [target for position, target in enumerate(rest) if position in refusal.positions]
            if not culprits:
                raise unreadable("input_refused", refusal.body) from refusal
            refused |= dict.fromkeys(culprits, invalid("input_refused", refusal.body))
    return None, refused
