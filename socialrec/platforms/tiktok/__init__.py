"""TikTok: videos and profiles, through Apify."""

import re

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.tiktok import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="TikTok",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"tiktok_video": Role.POST, "tiktok_profile": Role.PROFILE},
    author_in_url=re.compile(r"https://www\.tiktok\.com/@([\w.]+)/"),
    keys=("apify_token",),
    providers=client_providers(__name__),
)
