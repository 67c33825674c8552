"""The commands, as processes."""

import json
import os
import pty
import signal
import subprocess

import pytest
import trio

from socialrec.sandbox.samples import sample_tokens
from tests.support.urls import channel, profile, tweet
from tests.support.world import command_line, eventually, token, write_tokens


async def test_record_prints_one_document_and_the_same_command_again_makes_no_request(world, tmp_path):
    path = write_tokens(tmp_path / "tokens.jsonl", sample_tokens(200))
    first = await world.command("record", path, "--json")
    summary, bill = json.loads(first.stdout), await world.sandbox.bill()
    assert (first.returncode, summary["tokens"], summary["converged"]) == (0, 200, 200)
    assert str(summary["spent_usd"]) == str(bill.usd.normalize())
    assert json.loads((await world.command("record", path, "--json")).stdout)["statuses"] == summary["statuses"]
    assert (await world.sandbox.bill()).requests == bill.requests
    assert json.loads((await world.command("verify", "--json")).stdout)["clean"]
    assert (
        json.loads((await world.command("spend", "--by", "day", "--json")).stdout)["total"]["spent_usd"]
        == summary["spent_usd"]
    )


async def test_bad_row_is_named_by_its_line_and_the_others_are_recorded(world):
    good = token()["address"]
    done = await world.command(
        "record", "-", stdin=f"mint;twitter\r\n\x1b[2Jjunk;\r\n{good};@user_1\r\n{good};\r\n".encode()
    )
    assert done.returncode == 3 and "line 2" in done.stderr and "\x1b" not in done.stderr
    assert done.stdout.startswith("1 token, 1 converged")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["record", "tokns.csv"], "tokns.csv is neither a file nor a token address"),
        (["recrod"], "Did you mean 'record'?"),
        (["plan", "-", "--save", "-"], "--save needs a file"),
        (["record", "."], "is a folder"),
        (["record", "-", "--budget", "five"], "'five' is not an amount of dollars"),
        (["backfill", "--from", "01/02/2026", "--to", "2026-03-01"], "01/02/2026"),
    ],
)
async def test_wrong_use_names_the_cause_and_exits_with_2(world, arguments, complaint):
    done = await world.command(*arguments)
    assert done.returncode == 2 and complaint in done.stderr and "Traceback" not in done.stderr


async def test_capped_run_says_what_is_left_and_what_it_would_cost(world, tmp_path):
    path = write_tokens(tmp_path / "tokens.jsonl", [token(profile(number)) for number in range(11)])
    done = await world.command("record", path, "--budget", "0.0002")
    assert done.returncode == 3
    assert "Left to do, for about $0.0018:\n  x: 10 links held back by the budget" in done.stdout
    assert "with a higher --budget," in done.stdout


async def test_input_with_no_token_is_pointed_out_once(world, tmp_path):
    (path := tmp_path / "tokens.csv").write_text("mint,twitter\n")
    done = await world.command("record", path)
    assert done.returncode == 0 and done.stderr.count(f"There is no token in {path}.") == 1


async def test_misspelt_variable_is_pointed_out_without_its_value(world):
    done = await trio.run_process(
        command_line("verify"),
        env=world.environment() | {"SOCIALREC_APIFY_TOKN": "hunter2"},
        capture_stderr=True,
    )
    assert b"SOCIALREC_APIFY_TOKN is no setting, and is ignored. Is it SOCIALREC_APIFY_TOKEN?" in done.stderr
    assert b"hunter2" not in done.stderr


async def test_ctrl_c_during_a_plan_exits_with_130_and_keeps_the_profiles_saved_before(world, tmp_path):
    (saved := tmp_path / "profiles.jsonl").write_text("earlier")
    await world.sandbox.fail(None, "hang")
    process = await trio.lowlevel.open_process(
        command_line("plan", token()["address"], "--save", saved),
        env=world.environment(solana_tracker_api_key=None),
    )
    await world.sandbox.wait_for_requests("jupiter")
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 130
    assert list(tmp_path.iterdir()) == [saved] and saved.read_text() == "earlier"


@pytest.mark.new_database
async def test_demo_needs_no_key_and_keeps_to_its_own_database(world, mongo):
    done = await world.command("demo", "--json", gateway=None, x_api_key="a-real-key")
    mongo.drop_database(f"{world.db.name}_sandbox")
    summary = json.loads(done.stdout)
    assert done.returncode == 0 and summary["converged"] == summary["tokens"] > 0
    assert summary["sandbox_bill"]["usd"] == summary["spent_usd"] > 0
    assert world.db.list_collection_names() == []


async def test_watch_records_launches_with_no_key_until_it_is_stopped(world):
    await world.sandbox.configure(launch_seconds=0.5)
    keyless = world.environment(x_api_key=None, apify_token=None, solana_tracker_api_key=None)
    process = await trio.lowlevel.open_process(command_line("watch"), env=keyless, stdout=subprocess.DEVNULL)
    await eventually(lambda: world.db.tokens.count_documents({"social_recorded_at": {"$ne": None}}) > 30)
    process.send_signal(signal.SIGTERM)
    assert await process.wait() == 0
    assert (await world.sandbox.bill()).usd == 0 < await world.calls("fxtwitter")


async def test_terminal_shows_a_live_table_by_platform(world, tmp_path):
    await world.sandbox.configure(latency=0.4)
    path = write_tokens(tmp_path / "tokens.jsonl", [token(tweet(1), channel(1))])
    ours, theirs = pty.openpty()
    await trio.run_process(command_line("record", path), env=world.environment() | {"TERM": "xterm"}, stderr=theirs)
    os.close(theirs)
    async with trio.lowlevel.FdStream(ours) as terminal:
        assert b"platform  done  waiting  reused" in await terminal.receive_some()


@pytest.mark.parametrize("uri", ["mongodb://me:hunter2@127.0.0.1:1/", "mongodb://me:hunter2@@127.0.0.1:1", "hunter2"])
async def test_mongodb_password_is_in_no_error(world, uri):
    done = await world.command("verify", mongo_uri=uri)
    assert done.returncode in (1, 2) and "hunter2" not in done.stderr and "Traceback" not in done.stderr


async def test_key_that_a_provider_echoes_is_in_no_log_or_stored_row(world):
    await world.sandbox.fail("twitterapi", 200, target="user_1", body="<p>What is hunter2?")
    await world.sandbox.fail("apify", 401, body='{"error": {"type": "invalid-token", "message": "hunter2 is bad"}}')
    row = token(profile(1), "https://www.tiktok.com/@someone")
    done = await world.command(
        "record", "-", stdin=json.dumps(row).encode(), x_api_key="hunter2", apify_token="hunter2"
    )
    stored = str([list(world.db[name].find()) for name in world.db.list_collection_names()])
    assert "What is [secret]?" in stored and "hunter2" not in stored + done.stdout + done.stderr
