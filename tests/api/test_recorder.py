"""The recorder as a trio host uses it."""

import logging
import signal
from datetime import UTC, datetime, timedelta

import pytest
import trio

import socialrec
from actors import together
from socialrec import InputError, Policy, TokenRow, UpstreamError
from socialrec.errors import UsageError
from socialrec.net import MAX_CONNECTIONS
from socialrec.pipeline.catalog import Catalog
from socialrec.sandbox import open_sandbox
from socialrec.sandbox.facts import Token
from socialrec.sandbox.samples import sample_tokens
from tests.support.urls import channel, profile, tiktok, tweet
from tests.support.world import eventually, new_address, token


async def test_record_returns_the_finished_token_without_waiting_for_a_batch_to_fill(world):
    async with world.recorder(apify_linger_seconds=3600) as recorder:
        result = await recorder.record(token(tweet(1), tiktok(1), "TBA"))
        statistics = recorder.statistics()
    assert result.converged and [entry.status for entry in result.entries] == ["ok", "ok"]
    assert (statistics.tokens_converged, statistics.spent_usd) == (1, (await world.sandbox.bill()).usd)


async def test_calls_that_come_together_share_a_request(world):
    async with world.recorder(apify_linger_seconds=3600) as recorder:
        await together(*(lambda number=number: recorder.record(token(tiktok(number))) for number in range(20)))
    assert await world.calls("apify") == 1


async def test_submit_returns_once_stored_and_leaving_the_block_finishes_the_work(world):
    rows = [token(tiktok(number)) for number in range(3)]
    async with world.recorder(apify_linger_seconds=3600) as recorder:
        for row in rows:
            assert await recorder.submit(row)
            assert world.entry(row)["status"] == "pending"
    assert {world.entry(row)["status"] for row in rows} == {"ok"}
    assert await world.calls("apify") == 1


async def test_address_is_read_from_the_upstream_once(world):
    address = new_address()
    await world.sandbox.script(Token(address, symbol="FROG", twitter=profile(1)))
    async with world.recorder() as recorder:
        result = await recorder.record(address)
        await world.sandbox.clear_bill()
        assert await recorder.record(address) == result
    assert (result.token.symbol, result.entries[0].url, await world.calls()) == ("FROG", profile(1), 0)


async def test_unknown_address_is_an_ordinary_result_and_can_be_asked_again(world):
    address = new_address()
    await world.sandbox.script(Token(address, state="gone"))
    async with world.recorder() as recorder:
        assert (await recorder.record(address)).token is None
        assert not await recorder.submit(address)
        assert world.db.tokens.count_documents({}) == 0
        await world.sandbox.script(Token(address, symbol="LATE"))
        assert (await recorder.record(address)).converged


class Tracker:
    def __init__(self):
        self.batches, self.is_down = [], False

    async def read(self, addresses):
        if self.is_down:
            raise UpstreamError("the tracker is down")
        self.batches.append(len(addresses))
        return [TokenRow(address, links=(("telegram", "@channel_1"),), source="ours") for address in addresses]


async def test_own_source_is_read_in_batches_and_its_outage_stores_nothing(world):
    tracker = Tracker()
    async with world.recorder(source=tracker) as recorder:
        assert (await recorder.record_many(new_address() for _ in range(250))).statuses["ok"] == 250
        tracker.is_down = True
        with pytest.raises(UpstreamError, match="is down"):
            await recorder.record(new_address())
        summary = await recorder.record_many([new_address()])
    assert tracker.batches == [100, 100, 50]
    assert (summary.tokens, summary.unread, summary.complete) == (0, 1, False)


async def test_bad_row_raises_alone_and_is_skipped_among_many(world):
    async with world.recorder() as recorder:
        with pytest.raises(InputError):
            await recorder.record("not an address")
        summary = await recorder.record_many([token(), {"symbol": "NO ADDRESS"}, token()])
    assert (summary.tokens, summary.rejected) == (2, 1)


async def test_input_that_fails_midway_keeps_what_came_before(world):
    async def rows():
        yield token(profile(1))
        raise OSError("the feed broke")

    async with world.recorder() as recorder:
        with pytest.raises(OSError, match="feed broke"):
            await recorder.record_many(rows())
    assert world.db.tokens.find_one()["social_urls"][0]["status"] == "ok"


async def test_stream_gives_each_token_once_even_to_a_slow_reader(world, monkeypatch):
    monkeypatch.setattr("socialrec.pipeline.passes.actor.WINDOW", 20)
    monkeypatch.setattr("socialrec.api.results._IN_MEMORY", 10)
    rows = list(sample_tokens(300))
    async with world.recorder() as recorder, recorder.stream(rows) as stream:
        await eventually(lambda: recorder.statistics().tokens_converged > 100)
        results = [result async for result in stream]
    assert sorted(result.address for result in results) == sorted(row["address"] for row in rows)
    assert all(result.converged for result in results)


async def test_embedded_timer_brings_later_convergences(world):
    await world.sandbox.fail("twitterapi", 500, target="user_1", times=1)
    async with world.recorder() as recorder, recorder.convergences() as later, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.run_retry_timer, 0.05)
        first = await recorder.record(token(profile(1)))
        world.move_clock(minutes=61)
        second = await anext(later)
        nursery.cancel_scope.cancel()
    assert (first.converged, second.address, second.entries[0].attempts) == (False, first.address, 2)


async def test_timer_takes_up_what_a_dead_run_left_pending(world):
    await world.sandbox.fail("telegram", "hang")
    with trio.CancelScope() as scope:
        async with world.recorder() as recorder:
            await recorder.submit(token(channel(1)))
            scope.cancel()
    await world.sandbox.heal()
    async with world.recorder() as recorder, recorder.convergences() as later, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.run_retry_timer, 0.05)
        assert (await anext(later)).entries[0].status == "ok"
        nursery.cancel_scope.cancel()


async def test_backfill_stops_at_its_limit_of_new_tokens_and_reads_no_profile_of_a_stored_one(world):
    start = datetime(2026, 8, 1, tzinfo=UTC)
    async with world.recorder() as recorder:
        assert (await recorder.backfill(start, start + timedelta(minutes=10), limit=50)).tokens == 50
        whole = await recorder.backfill(start, start + timedelta(minutes=10))
        await world.sandbox.clear_bill()
        await recorder.backfill(start, start + timedelta(minutes=10))
    assert (
        whole.converged == whole.tokens == world.db.tokens.count_documents({"first_transfer_at": {"$gte": start}}) > 50
    )
    assert await world.calls() == await world.calls("solanatracker") == 1


async def test_hosts_own_error_comes_back_as_it_was_and_the_recorder_says_that_it_is_closed(world):
    error = ExceptionGroup("the host's", [KeyError(1), KeyError(2)])
    with pytest.raises(ExceptionGroup) as raised:
        async with world.recorder() as recorder:
            raise error
    assert raised.value is error
    with pytest.raises(UsageError, match="closed"):
        await recorder.record(token())


async def test_call_from_outside_the_block_ends_when_the_recorder_closes(world):
    await world.sandbox.fail("telegram", "hang")

    async def outsider(recorder):
        with pytest.raises(UsageError, match="closed"):
            await recorder.record(token(channel(1)))

    async with trio.open_nursery() as outside, world.recorder() as recorder:
        outside.start_soon(outsider, recorder)
        await world.sandbox.wait_for_requests("telegram")


async def test_two_run_in_one_process_and_touch_no_handler_or_root_logger(world):
    def process_state():
        return signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), list(logging.root.handlers)

    before = process_state()
    async with world.recorder() as first, world.recorder() as second:
        results = await together(lambda: first.record(token(tweet(1))), lambda: second.record(token(tweet(1))))
        assert process_state() == before
    assert all(result.converged for result in results) and await world.calls() == 1


async def test_each_sandbox_from_python_has_a_fresh_database_and_no_real_key(world, mongo):
    own = socialrec.Settings(mongo_uri=world.settings.mongo_uri, x_api_key="a-real-key")
    row = token(profile(1), profile(2))
    for _ in range(2):
        async with open_sandbox(own, policy=Policy(budget="0.0002"), plain=True) as sandbox:
            async with socialrec.open_recorder(sandbox.settings) as recorder:
                assert not (await recorder.record(row)).converged
            assert (await sandbox.bill()).requests == 1
            assert "a-real-key" not in str(await sandbox.keys())
        assert sandbox.settings.database not in mongo.list_database_names()


def test_all_providers_at_full_speed_leave_connections_for_the_upstreams(settings):
    pools = {s.provider.name: s.provider.concurrency for s in Catalog(settings).services.values()}
    assert sum(pools.values()) <= MAX_CONNECTIONS - 16


def test_every_public_name_can_be_imported():
    assert all(getattr(socialrec, name) for name in socialrec.__all__)
