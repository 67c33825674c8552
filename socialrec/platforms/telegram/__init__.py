"""Telegram."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from socialrec.platforms.contract import Platform, Provider
from socialrec.platforms.telegram import urls

if TYPE_CHECKING:
    from socialrec.settings import Settings


def providers(settings: Settings) -> Sequence[Provider]:
    from socialrec.platforms.telegram import client

    return client.providers(settings)


PLATFORM = Platform(
    name=urls.NAME,
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=providers,
    handle_fields={"telegram": f"{urls.HOME}/"},
    app_links={"tg": urls.from_app_link},
)
