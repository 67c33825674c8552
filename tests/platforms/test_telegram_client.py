"""Telegram's public pages. They are synthetic unless a test's name says that they are recorded."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from socialrec.model import Status, Target
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.telegram.client import providers
from socialrec.platforms.telegram.pages import MAX_POSTS_TEXT, read_page
from socialrec.settings import Settings
from tests.net.world import redirect
from tests.support.scripted import Script, assert_storable, html_reply
from tests.support.shared import sample

FROGS = Target("tg_channel", "frogs")


def post(number, text="", button=None, label="Tap to verify"):
    keyboard = f'<a class="tgme_widget_message_inline_button url_button" href="{button}"><span>{label}</span></a>'
    return f"""<div class="tgme_widget_message" data-post="frogs/{number}">
        <div class="tgme_widget_message_text js-message_reply_text">an earlier post</div>
        <div class="tgme_widget_message_text js-message_text">{text}</div>
        <span class="tgme_widget_message_views">1.2K</span>
        <a class="tgme_widget_message_date"><time datetime="2026-01-02T03:04:05+00:00"></time></a>
        {keyboard if button else ""}</div>"""


def feed(*posts):
    return f"""<div class="tgme_channel_info">
        <div class="tgme_channel_info_header_title"><span>Frogs</span></div>
        <div class="tgme_channel_info_counter"><span>3.61K</span> <span>subscribers</span></div>
        <div class="tgme_channel_info_description">Hop<br/><a href="https://frog.example/">site</a></div>
        </div>{"".join(posts)}"""


def card(extra):
    return f"""<div class="tgme_page"><div class="tgme_page_title"><span>Frogs</span></div>
        <div class="tgme_page_extra">{extra}</div><a class="tgme_action_button_new">View in Telegram</a></div>"""


def script(feed_reply, card_reply=b""):
    return Script(providers(Settings()), {"/s/frogs": feed_reply, "/frogs": card_reply})


def fields_of(html):
    [row] = read_page("frogs", html).rows
    return row.fields


def recorded(name):
    return sample(f"telegram/{name}.html").read_text(encoding="utf-8")


async def test_a_channel_takes_one_request_and_keeps_its_posts_newest_first():
    links = '<a href="https://twitter.com/frog">X</a> <a href="?q=%23tag">#tag</a>'
    channel = script(html_reply(feed(post(1, "first"), post(2, f"CA:<br/><code>abc</code> {links}"))))
    [row] = (await channel.look_up(FROGS)).rows
    assert (channel.requests, channel.call.permits) == (["GET t.me/s/frogs"], 0)
    assert (row.id, row.fields["subtype"], row.fields["description"]) == (
        "venue:tg:frogs",
        "channel",
        "Hop\nsite",
    )
    assert row.fields["metrics_latest"] == {"members": 3610}
    assert row.fields["outbound_urls"] == ["https://frog.example/", "https://x.com/frog"]
    at = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    assert row.fields["data"]["posts"] == [
        {"id": 2, "published_at": at, "views": 1200, "text": "CA:\nabc X #tag"},
        {"id": 1, "published_at": at, "views": 1200, "text": "first"},
    ]


async def test_what_has_no_feed_gets_its_card_under_a_second_permit():
    group = script(redirect("https://t.me/frogs"), html_reply(card("12 members")))
    assert (await group.look_up(FROGS)).rows[0].fields["subtype"] == "group"
    assert (group.requests, group.call.permits) == (["GET t.me/s/frogs", "GET t.me/frogs"], 1)


@pytest.mark.parametrize(
    ("extra", "subtype", "metrics"),
    [
        ("1 subscriber", "channel", {"members": 1}),
        ("no subscribers", "channel", {"members": 0}),
        ("1\xa0234 members, 56 online", "group", {"members": 1234, "online": 56}),
    ],
)
def test_the_counts_on_a_card(extra, subtype, metrics):
    fields = fields_of(card(extra))
    assert (fields["subtype"], fields["metrics_latest"]) == (subtype, metrics)


@pytest.mark.parametrize(
    ("button", "guard"),
    [
        ("http://t.me/SafeGuard?start=-1001", {"guard_bot": "safeguard", "guard_known": True}),
        (
            "https://t.me/safeguard_xbot/app",
            {"guard_bot": "safeguard_xbot", "guard_known": False, "guard_imitates": "safeguard"},
        ),
        ("https://t.me/doorbot", {"guard_bot": "doorbot", "guard_known": False}),
        ("https://t.me/+AbCdEf123", {"guard_known": False}),
    ],
)
def test_a_portal_names_its_guard(button, guard):
    fields = fields_of(feed(post(1), post(7, "Are you human?", button)))
    assert fields["subtype"] == "portal"
    assert {name: value for name, value in fields["data"].items() if name.startswith("guard")} == guard


def test_a_link_to_the_real_guard_does_not_hide_a_fake_one():
    real, fake = (
        post(2, "", "https://t.me/safeguard", "About"),
        post(1, "By @Safeguard", "https://t.me/evilbot"),
    )
    data = fields_of(feed(fake, real))["data"]
    assert (data["guard_bot"], data["guard_known"], data["guard_imitates"]) == ("evilbot", False, "safeguard")


@pytest.mark.parametrize(
    "posts",
    [
        [post(1, "", "https://frog.example/verify")],
        [post(1, "", "https://t.me/buybot", "Buy")],
        [post(number, "", "https://t.me/doorbot") for number in range(6)],
    ],
)
def test_other_buttons_make_no_portal(posts):
    assert fields_of(feed(*posts))["subtype"] == "channel"


async def test_the_text_that_is_kept_of_a_large_feed_is_bounded():
    large = script(html_reply(feed(*[post(number, "x" * 5000) for number in range(30)])))
    posts = (await large.look_up(FROGS)).rows[0].fields["data"]["posts"]
    assert (len(posts), posts[0]["id"]) == (20, 29)
    assert sum(len(one.get("text", "")) for one in posts) == MAX_POSTS_TEXT


@pytest.mark.parametrize(
    "page",
    [
        html_reply("<h1>Sign in to the Wi-Fi</h1>"),
        html_reply('<div class="tgme_page">'),
        html_reply('<div class="tgme_channel_info">'),
        html_reply("", 404),
        html_reply("", 502),
    ],
)
async def test_a_page_that_is_not_recognised_is_a_passing_failure(page):
    with pytest.raises(Doubt) as caught:
        await script(page).look_up(FROGS)
    assert caught.value.result.status is Status.ERROR


async def test_a_rate_limit_pauses_telegram():
    with pytest.raises(Paused):
        await script(html_reply("", 429)).look_up(FROGS)


@settings(deadline=None, max_examples=200)
@given(st.sampled_from([feed(post(1, "a", "https://t.me/doorbot")), card("1 member, 2 online")]), st.data())
def test_a_damaged_page_is_read_or_not_recognised_but_never_not_found(page, data):
    start = data.draw(st.integers(0, len(page)))
    insert = data.draw(st.text(st.characters() | st.sampled_from('<>"/9٩²K.'), max_size=30))
    result = read_page("frogs", page[:start] + insert + page[start + data.draw(st.integers(0, 40)) :])
    if result is not None:
        assert result.status is Status.OK
        assert_storable(result)


def test_the_recorded_feed():
    fields = fields_of(recorded("feed_channel"))
    assert (fields["title"], fields["description"]) == ("Pavel Durov", "Founder of Telegram.")
    assert fields["metrics_latest"] == {"members": 11_300_000, "photos": 101, "videos": 45, "links": 195}
    assert "https://ioai-official.org/republic-of-kazakhstan/" in fields["outbound_urls"]
    data = fields["data"]
    assert (fields["subtype"], data["verified"], data["rounded_counts"]) == ("channel", True, True)
    assert [(one["id"], one["views"]) for one in data["posts"]] == [
        (539, 826_000),
        (538, 2_150_000),
        (537, 2_210_000),
    ]
    assert data["posts"][0]["text"].startswith("🏆 The International Olympiad in AI finished yesterday in Astana.\n\n")
    assert data["posts"][0]["published_at"] == datetime(2026, 8, 8, 21, 11, 14, tzinfo=UTC)
    assert data["avatar_url"].startswith("https://cdn4.telesco.pe/file/")


def test_the_recorded_cards_of_a_channel_and_a_group():
    channel, group = fields_of(recorded("card_channel")), fields_of(recorded("card_group"))
    assert (channel["subtype"], channel["title"], channel["data"]["verified"]) == (
        "channel",
        "Pavel Durov",
        True,
    )
    assert channel["metrics_latest"] == {"members": 11_286_994}
    assert (group["subtype"], group["metrics_latest"]) == ("group", {"members": 97_957, "online": 4138})
    assert "Read them! @Rules_for_Python\n\nA group" in group["description"]
    assert len(group["outbound_urls"]) == 5


def test_the_recorded_bot_and_user_are_accounts():
    [bot], [person] = (read_page("frogs", recorded(name)).rows for name in ("card_bot", "card_user"))
    assert (bot.id, bot.fields["name"], bot.fields["data"]["bot"]) == ("account:tg:frogs", "BotFather", True)
    assert bot.fields["metrics_latest"] == {"monthly_users": 8_122_955}
    assert bot.fields["bio"].startswith("BotFather is the one bot")
    assert (person.fields["name"], person.fields["data"]["bot"], person.fields["bio"]) == (
        "Example User",
        False,
        None,
    )


def test_the_recorded_unused_name():
    assert read_page("frogs", recorded("card_nonexistent")).status is Status.NOT_FOUND
