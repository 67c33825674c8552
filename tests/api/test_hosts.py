"""The recorder in blocking and asyncio hosts."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest

from socialrec import AsyncioRecorder, BlockingRecorder, InputError, SettingsError
from socialrec.errors import UsageError
from tests.support.urls import tiktok
from tests.support.world import token

SEARCH = "https://x.com/search?q=frog"


def test_blocking_recorder_serves_many_threads_and_passes_errors_on(settings):
    with BlockingRecorder(settings) as recorder, ThreadPoolExecutor(8) as threads:
        results = list(threads.map(recorder.record, [token(SEARCH) for _ in range(16)]))
        with pytest.raises(InputError):
            recorder.record("nonsense")
        assert recorder.statistics().tokens_converged == 16
    assert all(result.converged for result in results)
    with pytest.raises(UsageError, match="closed"):
        recorder.record(token())


def test_failure_to_open_is_raised_in_the_host(settings):
    with (
        pytest.raises(SettingsError, match="mongo_uri"),
        BlockingRecorder(attrs.evolve(settings, mongo_uri="ftp://x")),
    ):
        pass


def test_asyncio_recorder_records_and_survives_a_cancelled_call(settings):
    async def host():
        async with AsyncioRecorder(settings, retry_seconds=1) as recorder:
            dropped = asyncio.ensure_future(recorder.record(token(SEARCH)))
            await asyncio.sleep(0)
            dropped.cancel()
            return await recorder.record_many([token(SEARCH) for _ in range(5)])

    assert asyncio.run(host()).converged == 5


def test_asyncio_host_keeps_its_ordinary_event_loop_and_its_subprocesses(settings):
    async def host():
        async with AsyncioRecorder(settings):
            child = await asyncio.create_subprocess_exec(sys.executable, "-c", "")
            return type(asyncio.get_running_loop()).__module__, await child.wait()

    assert asyncio.run(host()) == ("asyncio.unix_events", 0)


def test_cancelled_asyncio_host_stops_the_recorder_and_leaves_the_rest_pending(settings, mongo):
    async def host():
        async with asyncio.timeout(None) as deadline:
            async with AsyncioRecorder(attrs.evolve(settings, apify_linger_seconds=3600)) as recorder:
                await recorder.submit(token(tiktok(1)))
                deadline.reschedule(0)
                await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(host())
    db = mongo[settings.database]
    assert db.tokens.find_one()["social_urls"][0]["status"] == "pending"
    assert db.runs.find_one()["ended_at"]


def test_a_blocking_host_has_blocks_iterators_and_the_readers_methods(settings):
    rows = [token(SEARCH) for _ in range(300)]
    with BlockingRecorder(settings) as recorder:
        with recorder.news() as news, recorder.stream(rows) as results:
            assert len(list(results)) == 300
            first, position, second = next(news), news.position, next(news)
        with recorder.news(position) as news:
            assert next(news) == second != first
        assert len(list(recorder.export("entries"))) == 300 and list(recorder.changes()) == []
        assert recorder.token(rows[0]["address"]).converged and not recorder.verify().violations
        with pytest.raises(InputError), recorder.news("nowhere"):
            pass
        with pytest.raises(InputError):
            list(recorder.export("no such table"))


def test_an_asyncio_host_has_them_too_and_can_give_an_async_iterable(settings):
    async def rows():
        for _ in range(3):
            await asyncio.sleep(0)
            yield token(SEARCH)

    async def host():
        async with AsyncioRecorder(settings) as recorder, recorder.news() as news:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(news), 0.01)
            assert (await recorder.record_many(rows())).converged == 3
            told = {(await anext(news)).address for _ in range(3)}
            assert told == {row["address"] async for row in recorder.export()}

    asyncio.run(host())


def test_a_subclass_keeps_its_own_methods():
    class Mine(BlockingRecorder):
        def record(self, token):
            return "mine"

    assert Mine().record(token()) == "mine"
