"""Fields, text, targets, the rows that need no request, and the limits."""

import pytest

from socialrec.model import Target
from socialrec.platforms.links import (
    NotCanonical,
    classify,
    classify_raw,
    parse_canonical,
    to_canonical,
    to_canonical_all,
    urls_in_field,
    urls_in_text,
)
from socialrec.urls import MAX_URL_LENGTH
from socialrec.urls.typed import MAX_FIELD_LENGTH

PROFILE, CHANNEL = "https://x.com/otter", "https://t.me/otter"


@pytest.mark.parametrize(
    ("field", "raw", "urls"),
    [
        ("twitter", "@otter", [PROFILE]),
        ("Twitter", "https://@otter/ ", [PROFILE]),
        ("telegram", " @otter", [CHANNEL]),
        ("website", "@otter", []),
        ("twitter", "otter", []),
        ("twitter", "@sixteen_letters_", []),
        ("telegram", PROFILE, [PROFILE]),
    ],
)
def test_a_fields_name_matters_only_for_a_bare_handle(field, raw, urls):
    assert urls_in_field(field, raw) == urls


@pytest.mark.parametrize("between", ["", " ", ",", ", ", "\n", " | ", "/", "?s=21", " and ", ";"])
def test_two_urls_in_one_field_are_two_entries(between):
    assert urls_in_field("website", PROFILE + between + CHANNEL) == [PROFILE, CHANNEL]


def test_a_social_link_pasted_after_a_home_page_is_its_own_entry():
    assert urls_in_field("website", "https://otter.example/" + PROFILE) == ["https://otter.example/", PROFILE]


def test_urls_without_a_scheme_are_split_too():
    assert urls_in_field("website", "x.com/otter, t.me/otter") == [PROFILE, CHANNEL]


@pytest.mark.parametrize("url", [PROFILE, "https://otter.example/a/b/", "https://otter.example/?id=1"])
def test_a_url_pasted_twice_is_one_entry(url):
    assert urls_in_field("website", url + url) == [url]


@pytest.mark.parametrize(
    "url",
    [
        f"https://otter.example/?next={PROFILE}",
        f"https://otter.example/?all={PROFILE},{CHANNEL}",
        f"https://otter.example/?text=see%20{PROFILE}",
        f"https://web.archive.org/web/2020/{PROFILE}",
        f"https://r.jina.ai/{PROFILE}",
    ],
)
def test_a_url_inside_another_is_not_split_off(url):
    assert urls_in_field("website", url) == [url]


def test_urls_in_text_come_without_the_sentence_around_them():
    text = "Run main.py.Then see (https://a.example/b_(c)), t.me/otter! Or otter.xyz… a@mail.com costs 1.5 SOL"
    assert urls_in_text(text) == ["https://a.example/b_(c)", CHANNEL, "https://otter.xyz"]


def test_to_canonical_all_keeps_order_and_drops_junk_and_repeats():
    assert to_canonical_all(["t.me/otter/7", "TBA", "twitter.com/otter", CHANNEL]) == [CHANNEL, PROFILE]


def test_a_canonical_url_is_taken_apart():
    url = parse_canonical("http://a.example:81/b//c%20d/?e=f+%26&e=g#/h")
    assert (url.scheme, url.host, url.origin) == ("http", "a.example", "http://a.example:81")
    assert (url.segments, url.fragment) == (("b", "c%20d"), "/h")
    assert (url.param("e"), url.param("z")) == ("f &", None)


@pytest.mark.parametrize("url", ["https://twitter.com/otter", "TBA", "https://me:secret@a.example/"])
def test_a_url_that_is_not_canonical_raises_without_being_shown(url):
    with pytest.raises(NotCanonical) as raised:
        parse_canonical(url)
    assert url not in str(raised.value)


@pytest.mark.parametrize(
    ("raw", "platform", "kind", "key", "url"),
    [
        ("x.com/a/status/007", "x", "x_tweet", "7", None),
        ("instagram.com/stories/Otter/1", "ig", "instagram_profile", "otter", None),
        ("instagram.com/share/p/Ab", "ig", "instagram_share", "Ab", "https://www.instagram.com/share/p/Ab/"),
        ("vm.tiktok.com/Ab", "tt", "tiktok_shortlink", "Ab", "https://vm.tiktok.com/Ab/"),
        ("reddit.com/u/ab/s/Cd", "rd", "reddit_share", "Cd", "https://www.reddit.com/user/ab/s/Cd"),
        ("youtube.com/@Ab", "yt", "youtube_handle", "ab", None),
        ("youtube.com/user/Ab", "yt", "youtube_user", "ab", None),
        ("youtube.com/c/Ab/videos", "yt", "youtube_custom", "ab", "https://www.youtube.com/c/Ab"),
        ("github.com/A/B", "gh", "github_repo", "a/b", None),
        ("t.me/Otter", "tg", "tg_channel", "otter", None),
        ("http://www.a.example/B/?c", "web", "page", "a.example/B?c", "http://www.a.example/B/?c"),
        ("bit.ly/Ab", "web", "shortlink", "bit.ly/Ab", "https://bit.ly/Ab"),
    ],
)
def test_a_link_names_its_target(raw, platform, kind, key, url):
    link = classify_raw(raw)
    assert (link.platform, link.target, link.target.url) == (platform, Target(kind, key), url)


def test_a_pages_target_ignores_only_scheme_www_and_a_trailing_slash():
    same = ["http://a.example/b", "https://www.a.example/b/"]
    others = ["a.example/B", "m.a.example/b", "a.example/b?t=1", "a.example/b#/c", "a.example:81/b"]
    assert len({classify_raw(raw).target for raw in same}) == 1
    assert len({classify_raw(raw).target for raw in same + others}) == 1 + len(others)


def test_an_invite_has_a_key_and_nothing_to_look_up():
    link = classify("https://t.me/+Ab12")
    assert (link.key, link.target, link.row) == ("Ab12", None, None)


def test_searches_intents_and_trends_have_rows_whose_keys_cannot_collide():
    links = [classify(f"https://x.com/{path}") for path in ("search?q=7", "intent/post?text=7", "i/trending/7")]
    assert [link.target for link in links] == [None] * 3
    assert [(link.row.fields["subtype"], link.row.fields["platform_key"]) for link in links] == [
        ("search", "search:7"),
        ("intent", "intent:7"),
        ("trend", "trend:7"),
    ]


def test_an_intent_keeps_the_link_that_it_shares():
    row = classify("https://x.com/intent/post?text=Hi&url=https%3A%2F%2Ftwitter.com%2Fotter").row
    assert (row.fields["text"], row.fields["outbound_urls"]) == ("Hi", [PROFILE])
    assert row.id != classify("https://x.com/intent/post?text=Hi").row.id


def test_a_url_over_the_limit_is_junk_even_if_only_encoding_makes_it_so():
    longest = "https://a.example/".ljust(MAX_URL_LENGTH, "a")
    assert to_canonical(longest) == longest
    assert to_canonical(longest + "a") is None
    assert to_canonical(longest[:-1] + "é") is None


def test_a_field_over_the_limit_is_junk():
    assert urls_in_field("website", PROFILE.ljust(MAX_FIELD_LENGTH)) == [PROFILE]
    assert urls_in_field("website", PROFILE.ljust(MAX_FIELD_LENGTH + 1)) == []
