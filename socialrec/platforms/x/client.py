"""Chooses between the two providers of X."""

from collections.abc import Sequence

from socialrec.platforms.contract import Provider
from socialrec.platforms.x import fxtwitter, twitterapi
from socialrec.settings import Settings


def providers(settings: Settings) -> Sequence[Provider]:
    """Without a key FxTwitter comes first, so that only communities, which it lacks, wait for one.

    With a key it serves second looks.
    """
    paid = twitterapi.provider(settings.x_api_key)
    return (paid, fxtwitter.provider()) if settings.x_api_key else (fxtwitter.provider(), paid)
