"""`socialrec serve` as a supervisor sees it."""

import json
import socket

import pytest
import trio

from socialrec.service import listening
from socialrec.service.pace import PaceWatch
from tests.support.workers import API_TOKEN, BEARER, client_for, serving, worker_process
from tests.support.world import eventually, token

TWEET = "https://x.com/someone/status/1001"


async def test_sigterm_stores_what_was_paid_for_and_the_logs_can_be_json(world):
    row = token(TWEET)
    await world.sandbox.configure(latency={"twitterapi": 1})
    async with (
        worker_process(world.environment(api_token=API_TOKEN), "--json-logs") as worker,
        client_for(worker.url) as client,
        trio.open_nursery() as nursery,
    ):

        async def record():
            assert (await client.post("/v1/social-record-test", json=row, headers=BEARER)).is_success

        nursery.start_soon(record)
        await world.sandbox.wait_for_requests("twitterapi")
        assert await worker.stop() == 0
    assert world.entry(row)["status"] == "ok"
    assert {json.loads(line)["level"] for line in worker.log.splitlines()} == {"info"}


async def test_the_sandbox_needs_no_broker_and_is_kept_from_one(world, mongo):
    environment = world.environment(gateway=None, amqp_url="not even an address")
    async with worker_process(environment, "--sandbox") as worker, client_for(worker.url) as client:
        assert (await client.get("/readyz")).json() == {"ready": True, "checks": {"mongodb": True}}
        assert "text/html" in (await client.get("/")).headers["content-type"]
        assert await worker.stop() == 0
    mongo.drop_database(f"{world.settings.database}_sandbox")


async def test_a_port_that_is_taken_is_a_clear_failure(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = await world.command("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "cannot listen on 127.0.0.1" in done.stderr
    assert "Traceback" not in done.stderr


async def test_a_part_that_fails_takes_the_worker_down(world, monkeypatch):
    async def fail(_):
        raise ZeroDivisionError

    monkeypatch.setattr(PaceWatch, "run", fail)
    with pytest.raises(ZeroDivisionError):
        async with serving(world):
            await trio.sleep_forever()


async def test_a_request_that_hypercorn_cannot_read_ends_only_its_own_connection(world, caplog):
    async with serving(world) as client:
        for request in (
            b"GET / HTTP/1.1\r\nHost: \xff\r\nConnection: close\r\n\r\n",
            b"GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade,HTTP2-Settings\r\n"
            b"Upgrade: h2c\r\nHTTP2-Settings: A\r\n\r\n",
        ):
            async with await trio.open_tcp_stream("127.0.0.1", client.base_url.port) as stream:
                await stream.send_all(request)
                await stream.receive_some()
        assert (await client.get("/healthz")).status_code == 200
    assert "Dropped an HTTP request" in caplog.text


async def test_callers_that_hang_up_leave_no_task_and_no_error(world, caplog):
    def answering():
        tasks = [trio.lowlevel.current_root_task()]
        for task in tasks:
            tasks += [child for nursery in task.child_nurseries for child in nursery.child_tasks]
        return [task for task in tasks if task.name.startswith("hypercorn") and task.name.endswith("_handle")]

    head = f"HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {API_TOKEN}\r\n"
    async with serving(world) as client:
        for request in (
            f"POST /v1/social-reconcile/retry {head}Content-Length: 9\r\n\r\n{{",
            f"GET /v1/stream {head}\r\n",
        ):
            async with await trio.open_tcp_stream("127.0.0.1", client.base_url.port) as stream:
                await stream.send_all(request.encode())
                await eventually(answering)
                await trio.sleep(0.2)
            await world.record(token())
            await eventually(lambda: not answering())
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_refused_caller_that_never_ends_its_body_is_hung_up_on(world, monkeypatch):
    monkeypatch.setattr(listening, "_IDLE_SECONDS", 0.2)
    async with serving(world) as client, await trio.open_tcp_stream("127.0.0.1", client.base_url.port) as stream:
        await stream.send_all(b"POST /v1/social-reconcile/retry HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
        with trio.fail_after(20):
            assert b"".join([each async for each in stream]).startswith(b"HTTP/1.1 401")


async def test_the_timer_retries_what_falls_due(world):
    await world.sandbox.fail("twitterapi", 500, target="1001")
    entry = await world.entry_for(TWEET, backoff_minutes=0.01)
    assert entry["status"] == "error"
    await world.sandbox.heal()
    async with serving(world, timer_seconds=0.1, backoff_minutes=0.01):
        await eventually(lambda: world.entry(entry)["status"] == "ok")


@pytest.mark.parametrize(("daily_budget", "warnings"), [("0.05", 1), ("5", 0)])
async def test_a_pace_that_will_empty_the_daily_budget_is_warned_of_once(world, caplog, daily_budget, warnings):
    """The clock moves: one tweet a minute is $0.22 a day."""
    world.move_clock(hours=24 - world.clock().hour)
    async with world.recorder(daily_budget=daily_budget) as recorder:
        watch = PaceWatch(recorder.engine.context)
        for number in range(15):
            await recorder.record_many([token(f"{TWEET}{number}")])
            await watch.look()
            world.move_clock(minutes=1)
    assert caplog.text.count("the daily budget of $0.05 will be empty") == len(caplog.records) == warnings
