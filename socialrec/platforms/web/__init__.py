"""Websites and general short links: whatever no other platform owns."""

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.web import assemble, urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Web",
    hosts=frozenset(),
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"website": Role.WEBSITE},
    keys=("urlscan_api_key",),
    providers=client_providers(__name__),
    gather=assemble.gather,
    own_part=assemble.own_part,
)
