"""The clients of X, Telegram, websites and short links against the sandbox, which keeps its own bill."""

from collections import Counter
from datetime import UTC, datetime

import attrs
import pytest

from socialrec.model import Observation, Status, Target, to_usd, utc_now
from socialrec.net import open_http
from socialrec.platforms import all_platforms
from socialrec.platforms.gather import follow
from socialrec.platforms.links import classify_raw
from socialrec.sandbox.facts import Community, Domain, Page, ShortLink, TelegramChat, Tweet, XUser
from socialrec.settings import Settings
from tests.support.calls import RecordingCall, route_of

KEYED = Settings(x_api_key="key")
DAY = datetime(2026, 1, 2, tzinfo=UTC)


@attrs.define
class Reader:
    """Gathers bundles with one look-up at a time, and adds up what the clients say that it cost."""

    http: object
    settings: Settings = KEYED
    answers: dict = attrs.Factory(dict)
    spent: int = 0

    async def fetch(self, platform, targets):
        route, call = route_of(platform.providers(self.settings), targets[0].kind), RecordingCall(self.http)
        results = await route.fetch(call, targets)
        self.spent += sum(route.price.of(items) for items in call.charges)
        found = call.extras | results
        self.answers |= {target: Observation(target, result, utc_now(), "id") for target, result in found.items()}

    async def bundle(self, url):
        link = classify_raw(url)
        platform, lacking = all_platforms()[link.platform], []

        def ask(target):
            if target not in self.answers:
                lacking.append(target)
            return self.answers.get(target)

        while not (bundle := platform.gather(link, ask, self.settings) if platform.gather else follow(link, ask)):
            while lacking:
                await self.fetch(platform, [lacking.pop()])
        return bundle

    async def fields(self, url):
        return (await self.bundle(url)).rows[0].row.fields


@pytest.fixture
async def reader(sandbox):
    async with open_http(sandbox.url) as http:
        yield Reader(http)


def x_urls(count):
    forms = ("a/status/18000000000000{:05}", "user{}", "i/communities/17000000000000{:05}")
    return ["https://x.com/" + form.format(number) for number in range(count) for form in forms]


@pytest.mark.parametrize("chosen", [KEYED, Settings()], ids=["twitterapi", "fxtwitter"])
async def test_a_chain_of_quotes_gives_three_levels_in_at_most_two_calls(sandbox, reader, chosen):
    await sandbox.script(*(Tweet(str(id), quotes=str(id + 1), author=f"user{id}") for id in (101, 102, 103)))
    reader.settings = chosen
    bundle = await reader.bundle("https://x.com/a/status/101")
    contents = [(placed.row.id, placed.depth) for placed in bundle.rows if placed.row.type == "content"]
    assert contents == [("content:x:101", 0), ("content:x:102", 1), ("content:x:103", 2)]
    assert (await sandbox.bill()).calls <= 2


async def test_what_twitterapi_is_said_to_cost_is_what_it_bills(sandbox, reader):
    await sandbox.reset()
    await sandbox.script(XUser("user1", state="suspended"), XUser("user2", state="gone"))
    await reader.fetch(all_platforms()["x"], [Target("x_tweet", str(10**18 + number)) for number in range(50)])
    statuses = Counter([(await reader.bundle(url)).status for url in x_urls(60)])
    assert statuses.keys() == {Status.OK, Status.NOT_FOUND, Status.SUSPENDED}
    assert to_usd(reader.spent) == (await sandbox.bill()).usd


async def test_both_providers_of_x_give_the_same_rows(sandbox, reader):
    await sandbox.script(Tweet("7", author="frog", links=["https://frog.example/"], quotes="8"))
    free = Reader(reader.http, Settings())
    for url in ("https://x.com/a/status/7", "https://x.com/toad"):
        paid_rows, free_rows = [[placed.row for placed in (await one.bundle(url)).rows] for one in (reader, free)]
        assert [row.id for row in paid_rows] == [row.id for row in free_rows]
        for name in (
            "text",
            "published_at",
            "handle",
            "bio",
            "created_at",
            "outbound_urls",
            "metrics_latest",
        ):
            assert paid_rows[0].fields.get(name) == free_rows[0].fields.get(name), name


@pytest.mark.parametrize("snake_case", [False, True])
async def test_a_community_comes_with_its_creator_in_full(sandbox, reader, snake_case):
    await sandbox.script(XUser("frog", bio="Ribbit"), Community("77", author="frog", views=40, snake_case=snake_case))
    venue, *_, creator = [placed.row for placed in (await reader.bundle("https://x.com/i/communities/77")).rows]
    assert (venue.fields["creator_id"], venue.fields["metrics_latest"]["members"]) == (creator.id, 40)
    assert (creator.fields["bio"], "created_at" in creator.fields) == ("Ribbit", True)
    assert (await sandbox.bill()).calls <= 2


async def test_the_rate_is_read_from_the_account(sandbox, reader):
    await sandbox.configure(x_credits=6000)
    assert await all_platforms()["x"].providers(KEYED)[0].read_rate(reader.http) == 6


@pytest.mark.parametrize(
    ("chat", "type", "subtype"),
    [
        ({"kind": "channel"}, "venue", "channel"),
        ({"kind": "restricted_channel"}, "venue", "channel"),
        ({"kind": "group"}, "venue", "group"),
        ({"guard_bot": "safeguard"}, "venue", "portal"),
        ({"kind": "bot"}, "account", None),
        ({"kind": "user"}, "account", None),
    ],
)
async def test_each_kind_of_telegram_name_takes_one_call(sandbox, reader, chat, type, subtype):
    await sandbox.script(TelegramChat("frogs", **chat))
    [placed] = (await reader.bundle("https://t.me/frogs/7")).rows
    assert (placed.row.id, placed.row.fields.get("subtype")) == (f"{type}:tg:frogs", subtype)
    assert (await sandbox.bill()).calls == 1


async def test_an_unused_telegram_name_is_not_found(sandbox, reader):
    await sandbox.script(TelegramChat("frogs", state="gone"))
    assert (await reader.bundle("https://t.me/frogs")).status is Status.NOT_FOUND


@pytest.mark.parametrize("domain", ["frog.com", "frog.xyz", "frog.io"])
async def test_a_site_gets_its_page_and_fingerprint(sandbox, reader, domain):
    url = f"https://{domain}/"
    page = Page(url, title="Frog", trackers=["G-ABCDE12345"], links=["https://t.me/frogs"])
    await sandbox.script(page, Domain(domain, registrar="NameSilo, LLC", created_at=DAY))
    fields = await reader.fields(url)
    data = fields["data"]
    assert (fields["title"], fields["outbound_urls"], fields["owed"]) == ("Frog", ["https://t.me/frogs"], [])
    assert (data["registrar"], data["registrarId"], data["domainCreatedDate"]) == (
        "NameSilo, LLC",
        "1479",
        DAY,
    )
    assert (data["trackers"], "latest" in data["urlscan"]) == (["G-ABCDE12345"], True)
    assert (await sandbox.bill()).calls == 3


@pytest.mark.parametrize("pattern", ["landing", "article", "app_shell", "parked", "bare"])
async def test_each_pattern_is_told(sandbox, reader, pattern):
    await sandbox.script(Page("https://frog.com/", pattern=pattern))
    assert (await reader.fields("https://frog.com/"))["data"]["pattern"] == pattern.replace("bare", "none")


async def test_an_undated_article_gets_its_date_from_the_feed(sandbox, reader):
    url = "https://frog.com/news/hop"
    await sandbox.script(Page(url, pattern="undated_article", published_at=DAY))
    assert (await reader.fields(url))["published_at"] == DAY
    assert (await sandbox.bill()).calls == 4


async def test_a_short_link_is_expanded_in_one_call(sandbox, reader):
    await sandbox.script(ShortLink("https://t.co/abc", destination="https://twitter.com/frog"))
    assert (await reader.bundle("https://t.co/abc")).redirect == "https://x.com/frog"
    assert (await sandbox.bill()).calls == 1


@pytest.mark.parametrize("chosen", [KEYED, Settings()], ids=["keyed", "keyless"])
async def test_every_probe_is_answered(reader, chosen):
    for platform in (all_platforms()[name] for name in ("x", "tg", "web")):
        for provider in platform.providers(chosen):
            if provider.probe and not provider.missing_key:
                route = route_of([provider, *platform.providers(chosen)], provider.probe.kind)
                results = await route.fetch(RecordingCall(reader.http), [provider.probe])
                assert results[provider.probe].status is Status.OK, provider.name
