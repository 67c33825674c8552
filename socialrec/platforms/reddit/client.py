"""Reddit, through an Apify actor."""

from collections.abc import Sequence

from socialrec.model import Document, Price, Target
from socialrec.platforms import apify
from socialrec.platforms.contract import Provider, Reuse
from socialrec.platforms.reddit import parse
from socialrec.platforms.shortlinks import shortlink_provider
from socialrec.settings import Settings

ACTOR = apify.Actor(
    id="trudax~reddit-scraper-lite",
    price=Price(item=4_000, request=20_000),  # The start fee is for each GB.
    memory=1024,
    margin=20_000,  # It may take its default of 2 GB all the same.
    batch=10,
    seconds=900,
    lowest_cap=40_000,
)
_HOME = "https://www.reddit.com"
_PROBE = Target("reddit_post", "z1c9z", f"{_HOME}/r/IAmA/comments/z1c9z")  # Barack Obama's interview.


def _input(urls: list[str], limit: str) -> Document:
    """`limit` names the cap on the wanted kind. Any other item is billed, and crowds out a wanted one."""
    return {
        "startUrls": [{"url": url} for url in urls],
        "maxItems": len(urls),
        "maxPostCount": 0,
        limit: len(urls),
        "skipComments": True,
        "skipUserPosts": True,
        "skipCommunity": limit != "maxCommunitiesCount",
        "includeMediaLinks": True,  # Without it there are no counts.
        "proxy": {"useApifyProxy": True, "apifyProxyGroups": ["RESIDENTIAL"]},
    }


def _posts_input(targets: Sequence[Target]) -> Document:
    return _input([each.url or f"{_HOME}/comments/{each.key}/" for each in targets], "maxPostCount")


def _users_input(targets: Sequence[Target]) -> Document:
    return _input([f"{_HOME}/user/{each.key}/" for each in targets], "maxUserCount")


def _subreddits_input(targets: Sequence[Target]) -> Document:
    return _input([f"{_HOME}/r/{each.key}/" for each in targets], "maxCommunitiesCount")


POSTS = apify.Scraper(kind="reddit_post", actor=ACTOR, input=_posts_input, key_of=parse.post_key, read=parse.read_post)
USERS = apify.Scraper(kind="reddit_user", actor=ACTOR, input=_users_input, key_of=parse.user_key, read=parse.read_user)
SUBREDDITS = apify.Scraper(
    kind="reddit_subreddit",
    actor=ACTOR,
    input=_subreddits_input,
    key_of=parse.subreddit_key,
    read=parse.read_subreddit,
)


def providers(settings: Settings) -> Sequence[Provider]:
    return [
        shortlink_provider("reddit_share", leads_to={"reddit_post": (1.0, 1)}),
        apify.provider(
            settings,
            apify.route(settings, POSTS, probe=_PROBE),
            apify.route(settings, USERS, reuse=Reuse.HANDLE, probe=Target("reddit_user", "reddit")),
            apify.route(settings, SUBREDDITS, reuse=Reuse.NAME, probe=Target("reddit_subreddit", "announcements")),
        ),
    ]
