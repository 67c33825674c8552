"""Gives scrapers to the pipeline."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs

from socialrec.model import Hold, Result, Target, to_usd
from socialrec.platforms.apify.api import Api, Ended, InputRefused
from socialrec.platforms.apify.runs import Starter, adopt, collect
from socialrec.platforms.apify.scraper import Scraper
from socialrec.platforms.contract import Call, Doubt, Paused, Provider, Route
from socialrec.platforms.replies import invalid, unreadable
from socialrec.settings import Settings

_RUN_SECONDS = 90  # Six Reddit posts took about this long. No figure is known for the other actors.
_WAIT_FOR_NEW_PRICES = 6 * 3600


def provider(settings: Settings, *routes: Route) -> Provider:
    has_token = bool(settings.apify_token)
    return Provider(
        name="apify",
        routes=routes,
        rate=20,  # Starts. Reading a run takes no permit, so that no pause keeps us from what was paid for.
        concurrency=4,  # Four runs of 4 GB fill the free plan.
        shared=False,
        missing_key=None if has_token else "apify_token",
        advice=None if has_token else "With an Apify token, TikTok, Instagram and Reddit links are recorded.",
    )


def route(settings: Settings, scraper: Scraper, **options: Any) -> Route:
    """`options` are further fields of the route."""
    actor = attrs.evolve(scraper.actor, id=settings.apify_actors.get(scraper.actor.id, scraper.actor.id))
    return Route(
        kind=scraper.kind,
        fetch=partial(_fetch, settings, attrs.evolve(scraper, actor=actor)),
        price=actor.price,
        margin=actor.margin,
        batch=actor.batch,
        linger=settings.apify_linger_seconds,
        live_linger=settings.apify_linger_seconds,
        seconds=_RUN_SECONDS,
        **options,
    )


async def _fetch(settings: Settings, scraper: Scraper, call: Call, targets: Sequence[Target]) -> dict[Target, Result]:
    api, actor = Api(call.http, settings.apify_token or ""), scraper.actor
    if call.resumed is not None:
        return await _read(scraper, call, await adopt(api, call, actor, call.resumed), targets)
    starter = Starter(api, call, actor)
    try:
        run_id, refused = await _start_without_refused(starter, scraper, targets)
    finally:
        if not starter.may_be_billed:
            call.waive()
    if run_id is None:
        return refused
    return refused | await _read(scraper, call, await collect(api, actor, run_id), targets)


async def _read(scraper: Scraper, call: Call, run: Ended, targets: Sequence[Target]) -> dict[Target, Result]:
    items, name = run.items, scraper.actor.id
    # Items that report a failure are billed like any other. A run that says nothing of its bill may have hidden ones.
    if items or run.micro_usd is not None or not run.succeeded:
        call.charge(max(len(items), run.billed_items), run.micro_usd)
    if not items and run.billed_items:
        raise Paused(Hold.OUTAGE, f"a run of {name} was billed for items that its dataset does not show yet")
    if not items and not run.succeeded:
        await call.journal(None)
        if run.status == "ABORTED" and run.micro_usd and run.micro_usd >= call.reserved - scraper.actor.margin:
            raise Paused(
                Hold.QUOTA,
                f"a run of {name} cost ${to_usd(run.micro_usd).normalize():f} and was stopped at its cost cap before "
                f"its first item; set prices.{scraper.kind} to what Apify charges you",
                _WAIT_FOR_NEW_PRICES,
            )
        raise Doubt(f"run_{run.status}".lower())
    return scraper.match(items, targets)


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
