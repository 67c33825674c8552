"""Reddit: posts, users and subreddits, through Apify."""

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.reddit import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Reddit",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"reddit_post": Role.POST, "reddit_user": Role.PROFILE, "reddit_subreddit": Role.COMMUNITY},
    keys=("apify_token",),
    providers=client_providers(__name__),
)
