"""Telegram."""

from socialrec.platforms.contract import Platform
from socialrec.platforms.lazy import client_providers
from socialrec.platforms.telegram import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Telegram",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=client_providers(__name__),
    handle_fields={"telegram": f"{urls.HOME}/"},
    app_links={"tg": urls.from_app_link},
)
