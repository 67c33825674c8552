"""The one reader, which turns a row into a profile. A token's URLs are cleaned here and never again."""

import hashlib

import attrs

from socialrec.inputs import with_description_links
from socialrec.model import Profile, Token, TokenRow
from socialrec.model.profiles import CHAIN, HISTORY, METADATA
from socialrec.pipeline.jobs import Job, Way
from socialrec.pipeline.writer.profiles import MAX_URLS
from socialrec.platforms.images import canonical_image, fingerprints
from socialrec.platforms.links import urls_in_field
from socialrec.sources import Upstreams
from socialrec.sources.ipfs import Content
from socialrec.sources.profiles import merged
from socialrec.sources.reading import Reading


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
    return Profile(row if image == row.image else attrs.evolve(row, image=image), prints, urls, junk)


def completed(given: TokenRow, upstream: TokenRow) -> TokenRow:
    """The upstream's row, with whatever the caller already knew and the chain does not overrule."""
    return with_description_links(attrs.evolve(merged(given, upstream), source=upstream.source))


def reading_for(
    upstreams: Upstreams, job: Job, row: TokenRow, token: Token | None, *, is_read_again: bool
) -> Reading | None:
    """What is to be read of the token's profile, if anything. A row that has a link column asks no upstream."""
    owed = token.owed_profile.parts if token and token.owed_profile else ()
    if "launched_at" in row.on_chain:  # It is a launch, as the chain gave it.
        if token and not owed:
            return None
        reading = upstreams.reading(row.address, ())
        reading.tried = {CHAIN, HISTORY}
        if not (token and token.uri and METADATA not in owed):
            reading.follow(CHAIN, row)
            reading.end_step()
    elif row.links is not None or (token is None and job.is_over_stored_tokens):
        return None
    elif token is None or is_read_again:
        reading = upstreams.reading(row.address)
    elif job.way is Way.COMPLETE or set(owed) - {HISTORY}:
        reading = upstreams.reading(row.address, owed)
        reading.uri = token.uri
        reading.tried = set(owed).difference(reading.todo)
        # What they say now is no part of a first profile that has done without them, or has had their answer.
        heard = (token.source or "").split("+")
        is_whole = METADATA in heard or set(owed) <= {HISTORY}
        reading.fallbacks = () if is_whole else tuple([part for part in reading.fallbacks if part not in heard])
    else:
        return None
    if token and "launched_at" in token.on_chain:
        reading.tried.add(HISTORY)
    if job.way is Way.LOOK and token:
        reading.is_spare, reading.fallbacks = True, ()
        # The timer reads the owed parts, whose links are not late and get a first look.
        reading.todo = [part for part in reading.todo if part not in owed]
        if METADATA in owed or (token.uri and Content.at(token.uri)):  # An IPFS id is a hash, so that cannot change.
            reading.uri = token.uri
            reading.tried.add(METADATA)
    reading.has_links = bool(token and token.entries)
    reading.with_history, reading.is_urgent = job.way is Way.COMPLETE, job.pace.is_urgent
    return reading


def digest_of(row: TokenRow) -> str:
    return hashlib.blake2b(repr(row).encode(errors="replace"), digest_size=8).hexdigest()
