from collections import Counter
from datetime import UTC, datetime

import feedparser
import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from socialrec.sandbox.facts import Domain, Page, Repo, ShortLink, TelegramChat, YouTubeVideo

YOUTUBE = "www.googleapis.com/youtube/v3"
THEN = datetime(2025, 3, 4, 5, 6, 7, tzinfo=UTC)


async def test_a_channel_has_a_feed_and_a_portal_has_a_button(sandbox, ask):
    await sandbox.script(TelegramChat("Gate", name="<b>", followers=11_286_994, guard_bot="safeguard_x_bot"))
    feed = Html((await ask("t.me/s/gate")).text)
    assert feed.css_first(".tgme_channel_info_header_title").text() == "<b>"
    assert feed.css_first(".counter_value").text() == "11.3M"
    assert feed.css_first("a.url_button").attributes["href"].startswith("http://t.me/safeguard_x_bot?start=-100")
    assert Html((await ask("t.me/gate")).text).css_first(".tgme_page_extra").text() == "11 286 994 subscribers"


@pytest.mark.parametrize(
    ("chat", "extra"),
    [
        (TelegramChat("n", kind="group", followers=1800), "1 800 members, 200 online"),
        (TelegramChat("n", kind="restricted_channel", followers=5), "5 subscribers"),
        (TelegramChat("n", kind="bot"), "@n"),
        (TelegramChat("n", kind="user"), "@n"),
        (TelegramChat("n", state="gone"), None),
    ],
)
async def test_any_other_name_redirects_to_its_card_in_one_call(sandbox, ask, chat, extra):
    await sandbox.script(chat)
    card = Html((await ask((await ask("t.me/s/n")).headers["location"])).text)
    found = card.css_first(".tgme_page_extra")
    assert (found and found.text(strip=True)) == extra
    bill = await sandbox.bill()
    assert (bill.requests, bill.calls, bill.lookups) == (2, 1, 1)


async def test_invented_sites_vary_and_every_redirect_ends(ask):
    seen = Counter()
    for n in range(200):
        url = f"https://site{n}.fun/"
        for _ in range(3):
            reply = await ask(url)
            seen[reply.status_code] += 1
            if not reply.is_redirect:
                break
            location = reply.headers["location"]
            url = url.rstrip("/") + location if location.startswith("/") else location
        assert not reply.is_redirect
    assert seen.keys() == {200, 301, 302, 404, 410}
    assert seen[200] > 175


async def test_an_undated_article_has_its_date_in_its_feed(sandbox, ask):
    await sandbox.script(Page("https://paper.com/a/b?c=1", pattern="undated_article", published_at=THEN))
    page = await ask("www.paper.com/a/b?c=1")
    assert "2025" not in page.text
    address = Html(page.text).css_first("link[type='application/rss+xml']").attributes["href"]
    entry = feedparser.parse((await ask(f"www.paper.com{address}")).content).entries[0]
    assert (entry.link, entry.published_parsed[:3]) == ("https://www.paper.com/a/b?c=1", (2025, 3, 4))


async def test_a_scripted_page_is_sent_as_it_is(sandbox, ask):
    await sandbox.script(Page("a.com/x/", status=418, body=b"\xff\0", headers={"content-type": "a/b", "X-A": "1"}))
    reply = await ask("www.a.com/x")
    assert (reply.status_code, reply.content) == (418, b"\xff\0")
    assert (reply.headers["content-type"], reply.headers["x-a"]) == ("a/b", "1")


async def test_pages_can_be_padded(sandbox, ask):
    await sandbox.configure(page_bytes=1_000_000)
    assert 1_000_000 <= len((await ask("example.com/")).content) < 1_002_000


async def test_the_bootstrap_leads_to_a_registry_that_agrees_with_urlscan(sandbox, ask):
    await sandbox.script(Domain("a.xyz", registrar="NameSilo, LLC", created_at=THEN, scans=2))
    services = (await ask("data.iana.org/rdap/dns.json")).json()["services"]
    [base] = next(bases for tlds, bases in services if "xyz" in tlds)
    record = (await ask(f"{base}domain/a.xyz")).json()
    assert {"eventAction": "registration", "eventDate": "2025-03-04T05:06:07.0Z"} in record["events"]
    assert record["entities"][1]["publicIds"][0]["identifier"] == "1479"
    scans = (await ask('urlscan.io/api/v1/search/?q=page.domain:"a.xyz"&size=1')).json()
    assert (scans["total"], [row["task"]["time"] for row in scans["results"]]) == (
        2,
        ["2025-03-04T07:06:07.000Z"],
    )
    assert (await sandbox.bill())["rdap"].calls == 1


async def test_a_share_code_leads_to_one_post_in_every_form(ask):
    forms = ("vm.tiktok.com/ZMabc/", "vt.tiktok.com/ZMabc", "www.tiktok.com/t/ZMabc/")
    [place] = {(await ask(form, method="HEAD")).headers["location"] for form in forms}
    assert "/video/" in place
    assert "/comments/" in (await ask("www.reddit.com/r/a/s/AbCdEfGhIj")).headers["location"]


async def test_short_links_treat_a_browser_differently(sandbox, ask):
    await sandbox.script(ShortLink("https://t.co/a", destination="https://b.com/"))
    browser = {"User-Agent": "Mozilla/5.0"}
    assert (await ask("t.co/a")).headers["location"] == "https://b.com/"
    assert 'content="0;URL=https://b.com/"' in (await ask("t.co/a", headers=browser)).text
    assert (await ask("www.instagram.com/share/p/a")).is_redirect
    assert not (await ask("www.instagram.com/share/p/a", headers=browser)).is_redirect


async def test_a_dead_tiktok_link_leads_home(sandbox, ask):
    await sandbox.script(ShortLink("https://vm.tiktok.com/Z/", state="gone"))
    assert (await ask("vt.tiktok.com/Z")).headers["location"] == "https://www.tiktok.com/?_r=1"


async def test_a_videos_channel_is_the_same_by_id_handle_and_page(sandbox, ask):
    await sandbox.script(YouTubeVideo("gone", state="gone"))
    [video] = (await ask(f"{YOUTUBE}/videos?part=snippet&id=jNQXAC9IVRw,gone")).json()["items"]
    channel_id = video["snippet"]["channelId"]
    [channel] = (await ask(f"{YOUTUBE}/channels?part=snippet&id={channel_id}")).json()["items"]
    handle = channel["snippet"]["customUrl"]
    assert (channel["id"], len(channel_id), "statistics" in video) == (channel_id, 24, False)
    assert (await ask(f"{YOUTUBE}/channels?part=snippet&forHandle={handle}")).json()["items"] == [channel]
    assert channel_id in (await ask(f"www.youtube.com/c/{handle[1:]}")).text
    assert (await ask(f"{YOUTUBE}/channels?part=snippet")).status_code == 400


async def test_a_channel_id_never_seen_before_is_answered_as_itself(ask):
    channel_id = "UC" + "x" * 22
    [channel] = (await ask(f"{YOUTUBE}/channels?part=snippet&id={channel_id}")).json()["items"]
    assert channel["id"] == channel_id


async def test_a_renamed_repository_redirects_to_its_id(sandbox, ask):
    await sandbox.script(Repo("a/old", renamed_to="b/New"), Repo("a/taken", state="suspended"))
    repo = (await ask((await ask("api.github.com/repos/A/Old")).headers["location"])).json()
    assert (await sandbox.bill()).calls == 1
    assert repo == (await ask("api.github.com/repos/b/new")).json()
    assert (repo["full_name"], repo["owner"]["id"]) == (
        "b/New",
        (await ask("api.github.com/users/b")).json()["id"],
    )
    assert (await ask("api.github.com/repos/a/taken")).status_code == 451


async def test_slack_keeps_the_messages_that_it_accepts(sandbox, ask):
    assert (await ask("hooks.slack.com/services/T/B/s", {"text": "hi"})).text == "ok"
    assert (await ask("hooks.slack.com/services/T/B/s", {})).status_code == 400
    assert await sandbox.slack_messages() == [{"text": "hi"}]
