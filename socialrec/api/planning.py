"""`plan`: what a run would cost, with no paid call and no write."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial

import attrs
import trio

from actors import together
from socialrec.api.feeding import Feeder, Tokens
from socialrec.config import load_settings
from socialrec.errors import UpstreamError
from socialrec.model import Clock, Entry, Token, TokenRow, utc_now
from socialrec.pipeline.budget import caps_of
from socialrec.pipeline.catalog import Catalog, http_for
from socialrec.pipeline.intake.profiles import completed, urls_of
from socialrec.pipeline.intake.readers import ADDRESSES_A_READ
from socialrec.pipeline.jobs import Job, Way
from socialrec.pipeline.spool import SpooledSet
from socialrec.pipeline.writer.profiles import known_urls
from socialrec.planner import Plan, Planner, Room
from socialrec.platforms import all_keys
from socialrec.settings import Policy, Settings
from socialrec.sources import Source, Upstreams
from socialrec.sources.chain import history
from socialrec.sources.chain.history import RangePlan
from socialrec.sources.profiles import batches, merge_into
from socialrec.sources.reading import Reading, Step
from socialrec.store import Database, budgets, open_database, runs
from socialrec.store.tokens import count_tokens, read_tokens


async def plan(
    tokens: Tokens,
    settings: Settings | None = None,
    *,
    policy: Policy | None = None,
    empty_store: bool = False,
    source: Source | None = None,
    on_row: Callable[[TokenRow], None] | None = None,
    clock: Clock = utc_now,
) -> Plan:
    """Price the tokens under `policy`, or under that of the settings. With `empty_store` MongoDB is not needed.

    It prices the keys that are set, and `with_keys` all of them. `on_row` is given each distinct token, with its
    profile if that had to be read, so that a later `record` need not read it again.
    """
    settings = settings or load_settings()
    own = Catalog(attrs.evolve(settings, policy=policy or settings.policy))
    assumed = tuple(key for key in _needed_keys(settings) if not settings.key(key))
    keyed = [Catalog(own.settings.with_keys(dict.fromkeys(assumed, "assumed")))] if assumed else []
    feeder, seen, unknown = Feeder(), SpooledSet(), 0
    async with contextlib.AsyncExitStack() as stack:
        database = None if empty_store else await stack.enter_async_context(open_database(settings))
        http = await stack.enter_async_context(http_for(settings))
        upstream = Upstreams(http, settings, own=source)
        room = await _room(database, own.settings.policy, clock)
        if database and not (await count_tokens(database))["tokens"]:
            database = None
        planners = {catalog: Planner(catalog, database, clock, room) for catalog in (own, *keyed)}

        async def take(chunk: list[TokenRow]) -> None:
            nonlocal unknown
            had = seen.among(row.address for row in chunk)
            rows = [row for row in chunk if not (row.address in had or had.add(row.address))]  # type: ignore[func-returns-value]
            seen.add(row.address for row in rows)
            stored = await read_tokens(database, [row.address for row in rows]) if database else {}
            bare = [row.address for row in rows if row.links is None and row.address not in stored]
            read, partly_read = await _read_profiles(upstream, bare)
            now, job = clock(), Job(Way.RECORD)
            work: list[tuple[Token, Sequence[Entry], Sequence[Entry]]] = []  # With its stored and its new entries.
            for given in rows:
                row = completed(given, read[given.address]) if given.address in read else given
                if token := stored.get(row.address):
                    known = known_urls(token)
                    late = [Entry(url, now, added_at=now) for url in urls_of(row)[0] if url not in known]
                    work.append((token, token.entries, late))
                elif row.links is not None:
                    entries = tuple([Entry(url, now) for url in urls_of(row)[0]])
                    work.append((Token(row.address, row.symbol, row.launched_at, entries), (), entries))
                else:
                    unknown += 1
                if on_row:
                    # `record` takes a row with links as whole and true, and a curve's creator can be anybody.
                    creator = row.creator if "creator" in row.on_chain else given.creator
                    on_row(given if row.address in partly_read else attrs.evolve(row, creator=creator))
            for catalog, planner in planners.items():
                await planner.add(
                    [(each, [*(e for e in old if job.takes(e, now, catalog)), *new]) for each, old, new in work]
                )
            await trio.lowlevel.checkpoint()

        await feeder.feed(tokens, take)
    result, *others = (
        attrs.evolve(planner.result(), rejected=feeder.rejected, unknown=unknown) for planner in planners.values()
    )
    if others and others[0] != result:
        return attrs.evolve(result, with_keys=attrs.evolve(others[0], assumed_keys=assumed))
    return result


def _needed_keys(settings: Settings) -> tuple[str, ...]:
    """Those without which some provider cannot be called."""
    keyless = Catalog(settings.with_keys(dict.fromkeys(all_keys())))
    return tuple(dict.fromkeys(filter(None, (service.provider.missing_key for service in keyless.services.values()))))


async def _read_profiles(upstreams: Upstreams, addresses: list[str]) -> tuple[dict[str, TokenRow], set[str]]:
    """Also gives those that may have links in a part that cannot be read. One with no others is left out."""
    rows: dict[str, TokenRow] = {}
    readings = [upstreams.reading(address) for address in addresses]

    async def advance(some: Sequence[Reading]) -> None:
        await upstreams.advance(some)
        merge_into(rows, [reading.row for reading in some if reading.row])

    while any(reading.step for reading in readings):
        for batch in batches([reading for reading in readings if reading.step is Step.BATCH], ADDRESSES_A_READ):
            await advance(batch)
        await together(*(partial(advance, [reading]) for reading in readings if reading.step is Step.METADATA))
    for reading in readings:
        if reading.is_in_doubt and not reading.has_links:
            if reading.address not in rows:
                raise UpstreamError(reading.problem)
            del rows[reading.address]
    return rows, {reading.address for reading in readings if reading.is_in_doubt}


async def plan_range(start: datetime, end: datetime, settings: Settings | None = None) -> RangePlan:
    """How long `backfill` takes to read these launches from the chain. It makes one request, and needs no MongoDB."""
    settings = settings or load_settings()
    async with http_for(settings) as http:
        return await history.plan_range(Upstreams(http, settings).node(), settings, start, end, utc_now())


async def _room(database: Database | None, policy: Policy, clock: Clock) -> Room:
    """What is left of the budget that would pay, in all and by provider."""
    caps = caps_of(policy, daily=policy.job is None)
    id = budgets.day_id(clock().date()) if policy.job is None else budgets.job_id(policy.job)
    used: Mapping[str, int] = {}
    if database and (document := (await budgets.read_books(database, [id])).get(id)):
        alive = await runs.live_runs(database)
        if policy.job is None or not await budgets.is_finished(database, document, alive.__contains__):
            used = budgets.committed(document)
    return Room.left(caps, used)
