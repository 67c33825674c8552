"""Instagram, through one Apify actor for posts and another for profiles."""

from collections.abc import Sequence

from socialrec.model import Document, Price, Target
from socialrec.platforms import apify
from socialrec.platforms.contract import Provider, Reuse
from socialrec.platforms.instagram import parse
from socialrec.platforms.shortlinks import shortlink_provider
from socialrec.settings import Settings

_THE_EGG = Target("instagram_post", "BsOGulcndj-")  # For years the most liked post.


def _posts_input(targets: Sequence[Target]) -> Document:
    return {
        "directUrls": [parse.post_url(each.key) for each in targets],
        "resultsType": "posts",
        "resultsLimit": 1,
        "addParentData": False,
    }


POSTS = apify.Scraper(
    kind="instagram_post",
    actor=apify.Actor(id="apify~instagram-scraper", price=Price(item=2_700), batch=25),
    input=_posts_input,
    key_of=parse.post_key,
    read=parse.read_post,
)
PROFILES = apify.Scraper(
    kind="instagram_profile",
    actor=apify.Actor(id="apify~instagram-profile-scraper", price=Price(item=2_600), batch=25),
    input=lambda targets: {"usernames": [each.key for each in targets]},
    key_of=parse.profile_key,
    read=parse.read_profile,
)


def providers(settings: Settings) -> Sequence[Provider]:
    its_owner = {"instagram_profile": (1.0, 1)} if settings.policy.instagram_owners else {}
    return [
        # A browser's agent would be given a page instead of the redirect.
        shortlink_provider("instagram_share", agent="curl/7.88.1", leads_to={"instagram_post": (1.0, 1)}),
        apify.provider(
            settings,
            apify.route(settings, POSTS, probe=_THE_EGG, leads_to=its_owner),
            apify.route(settings, PROFILES, reuse=Reuse.HANDLE, probe=Target("instagram_profile", "instagram")),
        ),
    ]
