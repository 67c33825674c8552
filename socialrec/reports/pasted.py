"""What a user pasted, for the search box, `show`, `who` and `related` alike."""

import re
import unicodedata

import attrs

from socialrec.errors import InputError
from socialrec.inputs.addresses import is_address, to_address
from socialrec.platforms import all_platforms, marks
from socialrec.platforms.images import canonical_image
from socialrec.platforms.links import classify_raw
from socialrec.platforms.traits import TRACKER
from socialrec.platforms.web import hosts
from socialrec.platforms.web.sites import host_of
from socialrec.reports.signals.mentions import COMMONPLACE
from socialrec.store import Database
from socialrec.store.listing import addresses_in_any_case
from socialrec.store.tokens import stored_among
from socialrec.urls.typed import MAX_FIELD_LENGTH, without_punctuation

ACCOUNT = "account:"

_KEY = re.compile(rf"(?:{TRACKER}|{ACCOUNT}|{marks.DESCRIPTION}|{marks.NAME})[!-~]+")
_LIKE_ADDRESS = re.compile(r"(?<![0-9A-Za-z])[1-9A-Za-z]{32,44}(?![0-9A-Za-z])")
_HANDLE = re.compile(r"@(\w{1,64})", re.ASCII)
_WRAPPING = " \"'`<>“”‘’«»([{*"
_MOST_ADDRESSES = 8


@attrs.frozen
class Pasted:
    """Every way in which it can be read."""

    text: str
    """Without what is invisible."""
    key: str | None = None
    """One of ours, such as `tracker:G-1`."""
    handle: str | None = None
    urls: tuple[str, ...] = ()
    """Canonical. A handle has one for each platform that it may be of."""
    image: str | None = None
    addresses: tuple[str, ...] = ()
    """Of tokens, wallets or pools, the likeliest first."""
    uncased: tuple[str, ...] = ()
    """Those that have lost their capitals, as in DexScreener's links."""

    @property
    def is_about_an_address(self) -> bool:
        """An address by itself, in a message, or in the link of a chart or an explorer."""
        target = link.target if self.urls and (link := classify_raw(self.urls[0])) else None
        is_tool = target is not None and hosts.kind_of(host_of(target), {}) == "tool"
        return bool(self.addresses or self.uncased) and (is_tool or not self.urls)


def read_pasted(raw: str) -> Pasted:
    visible = (each for each in raw[:MAX_FIELD_LENGTH] if each.isspace() or unicodedata.category(each)[0] != "C")
    text = " ".join("".join(visible).split())
    if len(raw) > MAX_FIELD_LENGTH:
        return Pasted(text)
    if _KEY.fullmatch(text):
        return Pasted(text, key=text)
    bare = without_punctuation(text.strip(_WRAPPING)).strip(_WRAPPING)
    if handle := _HANDLE.fullmatch(bare):
        starts = dict.fromkeys(url for each in all_platforms().values() for url in each.handle_fields.values())
        links = [classify_raw(start + handle[1]) for start in starts]
        return Pasted(text, handle=handle[1], urls=tuple(link.url for link in links if link and link.target))
    # A final full stop may be the sentence's or the URL's.
    urls = tuple(dict.fromkeys(link.url for link in map(classify_raw, dict.fromkeys((text, bare))) if link))
    words = sorted(dict.fromkeys(_LIKE_ADDRESS.findall(text)), key=COMMONPLACE.__contains__)[:_MOST_ADDRESSES]
    if any(word not in COMMONPLACE for word in words):  # A swap's link also names SOL.
        words = [word for word in words if word not in COMMONPLACE]
    return Pasted(
        text,
        urls=urls,
        image=canonical_image(text),
        addresses=tuple(filter(is_address, words)),
        uncased=tuple(word for word in words if word.islower() and not word.startswith("baf")),
    )


async def stored_token_in(database: Database, pasted: Pasted) -> str | None:
    stored = await stored_among(database, pasted.addresses)
    if address := next((each for each in pasted.addresses if each in stored), None):
        return address
    for word in pasted.uncased:
        if len(found := await addresses_in_any_case(database, word)) == 1:
            return found[0]
    return None


async def address_in(database: Database, raw: str) -> str:
    """That of a stored token if there is one, or else the likeliest. Raises InputError if there is none."""
    if not isinstance(raw, str) or is_address(raw):
        return to_address(raw)
    pasted = read_pasted(raw)
    if address := await stored_token_in(database, pasted) or next(iter(pasted.addresses), None):
        return address
    if pasted.uncased and pasted.urls:
        raise InputError(f"no recorded token has the address in this link. {MAY_BE_A_POOL}")
    if pasted.urls or pasted.text.startswith("$"):
        raise InputError(
            f"{pasted.text[:100]!r} holds no token's address; `socialrec who` lists the tokens that have it"
        )
    return to_address(pasted.text)


MAY_BE_A_POOL = "A chart's link often names a pool and not its token; give the token's own address."
