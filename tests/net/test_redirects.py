import pytest
import trio

from socialrec.net import TimedOut, TooManyRedirects
from tests.net.world import endlessly, redirect, reply

SITE = "http://site.example"


async def test_a_redirect_is_the_reply_unless_following_is_asked_for(http, world):
    world.routes["/a/b"] = redirect("../é?d")
    response = await http.get(f"{SITE}/a/b")
    assert (response.status, response.body, response.location) == (302, b"moved", f"{SITE}/%C3%A9?d")


async def test_five_hops_are_followed_and_not_six(http, world):
    world.routes = {f"/{hop}": redirect(f"/{hop + 1}") for hop in range(6)}
    assert (await http.get(f"{SITE}/1", follow=True)).url == f"{SITE}/6"
    with pytest.raises(TooManyRedirects):
        await http.get(f"{SITE}/0", follow=True)


async def test_a_loop_costs_six_requests(http, world):
    world.routes["/"] = redirect("/")
    with pytest.raises(TooManyRedirects) as caught:
        await http.get(SITE, follow=True)
    assert (len(world.seen), caught.value.sent) == (6, True)


async def test_the_caller_can_stop_at_any_hop(http, world):
    world.routes = {"/a": redirect("/b"), "/b": redirect("tg://resolve")}
    response = await http.get(f"{SITE}/a", follow=lambda url: url.startswith(SITE))
    assert (response.status, response.url, response.location) == (302, f"{SITE}/b", "tg://resolve")


@pytest.mark.parametrize("answer", [reply(status=302), redirect("http://["), redirect("/b", status=201)])
async def test_a_reply_that_leads_nowhere_is_returned(http, world, answer):
    world.routes["/"] = answer
    assert (await http.get(SITE, follow=True)).location is None
    assert len(world.seen) == 1


@pytest.mark.parametrize(
    ("location", "keys"),
    [
        ("http://SITE.example:80/next", ["k", "k", "k"]),
        ("http://other.example/next", ["k", None, None]),
        ("http://sub.site.example/next", ["k", None, None]),
        ("http://site.example:8080/next", ["k", None, None]),
    ],
)
async def test_secrets_stay_with_their_origin_and_are_not_brought_back(http, world, location, keys):
    world.routes = {"/": redirect(location, 307), "/next": redirect(f"{SITE}/end")}
    await http.get(SITE, headers={"plain": "p"}, secrets={"x-api-key": "k"}, follow=True)
    assert [seen.headers.get("x-api-key") for seen in world.seen] == keys
    assert [seen.headers["plain"] for seen in world.seen] == ["p"] * 3


@pytest.mark.parametrize(
    ("status", "method", "body"),
    [(301, "GET", b""), (302, "GET", b""), (303, "GET", b""), (307, "POST", b"[1]"), (308, "POST", b"[1]")],
)
async def test_only_307_and_308_repeat_a_post(http, world, status, method, body):
    world.routes["/"] = redirect("/next", status)
    await http.request("POST", SITE, json=[1], follow=True)
    assert (world.seen[1].method, world.seen[1].body) == (method, body)


async def test_a_head_stays_a_head(http, world):
    world.routes = {"/": reply(status=303, location="/next"), "/next": reply()}
    await http.request("HEAD", SITE, follow=True)
    assert [seen.method for seen in world.seen] == ["HEAD", "HEAD"]


async def test_the_body_of_a_followed_redirect_is_not_waited_for(http, world):
    world.routes["/"] = endlessly(b"HTTP/1.1 302 X\r\nlocation: /next\r\n\r\n", b"x", pause=0.01)
    assert (await http.get(SITE, follow=True)).body == b"ok"


async def test_one_deadline_covers_all_hops(http, world):
    async def slow(stream):
        await trio.sleep(0.1)
        await stream.send_all(redirect("/"))

    world.routes["/"] = slow
    with pytest.raises(TimedOut):
        await http.get(SITE, follow=True, seconds=0.25)


async def test_a_reply_holds_the_redirects_that_led_to_it(http, world):
    world.routes = {"/a": redirect("/b", 307), "/b": redirect("http://other.example/c", 303)}
    response = await http.request("POST", f"{SITE}/a", follow=True)
    assert [(hop.method, hop.url, hop.status, hop.headers["location"], hop.body) for hop in response.hops] == [
        ("POST", f"{SITE}/a", 307, "/b", b""),
        ("POST", f"{SITE}/b", 303, "http://other.example/c", b""),
    ]
    assert (response.method, response.url) == ("GET", "http://other.example/c")


async def test_a_redirect_that_was_not_followed_is_no_hop(http, world):
    world.routes["/"] = redirect("/next")
    response = await http.request("POST", SITE)
    assert (response.method, response.hops) == ("POST", ())
