"""The actor trudax~reddit-scraper-lite. It has no error items, and its defaults cut a batch silently."""

import re
from collections import Counter
from functools import partial
from html import escape

from socialrec.sandbox.facts import RedditPost, RedditUser, Subreddit
from socialrec.sandbox.invent import iso, reddit_id, subreddit_of
from socialrec.sandbox.providers.actor import Actor, Job, Json, field
from socialrec.sandbox.world import World

_SITE = r"https://(?:\w+\.)?reddit\.com"
_POST = re.compile(_SITE + r"(?:/\w+/[\w-]+)?/comments/([a-z0-9]+)")
_USER = re.compile(_SITE + r"/(?:u|user)/([\w-]+)/?$")
_SUBREDDIT = re.compile(_SITE + r"/r/(\w+)/?$")
_MOST = {
    "reddit_post": ("maxPostCount", 10),
    "reddit_user": ("maxUserCount", 2),
    "reddit_subreddit": ("maxCommunitiesCount", 2),
}


def _jobs(world: World, given: Json) -> dict[str, list[Job]]:
    jobs, seen = [], Counter[str]()
    starts: list[object] = field(given, "startUrls", [])
    for start in starts:
        url = start.get("url") if isinstance(start, dict) else None
        job = _job(world, given, url) if isinstance(url, str) else Job("reddit_post", str(start), list, True)
        seen[job.kind] += 1
        jobs.append(job if seen[job.kind] <= field(given, *_MOST[job.kind]) else job._replace(items=list))
    return {"startUrls": jobs}


def _job(world: World, given: Json, url: str) -> Job:
    fact: RedditPost | RedditUser | Subreddit
    if found := _POST.match(url):
        kind, fact = "reddit_post", world.find(RedditPost, found[1])
        items = partial(_post_items, world, fact, not field(given, "skipComments", False), given)
    elif found := _USER.match(url):
        kind, fact = "reddit_user", world.find(RedditUser, found[1].lower())
        items = partial(_user_items, world, fact, not field(given, "skipUserPosts", False), given)
    elif found := _SUBREDDIT.match(url):
        kind, fact = "reddit_subreddit", world.find(Subreddit, found[1].lower())
        items = partial(_subreddit_items, world, fact, not field(given, "skipCommunity", False))
    else:
        return Job("reddit_post", url, list)
    return Job(kind, fact.key, items if fact.state == "alive" else list, fact.state == "refused")


def _post_items(world: World, post: RedditPost, with_comments: bool, given: Json) -> list[Json]:
    story = world.story(post)
    board = post.subreddit or subreddit_of(world.options["seed"], post.id)
    url = f"https://www.reddit.com/r/{board}/comments/{post.id}/{story.title.lower().replace(' ', '_')}/"
    shared = {"communityName": f"r/{board}", "createdAt": iso(story.created, ".000Z")}
    item: Json = {
        "id": f"t3_{post.id}",
        "parsedId": post.id,
        "url": url,
        "link": post.link or url,
        "username": story.author,
        "title": story.title,
        "body": escape(story.text, quote=False),
        "parsedCommunityName": board,
        "contentType": "link" if post.link else "text",
        "dataType": "post",
        **shared,
    }
    if given.get("includeMediaLinks"):
        item |= {
            "upVotes": story.likes,
            "upVoteRatio": 0.9,
            "numberOfComments": story.replies,
            "imageUrls": [],
        }
    dice = world.dice("comments", post.id)
    comments = [
        {
            "id": f"t1_{comment}",
            "parsedId": comment,
            "postId": item["id"],
            "url": f"https://www.reddit.com/r/{board}/comments/{post.id}/comment/{comment}/",
            "username": dice.name(),
            "body": dice.sentence(),
            "dataType": "comment",
            **shared,
        }
        for comment in [reddit_id(dice) for _ in range(3 if with_comments else 0)]
    ]
    return [item, *comments]


def _user_items(world: World, user: RedditUser, with_posts: bool, given: Json) -> list[Json]:
    profile = world.profile(user, reddit_id)
    item = {
        "id": profile.id,
        "url": f"https://www.reddit.com/user/{profile.handle}/",
        "username": profile.handle,
        "userIcon": "https://www.redditstatic.com/avatars/defaults/v2/avatar_default_1.png",
        "postKarma": profile.followers,
        "commentKarma": profile.posts,
        "description": profile.bio,
        "over18": False,
        "createdAt": iso(profile.created, ".000Z"),
        "dataType": "user",
    }
    dice = world.dice("posts", user.key)
    posts = [RedditPost(reddit_id(dice), author=user.id) for _ in range(3 if with_posts else 0)]
    return [item, *(_post_items(world, post, False, given)[0] for post in posts)]


def _subreddit_items(world: World, subreddit: Subreddit, wanted: bool) -> list[Json]:
    profile = world.profile(subreddit, reddit_id)
    item = {
        "id": profile.id,
        "name": f"t5_{profile.id}",
        "title": profile.name,
        "headerImage": f"https://b.thumbs.redditmedia.com/{profile.id}.png",
        "description": profile.bio,
        "over18": False,
        "createdAt": iso(profile.created, ".000Z"),
        "numberOfMembers": profile.followers,
        "url": f"https://www.reddit.com/r/{profile.handle}/",
        "dataType": "community",
    }
    return [item] if wanted else []


SCRAPER = Actor(
    jobs=_jobs,
    item_price=4000,
    start_price_per_gb=20_000,
    lowest_cap=40_000,
    default_memory=2048,
    most_items=lambda given: field(given, "maxItems", 10),
)
