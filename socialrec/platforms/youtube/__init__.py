"""YouTube."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.lazy import client_providers
from socialrec.platforms.youtube import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="YouTube",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
)
