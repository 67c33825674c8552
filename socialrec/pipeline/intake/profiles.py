"""The one reader, which turns a row into a profile. A token's URLs are cleaned here and never again."""

import hashlib

import attrs

from socialrec.inputs import with_description_links
from socialrec.model import Profile, TokenRow
from socialrec.model.profiles import MENDABLE
from socialrec.pipeline.writer.profiles import MAX_URLS
from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import urls_in_field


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
    urls, junk = urls_of(row)
    return Profile(
        row.address,
        row.symbol,
        image,
        row.launched_at,
        prints,
        urls,
        junk,
        row.source,
        row.name,
        row.description,
        row.creator,
    )


def completed(given: TokenRow, upstream: TokenRow) -> TokenRow:
    """The upstream's row, with whatever the caller already knew."""
    known = {name: value for name in MENDABLE if (value := getattr(given, name))}
    return with_description_links(attrs.evolve(upstream, **known, links=upstream.links or ()))


def digest_of(row: TokenRow) -> str:
    return hashlib.blake2b(repr(row).encode(errors="replace"), digest_size=8).hexdigest()
