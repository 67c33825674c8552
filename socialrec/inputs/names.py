"""The names that columns and keys go by."""

import re

# Each in order of precedence. Beside `mint`, an `address` is often a pool's or a wallet's.
ADDRESS_NAMES = (
    *("mint", "mintaddress", "tokenmint", "tokenmintaddress", "tokenaddress", "basetokenaddress", "basemint"),
    *("coinmint", "coinaddress", "contractaddress", "tokenca", "ca", "contract", "address"),
    *("mints", "addresses", "token", "id"),
)
SYMBOL_NAMES = ("symbol", "tokensymbol", "basetokensymbol", "ticker")
IMAGE_NAMES = ("image", "imageuri", "imageurl", "icon", "iconurl", "logo", "logouri", "logourl", "img")
TIME_NAMES = (
    *("launchedat", "launchtime", "launchdate", "launched", "firsttransferat"),
    *("createdtimestamp", "createdat", "createdtime", "createddate", "creationtime", "creationdate"),
    *("datecreated", "created", "blocktime", "timestamp", "date"),
)

LINK_FIELDS = (
    *("twitter", "telegram", "website", "discord", "instagram", "tiktok", "youtube", "reddit", "github"),
    *("facebook", "medium", "other", "link"),
)
"""In the order in which a token's links come out, whatever the order of the columns."""
_ALIASES = {
    **{field: field for field in LINK_FIELDS},
    **dict.fromkeys(("x", "xtwitter", "twitterx", "tweet"), "twitter"),
    **dict.fromkeys(("web", "site", "homepage", "external"), "website"),
    **dict.fromkeys(("url", "social", "extension"), "link"),
    "tg": "telegram",
}
_LINK_NAME = re.compile(
    r"(?:token|socials?|links|extensions|metadata|info)??"
    f"({'|'.join(_ALIASES)})"
    r"(?:url|link|profile|account|channel|group|(handle|username|screenname))?s?\d*"
)
_UNIT = re.compile(r"[\W_](utc|ms|unix|iso)\W*$")
_PUNCTUATION = re.compile(r"[\W_]")
_LONGEST = 64


def folded(name: object) -> str:
    """`Token Address` and `tokenAddress` are one name. So are `Created (UTC)` and `created`."""
    return _PUNCTUATION.sub("", _UNIT.sub("", str(name).strip()[:_LONGEST].lower()))


def link_field(name: str) -> tuple[str, bool] | None:
    """The field that a folded name stands for, if any, and whether it holds handles rather than URLs."""
    match = _LINK_NAME.fullmatch(name)
    return (_ALIASES[match[1]], bool(match[2])) if match else None
