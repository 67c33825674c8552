"""The names that columns and keys go by."""

import re
from collections.abc import Mapping
from functools import cache

from socialrec.platforms import all_platforms

_STAMPS = ("at", "timestamp", "time", "datetime", "ts", "unixtime", "on", "")


def _times(*events: str) -> tuple[str, ...]:
    """An event's exact times, and then its dates."""
    exact = [event + stamp for event in events for stamp in _STAMPS]
    return (*exact, *(name for event in events for name in (f"{event}date", f"date{event}")))


VAGUE_ADDRESSES = ("address", "addr", "mints", "addresses", "token", "id")
"""Beside `mint`, an `address` is often a pool's or a wallet's."""
LAUNCH_TIMES = tuple(name for name in _times("launched", "launch") if name != "launch")
CLOCK_TIMES = ("timestamp", "datetime", "unixtime", "blockdate", "date", "time", "ts", "day")
"""They do not say what happened then."""
DOUBTFUL_TIMES = frozenset({"time", "ts", "day"})
"""They may as well hold `5m ago` or `Monday`."""
_CREATION_TIMES = _times("created", "creation", "create", "minted", "mint", "deployed", "deploy", "deployment")

NAMES: Mapping[str, tuple[str, ...]] = {
    "address": (
        *("mint", "mintaddress", "tokenmint", "tokenmintaddress", "tokenaddress", "basetokenaddress", "basemint"),
        *("coinmint", "coinaddress", "contractaddress", "tokenca", "ca", "contract"),
        *("mintid", "mintaccount", "accountmint", "mintkey", "mintpubkey"),
        *VAGUE_ADDRESSES,
    ),
    "symbol": ("symbol", "tokensymbol", "basetokensymbol", "ticker"),
    "name": ("name", "tokenname"),
    "image": ("image", "imageuri", "imageurl", "icon", "iconurl", "logo", "logouri", "logourl", "img", "imgurl"),
    "launched_at": (
        *LAUNCH_TIMES,
        "firsttransferat",
        *(
            name
            for name in _CREATION_TIMES
            if name not in ("creation", "create", "minted", "mint", "deploy", "deployment")
        ),
        *("timecreated", "firstminttime", "blocktime", "blocktimestamp", "blockunixtime"),
        *("evtblocktime", "callblocktime", "firstseenat", "firstseen"),
        *CLOCK_TIMES,
    ),
    "description": ("description", "desc", "about"),
    "creator": (
        *(who + what for who in ("creator", "deployer", "dev", "developer") for what in ("", "address", "wallet")),
        *("createdby", "launcher"),
    ),
    # The rest are no fields of a token, but decide how one is read.
    "pool_time": (
        *(pool + time for pool in ("firstpool", "pool", "pair") for time in _times("created", "creation")),
        *("firstpoolat", "opentimestamp", "liquidityaddedat"),
    ),
    "launchpad": ("launchpad",),
    "invented": ("inventedbysandbox",),
}
"""By field, each in order of precedence."""
FIELDS = ("address", "symbol", "name", "image", "launched_at", "description", "creator")

TOKEN_WORDS = frozenset({"token", "coin", "currency", "asset", "base", "mint"})
ENVELOPE_WORDS = frozenset({"data", "result", "response", "payload"})
_NEUTRAL = """
    attributes content creation detail details extensions info item links meme meta metadata node official
    project properties relationships social socials strict
"""
OWN_WORDS = TOKEN_WORDS | ENVELOPE_WORDS | frozenset(_NEUTRAL.split())
"""Before a name, they leave it the token's own: `baseToken.symbol`, `official_website`."""
POOL_WORDS = frozenset({"pool", "pools", "pair", "pairs", "market", "markets", "amm", "curve"})
_OTHERS = """
    account accounts author authorities authority banner buyer buyers collection creator creators deployer dev
    dex exchange fee fees holder holders icon image launchpad logo lp maker makers owner owners platform program
    programs quote reward rewards seller sellers side signer signers sniper snipers trader traders user users
    vault vaults wallet wallets
"""
OTHER_WORDS = frozenset(_OTHERS.split())
"""What follows them belongs to someone or something else: `quoteToken.address`, `dev.twitter`."""

_FIRST_LINKS = ("twitter", "telegram", "website", "discord", "instagram")
_LAST_LINKS = ("facebook", "medium", "other", "link")
_ALIASES = {
    **dict.fromkeys(("x", "xtwitter", "twitterx", "tweet"), "twitter"),
    **dict.fromkeys(("web", "site", "homepage", "external"), "website"),
    **dict.fromkeys(("url", "social", "extension"), "link"),
    "tg": "telegram",
}
_UNIT = re.compile(r"[\W_](utc|ms|unix|iso)\W*$", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\W_]")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
LONGEST_NAME = 128


def folded(name: object) -> str:
    """`Token Address` and `tokenAddress` are one name. So are `Created (UTC)` and `created`."""
    return _PUNCTUATION.sub("", _bare(name).lower())


def words_of(name: object) -> list[str]:
    return [word.lower() for word in _WORD.findall(_bare(name))]


def _bare(name: object) -> str:
    return _UNIT.sub("", str(name).strip()[:LONGEST_NAME])


@cache
def link_fields() -> tuple[str, ...]:
    """In the order in which a token's links come out, whatever the order of the columns."""
    labels = [folded(platform.label) for platform in all_platforms().values()]
    return tuple(dict.fromkeys([*_FIRST_LINKS, *(_ALIASES.get(label, label) for label in labels), *_LAST_LINKS]))


def link_field(name: str) -> tuple[str, bool] | None:
    """The field that a folded name stands for, if any, and whether it holds handles rather than URLs."""
    match = _link_name().fullmatch(name)
    return (_ALIASES.get(match[1], match[1]), bool(match[2])) if match else None


@cache
def _link_name() -> re.Pattern[str]:
    return re.compile(
        r"(?:token|socials?|links|extensions|metadata|info)??"
        f"({'|'.join([*link_fields(), *_ALIASES])})"
        r"(?:url|link|profile|account|channel|group|(handle|username|screenname))?s?\d*"
    )
