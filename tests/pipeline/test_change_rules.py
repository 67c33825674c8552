"""What counts as a change, with no store."""

from datetime import UTC, datetime, timedelta

import pytest

from socialrec.model import Observation, Result, Status
from socialrec.pipeline.changes import wording
from socialrec.pipeline.changes.states import last_turn
from socialrec.platforms import rows
from socialrec.platforms.links import classify

START = datetime(2026, 1, 1, tzinfo=UTC)
SITE, POST, PROFILE = "https://frog.com/", "https://x.com/frog/status/1", "https://www.tiktok.com/@frog"


def page(**fields):
    data = {"pattern": fields.pop("pattern", "landing"), "addresses": fields.pop("addresses", [])}
    return rows.content("web", "frog.com", "site", url=SITE, data=data, **fields)


def history(url, words):
    results = {
        "ok": Result(Status.OK, rows=(page(),)),
        "parked": Result(Status.OK, rows=(page(pattern="parked"),)),
        "forward": Result(Status.OK, redirect="https://pump.fun/"),
        "error": Result(Status.ERROR, "http_502"),
        "exhausted": Result(Status.EXHAUSTED, "http_502"),
        **{name: Result(Status.OK, rows=(rows.account("tt", name, handle="frog"),)) for name in ("ann", "bob")},
    }
    return [
        Observation(
            classify(url).target,
            results.get(word) or Result(Status(word.removesuffix("?"))),
            START + timedelta(minutes=n),
            str(n),
            due_at=START if word.endswith("?") else None,
            spelling=url if url == SITE else None,
        )
        for n, word in enumerate(words.split())
    ]


@pytest.mark.parametrize(
    ("url", "words", "kind"),
    [
        (SITE, "ok error", None),
        (SITE, "ok error ok", None),
        (SITE, "ok blocked ok", None),
        (SITE, "blocked ok", None),
        (SITE, "error ok", "link_live"),
        (SITE, "parked ok", "link_live"),
        (SITE, "ok error exhausted", "site_gone"),
        (SITE, "ok parked", "site_gone"),
        (SITE, "ok blocked not_found not_found", "site_gone"),
        (SITE, "not_found parked", None),
        (SITE, "ok forward", "site_changed"),
        (POST, "error ok", None),
        (POST, "ok exhausted", None),
        (POST, "ok not_found?", None),
        (POST, "ok not_found? not_found", "post_deleted"),
        (PROFILE, "ann not_found", "account_gone"),
        (PROFILE, "ann not_found ann", "link_live"),
        (PROFILE, "ann not_found bob", "handle_changed_owner"),
        (PROFILE, "not_found bob", "link_live"),
    ],
)
def test_turns(url, words, kind):
    turn = last_turn(classify(url), history(url, words))
    assert (turn and turn.kind) == kind


@pytest.mark.parametrize(
    ("before", "after", "names"),
    [
        ({"body": "Price $1.20 up 3% 1 minute ago"}, {"body": "Price $9.1 up 12.5% 4 hours ago"}, []),
        ({"title": "Frog $1.2K"}, {"title": "Frog $3 M"}, []),
        ({"body": "Coming soon"}, {"body": "Buy Frog now"}, ["text"]),
        ({"addresses": ["A"]}, {"addresses": ["B"]}, ["addresses"]),
        ({"addresses": list("ABCDE")}, {"addresses": list("VWXYZ")}, []),
        ({"outbound_urls": ["https://solscan.io/tx/1"]}, {"outbound_urls": ["https://solscan.io/tx/2"]}, []),
        ({"outbound_urls": ["https://t.me/frog_a"]}, {"outbound_urls": ["https://t.me/frog_b"]}, ["links"]),
    ],
)
def test_pages(before, after, names):
    assert list(wording.in_page(page(**before).fields, page(**after).fields)[1]) == names


@pytest.mark.parametrize(
    ("before", "after", "names"),
    [
        ({"bio": "Up &amp; up https://t.co/a"}, {"bio": "Up & up  frog.com/a"}, []),
        ({"outbound_urls": ["https://t.co/a"]}, {"outbound_urls": ["https://frog.com/"]}, []),
        ({"bio": None}, {"bio": "Filled in"}, []),
        ({"bio": None, "empty": ["bio"]}, {"bio": "Written"}, ["bio"]),
        ({"outbound_urls": ["https://toad.com/"]}, {"outbound_urls": ["https://frog.com/"]}, ["outbound_urls"]),
    ],
)
def test_profiles(before, after, names):
    assert list(wording.in_profile(before, after)[1]) == names
