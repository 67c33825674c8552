"""TikTok, through an Apify actor."""

from collections.abc import Sequence

from socialrec.model import Document, Price, Target
from socialrec.platforms import apify
from socialrec.platforms.contract import Link, Misses, Provider, Reuse
from socialrec.platforms.links import parse_canonical
from socialrec.platforms.shortlinks import shortlink_provider
from socialrec.platforms.tiktok import parse
from socialrec.settings import Settings

ACTOR = apify.Actor(
    id="clockworks~tiktok-scraper", price=Price(item=3_700, request=6_000), batch=25, lowest_cap=500_000
)
_TIKTOK = Target("tiktok_profile", "tiktok")
_ONE_ITEM_EACH = {
    "resultsPerPage": 1,
    "shouldDownloadVideos": False,
    "shouldDownloadCovers": False,
    "shouldDownloadSubtitles": False,
    "shouldDownloadSlideshowImages": False,
}


def _videos_input(targets: Sequence[Target]) -> Document:
    # TikTok finds a post under any handle. The actor fails on `/photo/`, and takes a slideshow as `/video/`.
    return {"postURLs": [f"https://www.tiktok.com/@i/video/{each.key}" for each in targets], **_ONE_ITEM_EACH}


def _profiles_input(targets: Sequence[Target]) -> Document:
    return {
        "profiles": [each.key for each in targets],
        "profileScrapeSections": ["videos"],
        "profileSorting": "latest",
        "excludePinnedPosts": True,
        **_ONE_ITEM_EACH,
    }


# A video's author does not answer a profile URL, whose bundle also holds the latest video.
VIDEOS = apify.Scraper(
    kind="tiktok_video", actor=ACTOR, input=_videos_input, key_of=parse.video_key, read=parse.read_video
)
PROFILES = apify.Scraper(
    kind="tiktok_profile",
    actor=ACTOR,
    input=_profiles_input,
    key_of=parse.profile_key,
    read=parse.read_profile,
)


def providers(settings: Settings) -> Sequence[Provider]:
    return [
        shortlink_provider(
            "tiktok_shortlink",
            agent="facebookexternalhit/1.1",
            is_dead=_is_home_page,
            leads_to={"tiktok_video": (1.0, 1)},
        ),
        apify.provider(
            settings,
            # One actor reads both, and often calls a live post gone.
            apify.route(settings, VIDEOS, probe=_TIKTOK, misses=Misses.FOR_A_WHILE),
            apify.route(settings, PROFILES, probe=_TIKTOK, misses=Misses.FOR_A_WHILE, reuse=Reuse.HANDLE),
        ),
    ]


def _is_home_page(link: Link) -> bool:
    return link.platform == "tt" and not parse_canonical(link.url).segments
