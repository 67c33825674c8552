"""The resolver of short links, against synthetic replies."""

import pytest

from socialrec.model import Result, Status
from socialrec.platforms.links import classify_raw
from socialrec.platforms.shortlinks import shortlink_provider
from tests.net.world import redirect, reply
from tests.support.scripted import Script, html_reply


async def expand(routes, url="https://t.co/abc", **options):
    target = classify_raw(url).target
    script = Script([shortlink_provider(target.kind, **options)], routes)
    return await script.look_up(target), script


def moved(location):
    return reply(b"", 301, location=location)


def by_method(head, get):
    replies = iter([head, get])

    async def handle(stream):
        await stream.send_all(next(replies))

    return handle


async def test_one_head_gives_the_canonical_destination_which_is_not_requested():
    result, script = await expand({"/abc": moved("https://twitter.com/frog?s=21")}, agent="curl/7")
    assert result == Result(Status.OK, redirect="https://x.com/frog")
    assert (script.requests, script.world.seen[0].headers["user-agent"]) == (["HEAD t.co/abc"], "curl/7")


async def test_another_spelling_of_the_same_link_is_followed():
    routes = {"/abc": moved("/abc/"), "/abc/": moved("https://bit.ly/next")}
    assert (await expand(routes))[0].redirect == "https://bit.ly/next"


@pytest.mark.parametrize(
    "page",
    [
        redirect("https://frog.example/"),
        html_reply('<noscript><META http-equiv="Refresh" content="0;URL=https://frog.example/"></noscript>'),
    ],
)
async def test_when_head_tells_nothing_one_get_is_tried(page):
    result, script = await expand({"/abc": by_method(reply(b"", 405), page)})
    assert (result.redirect, script.call.permits) == ("https://frog.example/", 1)


@pytest.mark.parametrize(
    ("code", "status"),
    [(200, Status.ERROR), (403, Status.ERROR), (500, Status.ERROR), (404, Status.NOT_FOUND)],
)
async def test_only_a_missing_link_is_not_found(code, status):
    assert (await expand({"/abc": reply(b"", code)}))[0].status is status


async def test_a_rate_limit_slows_the_host_and_gets_no_second_request():
    result, script = await expand({"/abc": reply(b"", 429, retry_after=7)})
    assert (result.status, script.call.slowdowns, len(script.requests)) == (Status.ERROR, [7], 1)


@pytest.mark.parametrize("query", ["", "?next=/share/abc/"])
async def test_a_login_page_is_a_passing_failure(query):
    routes = {"/share/abc/": moved(f"/accounts/login/{query}")}
    result, script = await expand(routes, "https://www.instagram.com/share/abc/")
    assert (result, len(script.requests)) == (Result(Status.ERROR, "login_wall"), 1)


async def test_a_service_can_say_where_its_dead_links_lead():
    result, _ = await expand({"/abc": moved("https://home.example/")}, is_dead=lambda link: "home" in link.url)
    assert result.status is Status.NOT_FOUND


async def test_a_redirect_out_of_the_web_is_blocked():
    assert (await expand({"/abc": moved("javascript:alert(1)")}))[0].status is Status.BLOCKED
