"""The one reader, which turns a row into a profile. A token's URLs are cleaned here and never again."""

import attrs

from socialrec.model import Profile, TokenRow
from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import urls_in_field

MAX_URLS = 50


def urls_of(row: TokenRow) -> tuple[tuple[str, ...], int]:
    """The canonical URLs in field order, and the number of values that were junk."""
    urls: dict[str, None] = {}
    junk = 0
    previous, found = None, list[str]()
    for field, raw in row.links or ():
        if raw != previous or "@" in raw:  # A quarter of all tokens have one value in every field.
            previous, found = raw, urls_in_field(field, raw)
        junk += not found
        urls.update(dict.fromkeys(found))
    return tuple(urls)[:MAX_URLS], junk + max(0, len(urls) - MAX_URLS)


def to_profile(row: TokenRow) -> Profile:
    image = canonical_image(row.image) if row.image else None
    prints = fingerprints(image) if image else ()
    return Profile(row.address, row.symbol, image, row.launched_at, prints, *urls_of(row), row.source)


def completed(given: TokenRow, upstream: TokenRow) -> TokenRow:
    """The upstream's row, with whatever the caller already knew."""
    return attrs.evolve(
        upstream,
        symbol=given.symbol or upstream.symbol,
        image=given.image or upstream.image,
        launched_at=given.launched_at or upstream.launched_at,
        links=upstream.links or (),
    )
