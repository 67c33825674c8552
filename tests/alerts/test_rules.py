"""Rules and their webhooks."""

import json

import attrs
import pytest
import trio

from socialrec import Rule, SettingsError, load_settings
from socialrec.alerts.matching import check_rules
from socialrec.alerts.webhooks import _for_discord
from socialrec.sandbox.facts import Page, Token, Tweet, XUser
from socialrec.sandbox.providers.chain_bytes import wallet
from tests.support import disturbing
from tests.support.hooks import Hook
from tests.support.urls import profile, site, tiktok, tweet
from tests.support.world import eventually, new_address, token

REUSED = {"account_reused": {"min": 1}}


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook


def launch(world, *urls, **columns):
    world.move_clock(seconds=1)
    return token(*urls, created_at=world.clock().isoformat(), **columns)


async def test_a_rule_fires_once_for_a_recent_token_in_any_spelling_of_what_it_follows(world, hook):
    await world.sandbox.script(XUser("user_1", user_id="1"), Tweet("1000001", author="user_1"))
    await world.record(token(profile(1), created_at="2025-01-01"))
    await world.sandbox.script(XUser("toad", user_id="1"))
    rules = [
        Rule(name="follow", links=["@USER_1", "www.invented-coin-1.com", wallet("ann")], webhook=hook.url),
        Rule(name="reused", links="twitter.com/user_1", when=REUSED, webhook=hook.url),
        Rule(name="unknown", when={"domain_age_seconds": {"max": 1}, **REUSED}, webhook=hook.url),
    ]
    followed = [launch(world, url) for url in ("https://x.com/toad", site(1))] + [launch(world, creator=wallet("ann"))]
    others = [launch(world, profile(2)), launch(world, "https://x.com/user_1/status/77"), token(site(1))]
    await world.sandbox.script(Tweet("77", author="user_2"))
    await world.record(*followed, *others, token(site(1), created_at="2025-01-01"), rules=rules)
    await world.record(*followed, post := launch(world, tweet(1)), rules=rules)
    await world.refresh(*followed, rules=rules)
    expected = [("follow", "launch", row["address"]) for row in (*followed, post)]
    assert hook.fired() == sorted([*expected, ("reused", "launch", followed[0]["address"])])
    body = next(body for body in hook.bodies if body["rule"] == "reused")
    assert (body["symbol"], body["signals"]["account_reused"]) == ("TEST", 1)
    assert "hunter2" not in str(world.documents(*world.db.list_collection_names()))


async def test_a_rule_waits_for_no_slower_link_unless_that_could_make_it_untrue(world, hook):
    await world.record(launch(world, profile(1)))
    await world.sandbox.fail("apify", "hang")
    rules = [
        Rule(name="reused", when=REUSED, webhook=hook.url),
        Rule(name="fresh post", when={"post_reused": 0}, webhook=hook.url),
    ]
    async with world.recorder(rules=rules) as recorder:
        await recorder.submit(row := launch(world, profile(1), tweet(1), tiktok(1)))
        await eventually(lambda: hook.bodies)
        assert world.entry(row, 2)["status"] == "pending"
        await world.sandbox.heal()
    assert [rule for rule, *_ in hook.fired()] == ["fresh post", "reused"]


async def test_a_change_fires_the_rules_that_name_it(world, hook):
    rules = [
        Rule(name="deleted", on=["post_deleted"], webhook=hook.url),
        Rule(name="added", on="link_added", webhook=hook.url),
    ]
    await world.record(row := launch(world, tweet(1)), rules=rules)
    await world.sandbox.script(Tweet("1000001", state="gone"))
    await world.refresh(row)  # A process that has no rules finds it.
    for _ in range(2):
        await world.record(rules=rules)
    assert hook.fired() == [("deleted", "post_deleted", row["address"])]
    assert hook.bodies[0]["change"]["url"] == tweet(1)


async def test_a_dead_webhook_holds_nothing_up_and_gets_what_it_is_owed_after_a_kill(world, hook, tmp_path):
    config = tmp_path / "socialrec.toml"
    config.write_text(f'[[rules]]\nname = "all"\nwebhook = "{hook.url}"\non = ["launch"]\n')
    rows, hook.status = [launch(world, tweet(n)) for n in range(3)], 503
    done = await world.command("record", "-", stdin=json.dumps(rows[:2]).encode(), config=config)
    assert done.returncode == 0 and "still owed to webhooks: 2" in done.stderr and "hunter2" not in done.stderr
    process = await disturbing.start(world, "serve", "--port", 0, config=config)
    requests = hook.requests
    await eventually(lambda: hook.requests > requests)
    process.kill()
    await world.record(rows[2])
    hook.status = 200
    world.move_clock(minutes=1)
    await world.record(rules=[Rule(name="all", webhook=hook.url)])
    assert hook.fired() == [("all", "launch", row["address"]) for row in rows]
    tried = await world.command("rules", "test", "--json", config=config)
    assert [(each["name"], each["tokens"]) for each in json.loads(tried.stdout)["rules"]] == [("all", 3)]


async def test_a_strangers_text_stays_text_in_slack_and_discord(world):
    symbol = "<!channel> ```@everyone"
    await world.record(
        launch(world, symbol=symbol), rules=[Rule(name="all", webhook="https://hooks.slack.com/services/a")]
    )
    [message] = await world.sandbox.slack_messages()
    assert "&lt;!channel&gt;" in message["text"] and message["mrkdwn"] is False
    discord = _for_discord([f"{symbol}\nforged", *["🐸" * 500] * 5])
    assert (
        discord["content"].count("`") == 6
        and "@everyone" not in discord["content"]
        and "\nforged" not in discord["content"]
    )
    assert len(discord["content"].encode("utf-16-le")) <= 4000 and discord["allowed_mentions"] == {"parse": []}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("when = { acount_reused = 1 }", "no signal 'acount_reused'; is it 'account_reused'"),
        ("when = { account_reused = { least = 1 } }", "account_reused takes a number"),
        ("when = { gone = 3 }", "gone takes true or false"),
        ("when = { post_reused = { min = 3, max = 1 } }", "`min` above"),
        ('when = "gone"', "`when` must be a table"),
        ('on = ["post_delted"]', "is it 'post_deleted'"),
        ('links = ["no link"]', "'no link', which is no @handle"),
        ("link = []", "no field 'link'; is it 'links'"),
        ('[[rules]]\nname = "mine"', "needs a `webhook`"),
        ('[[rules]]\nname = "mine"\nwebhook = "https://a.example/hunter2"', "a name of its own"),
    ],
)
def test_a_bad_rule_is_refused_by_name(tmp_path, monkeypatch, lines, cause):
    (file := tmp_path / "rules.toml").write_text(
        f'[[rules]]\nname = "mine"\nwebhook = "https://a.example/hunter2"\n{lines}'
    )
    monkeypatch.setenv("SOCIALREC_CONFIG", str(file))
    with pytest.raises(SettingsError, match=f"rule 'mine'.*{cause}") as raised:
        check_rules(load_settings().rules)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("by_another", [False, True])
async def test_a_rule_on_a_late_link_waits_until_that_is_read(world, hook, by_another):
    rules = [Rule(name="added", on="link_added", links="@user_1", webhook=hook.url)]
    await world.sandbox.script(fact := Token(new_address(), created_at=world.clock()))
    await world.record(fact.id, rules=rules)
    await world.sandbox.script(attrs.evolve(fact, twitter=tweet(1)), Tweet("1000001", author="user_1"))
    await world.sandbox.fail("twitterapi", "hang")
    async with world.recorder(rules=rules) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(world.refresh if by_another else lambda each: recorder.refresh([each]), fact.id)
        await eventually(world.db.changes.find_one)
        await trio.sleep(0.6)
        await world.sandbox.heal()
    await world.record(rules=rules)
    assert hook.fired() == [("added", "link_added", fact.id)]


async def test_a_rule_that_comes_back_after_days_fires_for_no_old_change(world, hook):
    rules = [Rule(name="deleted", on="post_deleted", webhook=hook.url)]
    await world.record(row := launch(world, tweet(1)), rules=rules)
    await world.sandbox.script(Tweet("1000001", state="gone"))
    await world.refresh(row)
    world.move_clock(days=3)
    await world.record(rules=rules)
    assert hook.fired() == []


async def test_a_domain_matches_its_inner_pages_and_subdomains(world, hook):
    await world.sandbox.script(Page(site(1) + "paper", pattern="article"), Page(site(1) + "old", state="gone"))
    rows = [launch(world, url) for url in (site(1) + "paper", site(1) + "old", "https://toad.invented-coin-1.com/a")]
    other = launch(world, "https://not-invented-coin-1.com/paper")
    await world.record(*rows, other, rules=[Rule(name="site", links="invented-coin-1.com", webhook=hook.url)])
    assert hook.fired() == [("site", "launch", row["address"]) for row in rows]


async def test_a_webhook_is_in_no_log_of_the_host(world, hook, caplog):
    caplog.set_level("DEBUG")
    await world.record(launch(world), rules=[Rule(name="all", webhook=hook.url)])
    assert hook.bodies and "hunter2" not in caplog.text
