"""The actor clockworks~tiktok-scraper."""

import re
from functools import partial

from socialrec.sandbox.facts import TikTokUser, TikTokVideo
from socialrec.sandbox.invent import Dice, iso, tiktok_id
from socialrec.sandbox.providers.actor import Actor, Job, Json, field, strings
from socialrec.sandbox.world import World

_POST = re.compile(r"https://(?:www\.|m\.)?tiktok\.com/@[^/]*/(video|photo)/([0-9]{1,20})")
_ERRORS = {
    "POST_NOT_FOUND_OR_PRIVATE": "Post not found or private.",
    "POST_SENSITIVE": "Post is flagged as sensitive.",
    "NOT_FOUND": "This profile/hashtag does not exist.",
    "PROFILE_PRIVATE": "This profile is private.",
}


def _jobs(world: World, given: Json) -> dict[str, list[Job]]:
    per_profile = field(given, "resultsPerPage", 1)
    return {
        "postURLs": [_post_job(world, url) for url in strings(given, "postURLs")],
        "profiles": [_profile_job(world, name, per_profile) for name in strings(given, "profiles")],
    }


def _post_job(world: World, url: str) -> Job:
    found = _POST.match(url)
    video = world.find(TikTokVideo, found[2], _varied) if found else TikTokVideo(url, state="gone")
    # The actor takes the /photo/ form of a live post for a missing one.
    readable = found is not None and found[1] == "video"
    return Job("tiktok_video", video.id, partial(_post, world, video, url, readable), video.state == "refused")


def _profile_job(world: World, name: str, count: int) -> Job:
    user = world.find(TikTokUser, name.removeprefix("@").lower())
    return Job("tiktok_profile", user.key, partial(_profile, world, user, name, count), user.state == "refused")


def _varied(video_id: str, dice: Dice) -> TikTokVideo:
    return TikTokVideo(video_id, slideshow=dice.percent(12))


def _error(code: str, url: str) -> Json:
    return {"error": _ERRORS[code], "errorCode": code, "url": url}


def _post(world: World, video: TikTokVideo, url: str, readable: bool) -> list[Json]:
    if video.state == "no_item":
        return []
    if video.state == "alive" and readable:
        return [_video(world, video) | {"submittedVideoUrl": url}]
    return [_error("POST_SENSITIVE" if video.state == "suspended" else "POST_NOT_FOUND_OR_PRIVATE", url)]


def _profile(world: World, user: TikTokUser, name: str, count: int) -> list[Json]:
    if user.state == "no_item":
        return []
    if user.state != "alive":
        code = "PROFILE_PRIVATE" if user.state == "private" else "NOT_FOUND"
        return [_error(code, f"https://www.tiktok.com/@{user.key}") | {"input": name}]
    if not user.has_videos:
        return [{"note": "Profile has no videos", "input": name, "authorMeta": _author(world, user.key)}]
    dice = world.dice("videos", user.key)
    ids = [tiktok_id(dice) for _ in range(min(count, 100))]
    for video_id in ids:
        world.assume(TikTokVideo(video_id, author=user.id))
    videos = (_video(world, world.find(TikTokVideo, video_id)) for video_id in ids)
    return [video | {"input": name, "fromProfileSection": "videos"} for video in videos]


def _false_items(effect: str, job: Job, entry: str) -> list[Json]:
    if job.kind == "tiktok_video":
        return [_error("POST_NOT_FOUND_OR_PRIVATE", entry)]
    return [_error("NOT_FOUND", f"https://www.tiktok.com/@{job.id}") | {"input": entry}]


def _author(world: World, handle: str) -> Json:
    profile = world.profile(world.find(TikTokUser, handle.lower()), tiktok_id)
    return {
        "id": profile.id,
        "name": profile.handle,
        "profileUrl": f"https://www.tiktok.com/@{profile.handle}",
        "nickName": profile.name,
        "verified": False,
        "signature": profile.bio,
        "bioLink": profile.link or None,
        "avatar": f"https://p16-sign.tiktokcdn.com/avatar/{profile.id}.jpeg?x-expires=1900000000&x-signature=a",
        "privateAccount": False,
        "following": profile.following,
        "friends": 0,
        "fans": profile.followers,
        "heart": profile.followers * 30,
        "video": profile.posts,
        "digg": 0,
    }


def _video(world: World, video: TikTokVideo) -> Json:
    story = world.story(video, int(video.id) >> 32 & 0x7FFFFFFF)
    author = _author(world, story.author)
    cover = f"https://p16-sign.tiktokcdn.com/cover/{video.id}.jpeg?x-expires=1900000000&x-signature=a"
    height, width, duration = (0, 0, 0) if video.slideshow else (1024, 576, 5 + story.created % 55)
    return {
        "id": video.id,
        "text": story.text,
        "textLanguage": "en",
        "createTime": story.created,
        "createTimeISO": iso(story.created, ".000Z"),
        "isAd": False,
        "authorMeta": author,
        "musicMeta": {"musicId": "0", "musicName": "original sound", "musicOriginal": True},
        "webVideoUrl": f"{author['profileUrl']}/video/{video.id}",
        "videoMeta": {"height": height, "width": width, "duration": duration, "coverUrl": cover},
        "diggCount": story.likes,
        "shareCount": story.shares,
        "playCount": story.views,
        "collectCount": story.shares // 2,
        "commentCount": story.replies,
        "hashtags": [],
        "isSlideshow": video.slideshow,
        **({"slideshowImageLinks": [{"tiktokLink": cover, "downloadLink": cover}]} if video.slideshow else {}),
        "isPinned": False,
        "isSponsored": False,
    }


SCRAPER = Actor(jobs=_jobs, item_price=3700, start_price=6000, lowest_cap=500_000, false_items=_false_items)
