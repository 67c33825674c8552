"""The code in the guides runs as it is printed."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
import trio

from socialrec import Policy, Settings
from socialrec.platforms import all_keys
from socialrec.sandbox.facts import Page, Token, XUser
from socialrec.sandbox.samples import sample_tokens
from tests.support.reading import launch
from tests.support.world import eventually, new_address, token, write_tokens

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


async def python(code, environment, *arguments):
    done = await trio.run_process([sys.executable, "-c", code, *arguments], env=environment, capture_stdout=True)
    return done.stdout.decode().splitlines()


@pytest.fixture
def newcomer(world):
    """No key and no gateway: only the test's MongoDB."""
    return {name: value for name, value in world.environment().items() if "SOCIALREC_" not in name} | {
        "SOCIALREC_MONGO_URI": world.settings.mongo_uri
    }


async def test_backfill_guide(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "addresses.txt").write_text("\n".join(row["address"] for row in sample_tokens(300)))
    for line in "".join(blocks("guides/backfill.md", "sh")).splitlines():
        done = await world.command(*shlex.split(line)[1:])
        assert done.returncode == 0, line + done.stdout + done.stderr
    assert len((tmp_path / "entries.csv").read_text().splitlines()) > world.db.tokens.count_documents({}) == 300


async def test_budget_guide(newcomer):
    (code,) = blocks("guides/compare-budgets.md", "python")
    _, *lines = await python(code, newcomer)
    billed = [float(line.split()[-3]) for line in lines]
    assert billed[0] == 0 < billed[1] <= 0.1 < billed[3]


@pytest.mark.parametrize(("block", "last_word"), [(0, "spent"), (1, "True")], ids=["trio", "asyncio"])
async def test_embedding_guide(newcomer, mongo, block, last_word):
    lines = await python(blocks("guides/embedding.md", "python")[block], newcomer)
    mongo.drop_database("embedding_guide")
    assert len(lines) >= 20 and last_word in lines[-1].split()


async def test_sandbox_page(newcomer):
    assert await python(blocks("sandbox.md", "python")[0], newcomer) == ["1 0.00015 0"]


async def test_platform_of_one_module_takes_over_old_entries_in_one_request(world, tmp_path):
    (tmp_path / "bluesky.py").write_text(blocks("guides/adding-a-platform.md", "python")[0])
    rows = [token("http://bsky.app/profile/Frog.example/", "https://bsky.app/profile/gone.example")]
    assert (await world.record(*rows)).statuses["unsupported"] == 2
    reply = json.dumps({"profiles": [{"did": "did:plc:frog", "handle": "frog.example", "followersCount": 7}]})
    api = "https://public.api.bsky.app/xrpc/app.bsky.actor.getProfiles?actors={}.example&actors={}.example"
    await world.sandbox.script(
        Page(api.format("frog", "gone"), body=reply), Page(api.format("gone", "frog"), body=reply)
    )
    registered = "from socialrec import cli, platforms; platforms.MODULES += ('bluesky',); cli.main()"
    lines = await python(registered, world.environment() | {"PYTHONPATH": str(tmp_path)}, "retry")
    assert "Links: 1 ok, 1 not_found." in lines and await world.calls() == 1
    assert world.db.accounts.find_one({"platform": "bs", "platform_key": "did:plc:frog"})["metrics_latest"] == {
        "followers": 7
    }
    await world.assert_clean()

    later = tmp_path / "later.jsonl"
    first, second = (launch(minute, "https://bsky.app/profile/frog.example") for minute in (1, 2))
    environment = world.environment() | {"PYTHONPATH": str(tmp_path)}
    await python(registered, environment, "record", write_tokens(later, [first, second]))
    shown = "\n".join(await python(registered, environment, "show", second["address"]))
    assert "Bluesky account @frog.example" in shown and "1 earlier recorded token claimed this account" in shown


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text()
    names = {*attrs.fields_dict(Settings), *attrs.fields_dict(Policy), *all_keys()} - {"policy", "keys"}
    assert {name for name in names if f"`{name}`" not in page} == set()


def test_every_link_between_pages_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


async def test_following_guide(world, tmp_path):
    _install, script = blocks("guides/following.md", "sh")[0].split("\n", 1)
    await world.sandbox.configure(launch_seconds=None)
    environment = world.environment() | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "SOCIALREC_CONFIG": ""}
    command = ["sh", "-c", script.replace("socialrec watch", "exec socialrec watch")]
    process = await trio.lowlevel.open_process(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)
    try:
        await world.sandbox.wait_for_requests("solana", 2)
        first, second = new_address(), new_address()
        for address in (first, second):
            await trio.sleep(1.1)  # The chain's clock counts seconds.
            await world.sandbox.script(Token(address, created_at=world.clock(), twitter="https://twitter.com/Frog"))
        [message] = await eventually(world.sandbox.slack_messages)
        await eventually(lambda: world.db.tokens.count_documents({"social_recorded_at": {"$ne": None}}) == 2)
    finally:
        process.terminate()
    assert second in message["text"] and "account_reused 1" in message["text"]
    lines = b"".join([chunk async for chunk in process.stdout]).decode().splitlines()
    assert first in lines[0] and second in lines[1] and "account_reused 1" in lines[1] and await process.wait() == 0


async def test_a_signal_of_one_module_reaches_the_export_of_what_is_already_stored(world, tmp_path):
    await world.sandbox.script(XUser("frog", followers=1234))
    await world.record(launch(1, "https://x.com/frog"))
    folder = shutil.copytree(ROOT / "socialrec", tmp_path / "socialrec") / "reports" / "signals"
    (folder / "followers.py").write_text(blocks("guides/adding-a-signal.md", "python")[0])
    registry = (folder / "__init__.py").read_text()
    (folder / "__init__.py").write_text(registry.replace("_OWN = (", "from . import followers\n_OWN = (followers, "))
    command = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); from socialrec import cli; cli.main()"
    [row] = await python(command, world.environment(), "export")
    assert json.loads(row)["followers"] == 1234
