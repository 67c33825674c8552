"""Instagram."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.instagram import assemble, urls
from socialrec.platforms.lazy import client_providers

PLATFORM = Platform(
    name=urls.NAME,
    label="Instagram",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
    gather=assemble.gather,
)
