"""Tells a portal: a public channel whose only job is to send people to a verification bot."""

from collections.abc import Sequence

import attrs

from socialrec.model import Document
from socialrec.platforms.links import classify_raw
from socialrec.platforms.telegram.urls import NAME

KNOWN_GUARDS = frozenset({"safeguard", "delugebuybot", "missrose_bot"})
_BRANDS = ("safeguard", "deluge", "missrose")
_MOST_POSTS = 5


@attrs.frozen
class Button:
    label: str
    url: str
    post_text: str


def guard_of(buttons: Sequence[Button], posts: int) -> Document | None:
    """What is stored about a portal's guard, or None if the channel is no portal. No button is opened."""
    known = None
    for button in reversed(buttons):
        link = classify_raw(button.url)
        if link is None or link.platform != NAME:
            continue
        bot = link.target.key if link.target else None
        if bot in KNOWN_GUARDS:
            known = known or {"guard_bot": bot, "guard_known": True}
        elif posts <= _MOST_POSTS and "verif" in button.label.lower():
            # It outranks a real guard, since a fake portal may link that one too, for show.
            claim = f"{bot} {button.post_text}".lower()
            imitated = next((brand for brand in _BRANDS if brand in claim), None)
            return {"guard_bot": bot, "guard_known": False, "guard_imitates": imitated}
    return known
