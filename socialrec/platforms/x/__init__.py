"""X: posts, profiles and communities, from twitterapi.io or FxTwitter."""

import re

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.x import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="X",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"x_tweet": Role.POST, "x_profile": Role.PROFILE, "x_community": Role.COMMUNITY},
    uneditable=frozenset({"x_tweet"}),  # An edit is a new tweet.
    author_in_url=re.compile(r"https://x\.com/(?!i/)(\w+)/(?:status|article)", re.IGNORECASE),
    account_by_id="x_user",
    keys=("x_api_key",),
    providers=client_providers(__name__),
    handle_fields={"twitter": f"{urls.HOME}/", "x": f"{urls.HOME}/"},
)
