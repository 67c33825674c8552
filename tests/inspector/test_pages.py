"""The inspector in headless Chromium, at desktop and phone widths in both themes."""

import gzip
import itertools
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.inspector.scene import API_TOKEN, HOSTILE, ODD_SITE, SITE_BODY
from tests.support.world import new_address

pytestmark = pytest.mark.xdist_group("inspector")

NUMBERS = itertools.count()
SOUNDNESS = """() => {
  document.querySelectorAll("details").forEach((each) => (each.open = true));
  const links = [...document.querySelectorAll("a[href]")].map((each) => [each.getAttribute("href"), each.rel]);
  return {
    injected: document.querySelectorAll("img, image, iframe, [onerror], [onmouseover], li script").length,
    unsafe: links.filter(([href, rel]) => !/^[/#]/.test(href) && !(/^https?:/.test(href) && /noreferrer/.test(rel))),
    overflow: document.documentElement.scrollWidth > innerWidth,
    scheme: getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128 ? "dark" : "light",
  };
}"""


def read(page, selector="main"):
    """Its text, once the page is known to be harmless, in its theme and no wider than the screen."""
    assert page.evaluate(SOUNDNESS) == {"injected": 0, "unsafe": [], "overflow": False, "scheme": page.scheme}
    return " ".join(page.inner_text(selector).split())


def search(page, text):
    page.fill("[name=q]", text)
    with page.expect_navigation():
        page.press("[name=q]", "Enter")


def listed(page):
    return page.locator(".tokens > li > code").all_inner_texts()


def test_a_token_opens_with_what_was_used_before_and_leads_to_its_wallet_and_account(site, page):
    page.goto("/nothing/here")
    assert "No such page" in read(page)
    search(page, f"https://dexscreener.com/solana/{site.hero.lower()}")
    said = read(page, "#headline")
    assert "Seen before. Its wallet" in said and "used by 1 earlier token, first by TOAD 10 hours before" in said
    assert "Its account x.com/frog: 1 earlier token, first TOAD (same wallet)" in said
    assert "x.com/pumpdotfun is a crowd's" in said
    picture = page.locator(".picture:visible")
    assert sorted(picture.locator(".token text:first-child").all_text_contents()) == ["POND", "TOAD"]
    assert picture.locator(".crowd").count() == 1
    assert "TOAD → Telegram t.me/pond" in page.inner_text("#related ul")
    moments = read(page, "#timeline")
    assert f"bio: first bio → {HOSTILE}" in moments and "frog.com not found" in moments
    assert "not_found" not in page.inner_text("main")

    picture.locator(".thing", has_text="wallet").click()
    assert "Tokens 2" in read(page, "#outcomes") and "Graduated 1" in page.inner_text("#outcomes").replace("\n", " ")
    assert listed(page) == [site.first, site.hero]
    search(page, "account:x:5433")
    assert (read(page, "h1"), listed(page)) == ("@frog", [site.first, site.hero])


def test_a_list_has_its_total_its_first_token_my_place_and_a_way_back(site, page):
    page.goto("/search?q=$usoh")
    assert "1 to 100 of 117 recorded tokens" in read(page) and listed(page) == site.many[:100]
    page.locator("[rel=next]").first.click()
    assert "101 to 117 of 117" in read(page) and listed(page) == site.many[100:]
    assert page.locator("[rel=prev]").get_attribute("href").endswith("page=1")
    page.click("text=Show latest first")
    assert listed(page) == site.many[:16:-1]


def test_the_overview_says_what_is_unfinished_and_why_and_leads_to_those_tokens(site, page):
    page.goto("/")
    assert "The daily cap is spent" in read(page, "#unfinished")
    assert "of a daily cap of $0.001" in page.inner_text(".figures")
    assert "_" not in page.inner_text("#statuses") and "bbc.com/news/0" in page.inner_text("#reused")
    assert "of $1.00" in page.inner_text("#spend") and "from the daily budget of $0.001" in page.text_content(".chart")
    page.click("#unfinished li a")
    assert "not read yet a budget's cap was reached" in read(page)
    assert listed(page) == [site.after_unread[0][0]]


def test_hostile_text_stays_text(site, page):
    response = page.goto(f"/token/{site.odd}")
    assert "script-src" not in response.headers["content-security-policy"]
    assert read(page, "h1 bdi") == HOSTILE and HOSTILE in page.inner_text("[data-signal=registrar]")
    for text in (HOSTILE, ODD_SITE, "@ann"):
        page.goto(f"/search?q={quote(text)}")
        assert site.odd in read(page)
    for path in ("/links?url=", "/token/", "/unfinished?status=pending&reason=budget&budget="):
        page.goto(path + quote("<img src=x onerror=alert(1)>"))
        assert "onerror" in read(page)


def test_the_live_page_adds_launches_and_changes_as_they_come_and_filters_them(site, page):
    page.goto("/live?only=seen")
    expect(page.locator("#state")).to_contain_text("Live", timeout=20_000)
    assert "Site gone: https://frog.com/" in page.text_content("#rows") and "Site gone" not in read(page)
    handle, address, now = f"new{next(NUMBERS)}", new_address(), site.world.clock()
    row = {
        "address": address,
        "symbol": HOSTILE,
        "created_at": now.isoformat(),
        "creator": site.odd_wallet,
        "links": [],
    }

    def record(**changes):
        headers = {"Authorization": f"Bearer {API_TOKEN}"}
        assert page.request.post("/v1/social-record-test", data=row | changes, headers=headers).ok

    page.check("[name=paused]")
    record()
    expect(page.locator("#state")).to_contain_text(re.compile(r"Paused, [1-9]"), timeout=20_000)
    assert page.locator(f"#launch-{address}").count() == 0
    page.uncheck("[name=paused]")
    assert re.search(r"wallet: \d earlier", read(page, f"#launch-{address}:visible"))

    record(links=[f"https://t.me/{handle}_chat"])
    page.select_option("[name=show]", "change")
    page.fill("[name=text]", f"@{handle}")
    assert f"Link added: https://t.me/{handle}_chat" in read(page, "#rows > li:visible")
    assert page.locator("#rows > li:visible").count() == 1
    assert page.url.endswith(f"/live?text=%40{handle}&show=change&only=seen")


def test_whatever_is_pasted_leads_to_its_page_with_no_script(site, scriptless):
    page, hero = scriptless, site.hero
    page.goto("/")
    search(page, f"CA: {hero}")
    assert page.url.endswith(f"/token/{hero}")
    links = ("https://pump.fun/coin/{}", "https://solscan.io/token/{}", "https://birdeye.so/token/{}?chain=solana")
    for form in (*links, "{}.", "\u200b{}\u2060"):
        assert page.request.get("/search", params={"q": form.format(hero)}).url.endswith(f"/token/{hero}")
    for text, expected in (
        ("@Frog", "of 2 recorded tokens"),
        ("pumpdotfun", "of 2 recorded tokens"),
        ("bbc.com", "of 117 recorded tokens"),
        (f"solscan.io/account/{site.wallet}", "of 2 recorded tokens"),
        (f"https://dexscreener.com/solana/{new_address()}", "often names a pool"),
        (f"{hero[:4]}…{hero[-4:]}", "shortened for display"),
        ("x.com", "are not tracked"),
        (".*", "No recorded token has this symbol"),
    ):
        assert expected in page.request.get("/search", params={"q": text}).text(), text


def test_an_earlier_token_counts_while_its_entry_is_pending_skipped_or_suspended(site, scriptless):
    for earlier, later in site.after_unread:
        assert site.world.entry({"address": earlier})["status"] in ("pending", "skipped_paid", "suspended")
        scriptless.goto(f"/token/{later}")
        assert scriptless.get_attribute("#headline a.symbol", "href") == f"/token/{earlier}"
        assert "1 earlier recorded token claimed" in scriptless.inner_text("[data-signal=account_reused]")


def test_a_stored_reply_is_saved_and_never_shown(site, scriptless):
    page = scriptless
    page.goto(f"/token/{site.hero}")
    link = page.locator("#timeline li", has_text="frog.com read").locator("a[download]").first
    with page.expect_download() as started:
        link.click()
    assert started.value.suggested_filename.endswith(".txt") and started.value.path().read_text() == SITE_BODY
    headers = page.request.get(link.get_attribute("href")).headers
    assert headers["content-type"] == "application/octet-stream" and headers["x-content-type-options"] == "nosniff"
    assert headers["content-disposition"].startswith("attachment") and "sandbox" in headers["content-security-policy"]
    assert SITE_BODY.encode() in gzip.decompress(page.request.get(f"/token/{site.hero}/evidence").body())


def test_every_link_of_a_tokens_page_works_and_a_wrong_path_gets_its_status(site, scriptless):
    page = scriptless
    page.goto(f"/token/{site.odd}")
    paths = {link.get_attribute("href") for link in page.locator("[href^='/links']").all()}
    assert len(paths) == 8
    assert [path for path in paths if site.odd not in page.request.get(path).text()] == []
    expected = {"/links?url=junk": 400, "/links": 400, "/search?q=a&page=0": 400, "/status?status=x": 400}
    expected |= {"/token/%00%ff": 404, "/reply/%ff/0": 404, "/token/x/evidence": 404}
    expected |= {"/search?q=%00%ff": 200, "/search?q=usoh&page=9": 200, "/status?status=ok": 200, "/unfinished": 200}
    assert {path: page.request.get(path).status for path in expected} == expected
    assert page.goto("/v1/nothing").json() == {"error": "Not Found"}
