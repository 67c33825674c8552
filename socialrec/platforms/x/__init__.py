"""X, formerly Twitter."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from socialrec.platforms.contract import Platform, Provider
from socialrec.platforms.x import urls

if TYPE_CHECKING:
    from socialrec.settings import Settings


def providers(settings: Settings) -> Sequence[Provider]:
    from socialrec.platforms.x import client

    return client.providers(settings)


PLATFORM = Platform(
    name=urls.NAME,
    hosts=urls.HOSTS,
    canonical=urls.canonical,
    classify=urls.classify,
    providers=providers,
    handle_fields={"twitter": f"{urls.HOME}/", "x": f"{urls.HOME}/"},
)
