"""The NameSilo alert."""

from datetime import timedelta

import pytest

from socialrec.jsonable import iso
from socialrec.model import utc_now
from socialrec.sandbox.facts import Domain, Page
from tests.support.workers import serving
from tests.support.world import eventually, token

pytestmark = pytest.mark.xdist_group("rabbit")

WEBHOOK = "https://hooks.slack.com/services/T0/B0/webhook-secret"


@pytest.fixture
def alerting(live):
    return live | {"slack_webhook_url": WEBHOOK}


async def launch(
    world, domain, *, registrar="NameSilo, LLC", days=2, hours_ago=1, symbol="TEST", pattern="landing", **page
):
    launched_at = utc_now() - timedelta(hours=hours_ago or 0)
    await world.sandbox.script(
        Domain(domain, registrar=registrar, created_at=launched_at - timedelta(days=days)),
        Page(domain, pattern=pattern, **page),
    )
    return token(f"https://{domain}/", symbol=symbol, created_at=hours_ago and iso(launched_at))


async def handled(client, count, outcomes=("alerted", "no_alert", "dead")):
    async def is_handled():
        lines = (await client.get("/metrics")).text.splitlines()
        ours = [line for line in lines if any(f'"{name}",queue="alert"' in line for name in outcomes)]
        return sum(float(line.split()[-1]) for line in ours) == count

    await eventually(is_handled)


async def test_only_a_fresh_launch_on_a_new_namesilo_domain_alerts_and_only_once(world, peer, alerting):
    wanted = [await launch(world, "fresh.com"), await launch(world, "dead-page.com", state="gone")]
    wanted.append(await launch(world, "forwards.com", redirect="https://pump.fun/coin/frog"))
    others = [
        await launch(world, "elsewhere.com", registrar="Porkbun LLC"),
        await launch(world, "old-domain.com", days=8),
        await launch(world, "old-launch.com", hours_ago=25),
        await launch(world, "no-launch-time.com", hours_ago=None),
        await launch(world, "news.com", pattern="article"),
        token("https://x.com/someone", created_at=iso(utc_now())),
    ]
    async with serving(world, **alerting) as client:
        await world.record(*wanted, *others, amqp_url=peer.url)
        await handled(client, 9)
        await world.command("events", "replay", "--from", "2020-01-01", amqp_url=peer.url)
        await handled(client, 18)
    texts = [message["text"] for message in await world.sandbox.slack_messages()]
    assert len(texts) == 3
    assert all(any(row["address"] in text for text in texts) for row in wanted)


async def test_the_rule_can_be_set(world, peer, alerting):
    row = await launch(world, "news.com", registrar="Porkbun LLC", days=20, hours_ago=30, pattern="article")
    rule = {"registrar": "porkbun", "domain_days": 30, "launch_hours": 48, "skip_patterns": ()}
    async with serving(world, **alerting, **{f"alert_{name}": value for name, value in rule.items()}):
        await world.record(row, amqp_url=peer.url)
        await eventually(world.sandbox.slack_messages)


async def test_a_strangers_text_stays_text_and_pings_nobody(world, peer, alerting):
    row = await launch(world, "fresh.com", symbol="<!channel>&\nSite: x", title="<https://evil.com|click> @here")
    async with serving(world, **alerting):
        await world.record(row, amqp_url=peer.url)
        [message] = await eventually(world.sandbox.slack_messages)
    text = message.pop("text")
    assert "&lt;!channel&gt;&amp; Site: x" in text
    assert not {"<", ">"} & set(text)
    assert message.pop("parse") == "none"
    assert message == dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), False)


async def test_an_alert_outlasts_an_outage_and_one_that_is_refused_is_kept(world, peer, alerting, caplog):
    async with serving(world, **alerting) as client:
        await world.sandbox.fail("slack", 429, times=1, retry_after=0)
        await world.sandbox.fail("slack", "drop", times=2)
        await world.record(await launch(world, "first.com"), amqp_url=peer.url)
        await handled(client, 1)
        await world.sandbox.fail("slack", 404)
        await world.record(await launch(world, "second.com"), amqp_url=peer.url)
        await handled(client, 2)
    assert len(await world.sandbox.slack_messages()) == 1
    [(sent, _)] = peer.take("socialrec.social-recorded.namesilo-alert-dead.dev")
    assert sent.headers["x-socialrec-reason"] == "Slack answered 404 no_service"
    assert "webhook-secret" not in caplog.text
