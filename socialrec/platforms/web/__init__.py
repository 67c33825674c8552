"""Websites and general short links: whatever no other platform owns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from socialrec.platforms.contract import Platform, Provider
from socialrec.platforms.web import urls

if TYPE_CHECKING:
    from socialrec.model import Bundle
    from socialrec.platforms.contract import Ask, Link
    from socialrec.settings import Settings


def providers(settings: Settings) -> Sequence[Provider]:
    from socialrec.platforms.web import client

    return client.providers(settings)


def gather(link: Link, ask: Ask, settings: Settings) -> Bundle | None:
    from socialrec.platforms.web import assemble

    return assemble.gather(link, ask, settings)


PLATFORM = Platform(
    name=urls.NAME,
    hosts=frozenset(),
    canonical=urls.canonical,
    classify=urls.classify,
    providers=providers,
    gather=gather,
)
