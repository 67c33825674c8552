"""Invented tokens for the sandbox alone, with the platforms, junk, spellings and repeats of real launches.

A launch is a pure function of its place in the stream, and its address encodes that place. So any stretch of
time can be listed with no state, and the upstreams know every sample token by its address alone.
"""

from collections.abc import Iterator
from hashlib import blake2b
from typing import TypedDict

from socialrec.sandbox.invent import (
    BASE58,
    PRESENT,
    Dice,
    author_of,
    base58,
    iso_ms,
    reddit_id,
    snowflake,
    subreddit_of,
    tiktok_id,
)

GAP_MS = 3000
_PLACE_BITS = 104  # Seed, gap and index: 32, 24 and 48.
_DIGITS = {digit: value for value, digit in enumerate(BASE58)}


class SampleToken(TypedDict):
    address: str
    symbol: str
    created_at: str
    image: str
    twitter: str | None
    telegram: str | None
    website: str | None


def sample_tokens(count: int, seed: int = 0) -> Iterator[SampleToken]:
    """Tokens launched three seconds apart from 1 June 2025. A longer sample begins with a shorter one."""
    first = PRESENT * 1000 // GAP_MS
    return (launch(seed, GAP_MS, index) for index in range(first, first + count))


def launch(seed: int, gap_ms: int, index: int) -> SampleToken:
    """The token launched at `index * gap_ms`."""
    seed %= 2**32
    origin = index
    # A copycat takes the links of an earlier token, which is as likely to be near as far.
    while (dice := Dice(seed, "launch", origin)).percent(30):
        origin -= dice.count(4) * (1 + dice.below(4))
    symbol = dice.name()[: 3 + dice.below(5)].upper()
    own = Dice(seed, "spelling", index)
    links = _links(seed, dice, own, origin * gap_ms // 1000)
    empty = None if own.percent(5) else ""
    twitter, telegram, website = (link or (own.pick(_JUNK) if own.percent(9) else empty) for link in links)
    return {
        "address": _address(seed << 72 | gap_ms << 48 | index),
        "symbol": symbol,
        "created_at": iso_ms(index * gap_ms),
        "image": own.pick(_GATEWAYS).format(_content_id(seed, origin if own.percent(50) else index)),
        "twitter": twitter,
        "telegram": telegram,
        "website": website,
    }


def launch_at(address: str) -> SampleToken | None:
    """The invented launch that has this address, if any."""
    number = 0
    for digit in address[:44]:
        number = number * 58 + _DIGITS.get(digit, 0)
    place = (number ^ number >> _PLACE_BITS) % 2**_PLACE_BITS
    return launch(place >> 72, (place >> 48) % 2**24, place % 2**48) if _address(place) == address else None


def _address(place: int) -> str:
    """32 bytes: a hash of the place, then the place masked by that hash."""
    check = int.from_bytes(blake2b(place.to_bytes(13), digest_size=19).digest()) | 1 << 147
    return base58(check << _PLACE_BITS | (check ^ place) % 2**_PLACE_BITS)


def _content_id(seed: int, index: int) -> str:
    return base58(int.from_bytes(b"\x12\x20" + blake2b(b"%d %d" % (seed, index), digest_size=32).digest()))


def _links(seed: int, dice: Dice, own: Dice, launched: int) -> tuple[str, str, str]:
    """`dice` chooses the targets, and `own` how this launcher spells them."""
    shape = dice.below(100)
    if shape < 25:
        return "", "", ""
    if shape < 50:
        link = _story(seed, dice, own, launched)
        return link, link, link
    if shape < 69:
        link = _story(seed, dice, own, launched)
        return (link, "", "") if dice.percent(60) else ("", "", link)
    if shape < 75:
        return _story(seed, dice, own, launched), "", _story(seed, dice, own, launched)
    name = dice.name()
    profile = own.pick(_PROFILES).format(name=name, title=name.title())
    site = own.pick(_SITE_FORMS).format(dice.pick(_SITES).format(name))
    if shape < 84:
        return profile, "", site
    chat = f"https://t.me/+{dice.code(16)}" if dice.percent(13) else own.pick(_CHATS).format(name)
    return profile, chat, site


def _story(seed: int, dice: Dice, own: Dice, launched: int) -> str:
    """A link to something that is not the token's own: a post, an article, a search."""
    kind, spellings = dice.pick(_STORIES)
    if kind == "tweet":
        key = snowflake(dice, launched - dice.count(6) * 5)
    elif kind == "tiktok":
        key = tiktok_id(dice)
    elif kind == "reddit":
        key = reddit_id(dice)
    elif kind == "article":
        key = f"{dice.title().lower().replace(' ', '-')}-{dice.below(10**7)}"
    else:
        key = dice.code(11) if kind == "code" else dice.name()
    spelling = own.pick(spellings)
    return spelling.format(
        key=key,
        short=key[:10],
        author=author_of(seed, key) if "{author}" in spelling else "",
        board=subreddit_of(seed, key) if "{board}" in spelling else "",
        news=f"{Dice(seed, 'news', dice.count(3)).name()}news.com" if kind == "article" else "",
    )


_JUNK = (
    *("https:///",) * 11,
    *("https://about:blank#blocked",) * 5,
    *("https://site", "https://1", "null", "https://coming soon"),
)
_GATEWAYS = (
    *("https://ipfs.io/ipfs/{}",) * 3,
    "https://pump.mypinata.cloud/ipfs/{}?img-width=256&img-dpr=2",
    "https://cf-ipfs.com/ipfs/{}",
)
_PROFILES = (
    *("https://x.com/{name}", "https://x.com/{title}") * 8,
    *("https://twitter.com/{name}", "https://x.com/{name}?s=21", "x.com/{name}", " https://x.com/{name}/"),
)
_CHATS = (*("https://t.me/{}",) * 8, "https://t.me/{}/7", "t.me/{}")
_SITES = (
    *("{}.com", "{}.fun", "{}.xyz") * 5,
    *("{}.lol", "{}.top", "{}.io", "{}.gg", "{}.vercel.app", "linktr.ee/{}"),
)
_SITE_FORMS = (*("https://{}/",) * 4, *("https://{}",) * 3, "https://www.{}/", "http://{}", "{}")
_TWEET = "https://x.com/{author}/status/{key}"
_ARTICLE = "https://www.{news}/story/{key}"
_KINDS = (
    # Links in a thousand, the form of the key, and spellings of the same target.
    (
        395,
        "tweet",
        (*(_TWEET,) * 6, _TWEET + "?s=46", _TWEET + "?t=Qx7&s=19", _TWEET + "/photo/1"),
    ),
    (10, "tweet", ("https://twitter.com/{author}/status/{key}", "https://x.com/i/status/{key}")),
    (290, "article", (*(_ARTICLE,) * 6, _ARTICLE + "/", _ARTICLE + "?utm_source=share")),
    (50, "name", ("https://en.wikipedia.org/wiki/{key}",)),
    (55, "name", ("https://x.com/{key}",)),
    (38, "reddit", ("https://www.reddit.com/r/{board}/comments/{key}/post/", "https://redd.it/{key}")),
    (35, "code", ("https://www.youtube.com/watch?v={key}", "https://youtu.be/{key}?t=14")),
    (30, "code", ("https://www.instagram.com/p/{key}/", "https://www.instagram.com/reel/{key}/?igsh=MXc1")),
    (16, "name", ("https://github.com/{author}/{key}", "https://github.com/{author}/{key}/tree/main")),
    (11, "tiktok", tuple(f"https://www.tiktok.com/@{{author}}/video/{{key}}{end}" for end in ("", "?_r=1"))),
    (9, "name", ("https://www.instagram.com/{key}/",)),
    (9, "name", ("https://t.me/", "https://x.com/")),
    (7, "name", ("https://gist.github.com/{key}",)),
    (6, "name", ("https://discord.gg/{key}",)),
    (5, "name", ("https://x.com/intent/tweet?text={key}",)),
    (5, "name", ("https://www.tiktok.com/@{key}",)),
    (5, "tweet", ("https://x.com/i/communities/{key}",)),
    (4, "code", ("https://t.co/{short}",)),
    (4, "name", ("https://x.com/search?q={key}",)),
    (3, "code", ("https://axiom.trade/meme/{key}",)),
    (2, "code", ("https://vm.tiktok.com/{short}/",)),
    (2, "name", ("https://www.youtube.com/@{key}",)),
    (1, "code", ("https://bit.ly/{short}",)),
    (1, "code", ("https://www.reddit.com/r/{board}/s/{short}",)),
    (1, "name", ("https://www.reddit.com/r/{key}/",)),
    (1, "name", ("https://www.reddit.com/user/{key}/",)),
    (1, "name", ("https://github.com/{key}",)),
    (1, "name", ("https://www.instagram.com/stories/{key}/3500000000000000001/",)),
    (1, "name", ("https://www.tiktok.com/search?q={key}",)),
    (1, "tweet", ("https://x.com/i/trending/{key}",)),
)
_STORIES = [(kind, spellings) for weight, kind, spellings in _KINDS for _ in range(weight)]
