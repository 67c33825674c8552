"""Reddit."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.lazy import client_providers
from socialrec.platforms.reddit import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Reddit",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
)
