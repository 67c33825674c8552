"""Telegram: channels, groups and portals, from the public pages of t.me."""

from socialrec.platforms.contract import Platform, Role, client_providers
from socialrec.platforms.telegram import urls

PLATFORM = Platform(
    name=urls.NAME,
    label="Telegram",
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    roles={"tg_channel": Role.CHAT, "tg_guard_group": Role.CHAT},
    providers=client_providers(__name__),
    handle_fields={"telegram": f"{urls.HOME}/"},
    app_links={"tg": urls.from_app_link},
)
