"""The JSON behind a token's `uri`. Each launchpad puts the links somewhere else, so every place is read."""

import json
import re

import attrs

from socialrec.inputs.limits import MAX_DESCRIPTION
from socialrec.model import TokenRow
from socialrec.model.profiles import METADATA
from socialrec.platforms.replies import dig, numeric_id, object_at, string_at
from socialrec.platforms.rows import text
from socialrec.sources.profiles import profile

_FIELDS = ("twitter", "telegram", "website", "discord", "instagram", "tiktok", "youtube", "github", "reddit")
_HANDLE = re.compile(r"@?(\w{1,15})", re.ASCII)


def read_metadata(address: str, body: bytes) -> TokenRow | None:
    """None if it is no token's metadata, such as a gateway's error."""
    try:
        document = json.loads(body)
    except ValueError, RecursionError:
        return None
    if not isinstance(document, dict) or not document.keys() & {"name", "symbol", "image", "description", *_FIELDS}:
        return None
    links = [(field, place.get(field)) for place in (document, object_at(document, "properties")) for field in _FIELDS]
    links += [("link", document.get("socials")), ("website", document.get("websites"))]
    links += [("website", document.get("external_url")), ("link", document.get("extensions"))]
    links += [("twitter", _launching_tweet(document))]
    row = profile(
        METADATA,
        address,
        symbol=document.get("symbol"),
        name=document.get("name"),
        image=document.get("image"),
        launched_at=None,
        links=links,
    )
    description = text(document.get("description"), MAX_DESCRIPTION)
    return attrs.evolve(row, description=description, on_chain=("image", "description"))


def _launching_tweet(document: object) -> str | None:
    """Believe names the tweet that asked for the launch."""
    handle = _HANDLE.fullmatch(string_at(document, "metadata", "tweetCreatorUsername"))
    if tweet := numeric_id(dig(document, "metadata", "tweetId")):
        return f"https://x.com/{handle[1] if handle else 'i'}/status/{tweet}"
    return f"https://x.com/{handle[1]}" if handle else None
