"""GitHub."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.github import urls
from socialrec.platforms.lazy import client_providers

PLATFORM = Platform(
    name=urls.NAME,
    label="GitHub",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
)
