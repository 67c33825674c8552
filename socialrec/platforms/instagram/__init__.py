"""Instagram: posts and profiles, through Apify."""

import re

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.gather import follow
from socialrec.platforms.instagram import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Instagram",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"instagram_post": Role.POST, "instagram_profile": Role.PROFILE, "instagram_story": Role.PROFILE},
    author_in_url=re.compile(r"https://www\.instagram\.com/([\w.]+)/(?:p|tv|reels?)/", re.IGNORECASE),
    keys=("apify_token",),
    providers=client_providers(__name__),
    # The policy acts here and not in the result, so that a stored post serves either choice.
    gather=lambda link, ask, settings: follow(link, ask, follow_ups=settings.policy.instagram_owners),
)
