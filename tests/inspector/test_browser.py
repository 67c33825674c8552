"""The inspector in headless Chromium, served on loopback."""

import asyncio
import contextlib
import shutil
from types import SimpleNamespace

import pytest
import trio
from hypercorn.config import Config
from hypercorn.trio import serve
from playwright.async_api import async_playwright
from starlette.applications import Starlette

from socialrec.inspector import routes
from socialrec.sandbox.facts import Domain, Page, TelegramChat, Tweet, XUser
from socialrec.store import open_database
from tests.support.reading import launch
from tests.support.world import new_address, with_changes

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TWEET = "https://x.com/ann/status/7"
HOSTILE = "</title></text><script>alert(1)</script><img src=/loaded onerror=alert(1)>\"'{{7*7}}"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


async def browse(world, visit, *, paused=(), **options):
    """Runs `visit(page)`. No page may raise a dialog, break its own policy, or load anything but itself."""

    async def drive(url):
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
            page, troubles = await browser.new_page(base_url=url, **options), []
            page.set_default_timeout(20_000)

            async def only_our_pages(route):
                request = route.request
                if request.is_navigation_request() and request.url.startswith(url):
                    await route.continue_()
                else:
                    troubles.append(request.url)
                    await route.abort()

            await page.route("**/*", only_our_pages)
            page.on("dialog", lambda dialog: troubles.append(dialog.message))
            page.on("console", lambda said: "Content Security" in said.text and troubles.append(said.text))
            await visit(page)
            await browser.close()
            return troubles

    async with serving(world, dict(paused)) as url:
        assert await trio.to_thread.run_sync(asyncio.run, drive(url)) == []


@contextlib.asynccontextmanager
async def serving(world, paused):
    settings, config = with_changes(world.settings, daily_budget=5), Config()
    config.bind, config.errorlog = ["127.0.0.1:0"], None
    async with open_database(settings) as database, trio.open_nursery() as nursery:
        app = Starlette(routes=routes(database, settings, lambda: SimpleNamespace(paused=paused)))
        [url] = await nursery.start(serve, app, config)
        yield url
        nursery.cancel_scope.cancel()


async def search(page, text):
    await page.fill("[name=q]", text)
    async with page.expect_navigation():
        await page.press("[name=q]", "Enter")
    return await page.inner_text("main")


async def test_with_no_script_one_can_search_and_walk_from_token_to_token(world):
    first, second, third = (launch(n, TWEET, symbol=name) for n, name in enumerate(("ONE", "$Two", "THREE")))
    await world.record(first, second, third)

    async def visit(page):
        await page.goto("/")
        assert second["address"] in await search(page, "two")
        await page.click("a.symbol")
        signal = page.locator("[data-signal=post_reused]")
        await signal.locator("summary").click()
        assert "1 earlier recorded token linked this post" in await signal.inner_text()
        assert await signal.locator("a.symbol").all_inner_texts() == ["ONE"]
        await page.locator(".picture.wide .chip.later").first.click()
        assert page.url.endswith(third["address"])

        assert "3 recorded tokens" in await search(page, "twitter.com/bob/status/7?s=20")
        assert "no earlier recorded token" in await search(page, f" {first['address']} ")
        assert "Not recorded" in await search(page, new_address())
        assert "No recorded token has this symbol" in await search(page, ".*")
        for path, status in (("/links?url=junk", 400), ("/links", 400), ("/token/%00%ff", 404)):
            assert (await page.goto(path)).status == status
        assert (await page.goto("/search?q=%00%ff")).status == 200

    await browse(world, visit, java_script_enabled=False)


async def test_every_link_from_a_tokens_page_leads_to_those_that_share_it(world):
    await world.sandbox.script(Tweet("7", author="ann"), Page("https://frog.com/", trackers=["G-SHARED1234"]))
    urls = (TWEET, "https://x.com/ann", "https://t.me/frog", "https://frog.com/")
    rows = [launch(minute, *urls, image="https://frog.com/a.png") for minute in range(102)]
    await world.record(*rows)

    async def visit(page):
        await page.goto(f"/token/{rows[-1]['address']}")
        assert set(await page.locator(".picture.wide .more text").all_text_contents()) == {"+98"}
        paths = {await link.get_attribute("href") for link in await page.locator("[href^='/links']").all()}
        assert len(paths) == 7
        for path in paths:
            await page.goto(path)
            assert await page.inner_text("h1") == "102 recorded tokens"
        await page.click("[rel=next]")
        assert await page.locator(".tokens code").all_inner_texts() == [row["address"] for row in rows[100:]]

    await browse(world, visit)


async def test_the_overview_has_statuses_money_pauses_and_reuse(world):
    await world.sandbox.script(Tweet("8", state="gone"))
    await world.record(*(launch(n, TWEET, "https://www.bbc.com/") for n in range(3)), daily_budget=5)
    await world.record(launch(4, "https://x.com/ann/status/8"), budget=2, budget_name="backtest")

    async def visit(page):
        await page.goto("/")
        assert (await page.inner_text("#statuses")).split() == ["ok", "6", "not_found", "1"]
        assert (await page.inner_text("#paused")).split() == ["apify", "quota"]
        assert (await page.inner_text("#reused ul")).split() == ["X", "x.com/ann/status/7", "3", "tokens"]
        assert "of $2.00" in await page.inner_text("#spend")
        assert "from the daily budget of $5.00" in await page.text_content(".chart")

    await browse(world, visit, paused={"apify": "quota"})


async def test_an_empty_store_says_how_to_fill_it(world):
    async def visit(page):
        await page.goto("/")
        assert "Nothing is recorded here yet" in await page.inner_text("main")

    await browse(world, visit)


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
async def test_hostile_text_stays_text_and_fits_the_screen(world, width, scheme):
    site, long = "https://frog.com/a\"onmouseover='alert(1)'" + "x" * 900, "W" * 400
    await world.sandbox.script(
        Tweet(
            "7",
            author="ann",
            text=HOSTILE + long,
            links=["javascript:alert(1)"],
            photo="https://frog.com/a.png",
        ),
        XUser("ann", name=HOSTILE, bio="\u202e" + HOSTILE, link="javascript:alert(1)"),
        TelegramChat("frog", name=HOSTILE, bio=HOSTILE),
        Page(site, pattern="landing", title=HOSTILE, text=HOSTILE, links=["data:text/html,x", site]),
        Domain("frog.com", registrar=HOSTILE + long),
    )
    urls = (TWEET, "https://x.com/ann", "https://t.me/frog", site)
    image = "ipfs://QmbWqxBEKC3P8tqsKc98xmWNzrzDtRLMiMPL8wBuTGsMnR"
    rows = [launch(minute, *urls, symbol=HOSTILE, image=image) for minute in range(2)]
    await world.record(*rows, budget=1, budget_name=HOSTILE)
    world.db.accounts.update_many({}, {"$push": {"outbound_urls": "javascript:alert(1)"}})

    async def check(page):
        assert await page.locator("script, img, image, iframe, [onerror], [onmouseover]").count() == 0
        for link in await page.locator("a[href]").all():
            href = await link.get_attribute("href")
            assert href.startswith(("/", "#", "https://", "http://"))
            assert href[0] in "/#" or "noreferrer" in await link.get_attribute("rel")
        assert await page.evaluate("document.documentElement.scrollWidth") <= width

    async def visit(page):
        response = await page.goto(f"/token/{rows[1]['address']}")
        assert response.headers["content-security-policy"].startswith("default-src 'none'")
        assert await page.inner_text("h1 bdi") == HOSTILE
        assert HOSTILE in await page.inner_text("[data-signal=registrar]")
        assert await page.locator(".picture:visible").count() == 1
        brightness = await page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (brightness < 128) == (scheme == "dark")
        await page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        await check(page)
        for text in (HOSTILE, site):
            assert rows[0]["address"] in await search(page, text)
            await check(page)
        for path in ("/", "/links?url=<script>alert(1)</script>", "/token/<img src=x onerror=alert(1)>"):
            await page.goto(path)
            await check(page)

    await browse(world, visit, viewport={"width": width, "height": 800}, color_scheme=scheme)
