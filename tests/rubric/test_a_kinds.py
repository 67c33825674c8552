"""A. Every kind and form of URL, each on an empty database."""

import attrs
import pytest

from socialrec.platforms.links import classify
from socialrec.sandbox.facts import (
    Community,
    Fact,
    InstagramPost,
    Page,
    RedditPost,
    ShortLink,
    TelegramChat,
    TikTokVideo,
    Tweet,
    XUser,
)
from tests.rubric.cases import object_ids, objects, requests, standing, was_not_tried

TWEET = "1850000000000000001"
VIDEO = "7400000000000000001"
POST = "https://www.reddit.com/r/otters/comments/1abc23/a_title/"
POST_FACT = RedditPost("1abc23", author="ann_rd", subreddit="otters")
ONE_TO_THREE, NONE_OR_ONE = range(1, 4), range(2)


@attrs.frozen
class Kind:
    id: str
    url: str
    calls: int
    """A ceiling, except that 0 is exact."""
    rows: tuple
    """Contents, accounts and venues: each a number or a range."""
    subtypes: tuple[str, ...] = ()
    series: int | range = 0
    status: str = "ok"
    allowed: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()
    holds: dict = attrs.field(factory=dict)
    """By collection, a query that one of its rows must match."""
    twin: str | None = None
    """Another form, which must give the same rows on the same database."""
    kind: str | None = None
    """How the stored URL must be classified."""


def both(kind, **forms):
    (first, first_url), (second, second_url) = forms.items()
    return (
        attrs.evolve(kind, id=f"{kind.id}-{first}", url=first_url, twin=second_url),
        attrs.evolve(kind, id=f"{kind.id}-{second}", url=second_url, twin=first_url),
    )


def on_both_hosts(kind):
    return both(kind, x=kind.url, twitter=kind.url.replace("x.com", "twitter.com"))


def classified(kind, name, url, **changes):
    return attrs.evolve(kind, id=f"classified-{name}", kind=name, url=url, **changes)


GONE = ("not_found",)
X_SEARCH = Kind("x_tweet_search", "https://x.com/search?q=%24OTTER&src=typed_query", 0, (1, 0, 0), ("search",))
INSTAGRAM_POST = Kind(
    "instagram_post",
    "https://www.instagram.com/reel/DAbCdEfGhIj/?igsh=abc",
    2,
    (1, 1, 0),
    ("post", "reel", "tv"),
    1,
    allowed=GONE,
    facts=(InstagramPost("DAbCdEfGhIj", author="ann_ig", product="clips"),),
    holds={"accounts": {"handle": "ann_ig", "bio": {"$ne": None}, "metrics_latest.followers": {"$gte": 0}}},
)
INSTAGRAM_STORY = Kind(
    "instagram_story",
    "https://www.instagram.com/stories/ann_ig/3500000000000000001/",
    1,
    (0, 1, 0),
    allowed=GONE,
    holds={"accounts": {"handle": "ann_ig"}},
)
REDDIT_POST = Kind(
    "reddit_post",
    POST,
    1,
    (1, 0, 0),
    ("post",),
    1,
    allowed=GONE,
    facts=(POST_FACT,),
    holds={"contents": {"data.author": "ann_rd", "data.subreddit": "otters"}},
)
REDDIT_USER = Kind("reddit_user", "https://www.reddit.com/u/ann_rd", 1, (0, 1, 0), allowed=GONE)
TIKTOK_VIDEO = Kind(
    "tiktok_video-video",
    f"https://www.tiktok.com/@ann/video/{VIDEO}",
    1,
    (1, 1, 0),
    ("video",),
    1,
    allowed=GONE,
)

KINDS = [
    *on_both_hosts(
        Kind(
            "x_tweet",
            f"https://x.com/ann/status/{TWEET}",
            2,
            (ONE_TO_THREE, ONE_TO_THREE, 0),
            ("tweet",),
            ONE_TO_THREE,
            allowed=GONE,
            facts=(Tweet(TWEET, author="ann", quotes="1850000000000000000"),),
            holds={"contents": {"platform": "x", "platform_key": TWEET}},
        )
    ),
    *on_both_hosts(Kind("x_profile", "https://x.com/ann", 1, (0, 1, 0), allowed=(*GONE, "suspended"))),
    X_SEARCH,
    *on_both_hosts(
        Kind(
            "x_community",
            "https://x.com/i/communities/1850000000000000002",
            2,
            (0, 1, 1),
            ("community",),
            allowed=("unsupported",),
            facts=(XUser("ann", bio="Founder", followers=7), Community("1850000000000000002", author="ann")),
            holds={
                "accounts": {"bio": "Founder", "metrics_latest.followers": 7, "created_at": {"$ne": None}},
                "venues": {"creator_id": {"$ne": None}},
            },
        )
    ),
    TIKTOK_VIDEO,
    attrs.evolve(
        TIKTOK_VIDEO,
        id="tiktok_video-photo",
        url=f"https://www.tiktok.com/@ann/photo/{VIDEO}",
        subtypes=("photo",),
        facts=(TikTokVideo(VIDEO, slideshow=True),),
    ),
    Kind("tiktok_profile", "https://www.tiktok.com/@ann", 1, (NONE_OR_ONE, 1, 0), (), NONE_OR_ONE, allowed=GONE),
    *both(
        Kind("tiktok_search", "", 0, (1, 0, 0), ("search",)),
        search="https://www.tiktok.com/search?q=otter",
        video="https://www.tiktok.com/search/video?q=otter",
    ),
    attrs.evolve(
        TIKTOK_VIDEO,
        id="tiktok_shortlink",
        url="https://vm.tiktok.com/ZMabc123/",
        calls=2,
        subtypes=("video", "photo"),
        allowed=(*GONE, "unsupported"),
    ),
    INSTAGRAM_POST,
    INSTAGRAM_STORY,
    REDDIT_POST,
    attrs.evolve(
        REDDIT_POST,
        id="reddit_share",
        url="https://www.reddit.com/r/otters/s/AbCdEf1234",
        calls=2,
        allowed=(*GONE, "unsupported"),
        facts=(POST_FACT, ShortLink("https://www.reddit.com/r/otters/s/AbCdEf1234", destination=POST)),
        twin=POST,
    ),
    REDDIT_USER,
    Kind("reddit_subreddit", "https://www.reddit.com/r/otters/", 1, (0, 0, 1), ("subreddit",), allowed=GONE),
    Kind(
        "youtube_video",
        "https://www.youtube.com/watch?v=AbCdEfGhIjk",
        2,
        (1, 1, 0),
        ("video",),
        1,
        allowed=GONE,
    ),
    Kind("youtube_channel", "https://www.youtube.com/@otters", 1, (0, 1, 0), allowed=GONE),
    Kind("github_repo", "https://github.com/ann/otter", 2, (1, 1, 0), ("repo",), 1, allowed=GONE),
    Kind("github_owner", "https://github.com/ann", 1, (0, 1, 0), allowed=GONE),
    *both(
        Kind(
            "tg_channel",
            "",
            1,
            (0, 0, 1),
            ("channel",),
            allowed=(*GONE, "blocked"),
            facts=(TelegramChat("otters"),),
        ),
        name="https://t.me/otters",
        post="https://t.me/otters/7",
    ),
    Kind("tg_guard_group", "https://t.me/+AbCdEfGh12345678", 0, (0, 0, 0), status="unsupported"),
    Kind(
        "web_site",
        "https://invented-otter.com/",
        4,
        (1, 0, 0),
        ("site",),
        facts=(Page("https://invented-otter.com/", pattern="undated_article"),),
        holds={
            "contents": {
                field: {"$ne": None}
                for field in (
                    "title",
                    "published_at",
                    "data.registrar",
                    "data.domainCreatedDate",
                    "data.urlscan",
                )
            }
        },
    ),
    Kind("web_reference", "https://en.wikipedia.org/wiki/Otter", 2, (1, 0, 0), ("reference",), allowed=GONE),
    Kind("web_directory", "https://linktr.ee/otter", 2, (1, 0, 0), ("directory",), allowed=GONE),
    Kind("web_tool", "https://axiom.trade/meme/abc", 0, (0, 0, 0), status="unsupported"),
    Kind("web_social", "https://www.linkedin.com/in/otter", 0, (0, 0, 0), status="unsupported"),
    classified(X_SEARCH, "x_tweet_search", "https://x.com/search?q=otter"),
    classified(X_SEARCH, "x_trend", "https://x.com/i/trending/1850000000000000003", subtypes=()),
    classified(INSTAGRAM_STORY, "instagram_profile", "https://instagram.com/ann_ig/"),
    classified(INSTAGRAM_POST, "instagram_post", "https://instagram.com/p/DAbCdEfGhIj"),
    classified(REDDIT_POST, "reddit_post", "https://reddit.com/r/otters/comments/1abc23/a_title"),
    classified(
        REDDIT_USER,
        "reddit_user",
        "https://reddit.com/user/ann_rd?js_challenge=1&token=abc&solution=def",
        holds={"tokens": {"social_urls.url": {"$regex": "^[^?]*$"}}},
    ),
]


def fits(count, expected):
    return count in expected if isinstance(expected, range) else count == expected


def test_there_are_37_kinds_and_forms():
    assert len({kind.id for kind in KINDS}) == 37


@pytest.mark.parametrize("case", KINDS, ids=lambda kind: f"A-{kind.id}")
async def test_url_gives_its_status_and_rows_within_its_calls(world, case, record_property):
    await world.sandbox.script(*case.facts)
    entry, db = await world.entry_for(case.url), world.db

    if entry["status"] in case.allowed:
        record_property("verdict", "ALLOWED")  # Only a live service may give it, so the test still fails.
    assert entry["status"] == case.status
    if case.kind:
        assert classify(entry["url"]).kind == case.kind
    if case.calls:
        assert 1 <= await world.calls() <= case.calls
        assert standing(entry) == ("ok", 1)
    else:
        assert await requests(world) == 0 and was_not_tried(entry)

    counts = [db[name].count_documents({}) for name in ("contents", "accounts", "venues")]
    assert all(map(fits, counts, case.rows, strict=True)), counts
    assert db.token_links.count_documents({}) == sum(counts)
    assert fits(db.metric_series.count_documents({"_id": {"$regex": "^content:"}}), case.series)
    for row in (*db.accounts.find(), *db.venues.find()):
        assert bool(db.metric_series.find_one({"_id": row["_id"]})) == bool(row["metrics_latest"])
    if case.subtypes:
        subtypes = {row["subtype"] for type in ("content", "venue") for row in objects(world, entry, type)}
        assert subtypes <= set(case.subtypes)
    for collection, query in case.holds.items():
        assert db[collection].find_one(query), (query, list(db[collection].find()))

    if case.twin:
        assert object_ids(world, await world.entry_for(case.twin)) == object_ids(world, entry)
        assert len(world.graph()["objects"]) == sum(counts)


@pytest.mark.parametrize(
    ("chat", "subtype", "paths"),
    [
        (TelegramChat("otters", guard_bot="safeguard"), "portal", ["/s/otters"]),
        (TelegramChat("otters", kind="group"), "group", ["/s/otters", "/otters"]),
        (TelegramChat("otters", kind="restricted_channel"), "channel", ["/s/otters", "/otters"]),
    ],
)
async def test_telegram_is_asked_for_the_feed_first_and_the_card_only_when_it_redirects(world, chat, subtype, paths):
    await world.sandbox.configure(log=True)
    await world.sandbox.script(chat)
    [venue] = objects(world, await world.entry_for("https://t.me/otters"), "venue")
    assert venue["subtype"] == subtype
    assert [request.path for request in await world.sandbox.log()] == paths
    assert await world.calls() == 1
