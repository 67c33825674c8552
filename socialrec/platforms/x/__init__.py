"""X, formerly Twitter."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.lazy import client_providers
from socialrec.platforms.x import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="X",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
    handle_fields={"twitter": f"{urls.HOME}/", "x": f"{urls.HOME}/"},
)
