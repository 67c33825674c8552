"""The actors apify~instagram-scraper and apify~instagram-profile-scraper."""

import re
from functools import partial

from socialrec.sandbox.facts import Fact, InstagramPost, InstagramUser
from socialrec.sandbox.invent import Dice, iso
from socialrec.sandbox.providers.actor import Actor, Job, Json, field, strings
from socialrec.sandbox.world import Profile, World

_SITE = r"https://(?:www\.)?instagram\.com/"
_POST = re.compile(_SITE + r"(?:[\w.]+/)?(?:p|reels?|tv)/([\w-]+)/?(?:\?.*)?", re.ASCII)
_PROFILE = re.compile(_SITE + r"(?:stories/([\w.]+)/[0-9]*|([\w.]+))/?(?:\?.*)?", re.ASCII)
_TYPES = {"feed": "Image", "clips": "Video", "igtv": "Video", "carousel_container": "Sidecar"}
_CDN = "https://scontent.cdninstagram.com/v"


def _url_jobs(world: World, given: Json) -> dict[str, list[Job]]:
    posts_each = field(given, "resultsLimit", 200) if field(given, "resultsType", "posts") == "posts" else None
    return {"directUrls": [_url_job(world, url, posts_each) for url in strings(given, "directUrls")]}


def _name_jobs(world: World, given: Json) -> dict[str, list[Job]]:
    return {"usernames": [_profile_job(world, name, None) for name in strings(given, "usernames")]}


def _url_job(world: World, url: str, posts_each: int | None) -> Job:
    if found := _POST.fullmatch(url):
        post = world.find(InstagramPost, found[1], _varied)
        return Job("instagram_post", post.id, partial(_post_items, world, post, url), post.state == "refused")
    if found := _PROFILE.fullmatch(url):
        story_owner, name = found.groups()
        return _profile_job(world, story_owner or name, None if story_owner else posts_each)
    return Job("instagram_post", url, list, refused=True)


def _profile_job(world: World, name: str, posts: int | None) -> Job:
    user = world.find(InstagramUser, name.lower())
    return Job("instagram_profile", user.key, partial(_profile_items, world, user, posts), user.state == "refused")


def _varied(code: str, dice: Dice) -> InstagramPost:
    likes = -1 if dice.percent(8) else None
    return InstagramPost(code, likes=likes, product=dice.pick(("feed", "clips", "clips", "carousel_container")))


def _failure(fact: Fact, noun: str, about: Json) -> list[Json]:
    if fact.state == "no_item":
        return []
    error, description = {
        "private": ("no_items", "Empty or private data for provided input"),
        "suspended": ("restricted_page", "Restricted access, only partial data available"),
    }.get(fact.state, ("not_found", f"{noun} does not exist"))
    return [about | {"error": error, "errorDescription": description}]


def _false_items(effect: str, job: Job, entry: str) -> list[Json]:
    is_post = job.kind == "instagram_post"
    about = {"url": entry} if is_post else {"url": f"https://www.instagram.com/{job.id}", "username": job.id}
    if effect == "false_private":
        attempts = ["Error: Request blocked, retrying with a new session"] * 3
        signs = {"inputUrl": about["url"], "requestErrorMessages": attempts}
        return _failure(Fact(job.id, state="private"), "", about | signs)
    return _failure(Fact(job.id, state="suspended"), "", about) if effect == "false_restricted" else []


def _owner(world: World, handle: str) -> Profile:
    return world.profile(world.find(InstagramUser, handle.lower()), lambda dice: str(10**9 + dice.below(10**11)))


def _post_items(world: World, post: InstagramPost, url: str) -> list[Json]:
    if post.state != "alive":
        return _failure(post, "Post", {"url": url})
    story = world.story(post)
    owner = _owner(world, story.author)
    item = {
        "inputUrl": url,
        "id": str(3 * 10**18 + world.dice("media", post.id).below(10**18)),
        "type": _TYPES[post.product],
        "productType": post.product,
        "shortCode": post.id,
        "caption": story.text,
        "hashtags": [],
        "mentions": [],
        "url": f"https://www.instagram.com/p/{post.id}/",
        "commentsCount": story.replies,
        "latestComments": [{"id": "1", "text": "A stranger's comment.", "ownerUsername": "example_user"}],
        "displayUrl": f"{_CDN}/{post.id}.jpg?oh=00_a&oe=70000000",
        "images": [],
        "alt": None,
        "likesCount": story.likes,
        "videoViewCount": None,
        "timestamp": iso(story.created, ".000Z"),
        "childPosts": [],
        "ownerFullName": owner.name,
        "ownerUsername": owner.handle,
        "ownerId": owner.id,
    }
    if item["type"] == "Video":
        item |= {"videoPlayCount": story.views, "videoUrl": f"{_CDN}/{post.id}.mp4?oh=00_a&oe=70000000"}
    return [item]


def _profile_items(world: World, user: InstagramUser, posts: int | None) -> list[Json]:
    url = f"https://www.instagram.com/{user.key}"
    if user.state not in ("alive", "private"):
        return _failure(user, "Profile", {"url": url, "username": user.key})
    profile = _owner(world, user.key)
    if posts is not None:
        dice = world.dice("posts", user.key)
        own = (InstagramPost(dice.code(11), author=user.id) for _ in range(min(posts, profile.posts)))
        return [item for post in own for item in _post_items(world, post, url)]
    links = [{"title": "", "url": profile.link, "link_type": "external"}] if profile.link else []
    item = {
        "inputUrl": url,
        "id": profile.id,
        "username": profile.handle,
        "url": url,
        "fullName": profile.name,
        "biography": profile.bio,
        "externalUrls": links,
        **({"externalUrl": profile.link} if links else {}),
        "followersCount": profile.followers,
        "followsCount": profile.following,
        "isBusinessAccount": False,
        "businessCategoryName": None,
        "joinedRecently": False,
        "private": user.state == "private",
        "verified": False,
        "profilePicUrl": f"{_CDN}/{profile.id}_s150.jpg?oh=00_a&oe=70000000",
        "profilePicUrlHD": f"{_CDN}/{profile.id}_s320.jpg?oh=00_a&oe=70000000",
        "postsCount": profile.posts,
        "latestPosts": [],
    }
    return [item]


SCRAPER = Actor(jobs=_url_jobs, item_price=2700, false_items=_false_items)
PROFILE_SCRAPER = Actor(jobs=_name_jobs, item_price=2600, false_items=_false_items)
