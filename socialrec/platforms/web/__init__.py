"""Websites and general short links: whatever no other platform owns."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.lazy import client_providers
from socialrec.platforms.web import assemble, urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Web",
    hosts=frozenset(),
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
    gather=assemble.gather,
)
