"""The bundle of an Instagram link."""

from __future__ import annotations

from typing import TYPE_CHECKING

from socialrec.model import Bundle
from socialrec.platforms.contract import Ask, Link
from socialrec.platforms.gather import follow

if TYPE_CHECKING:
    from socialrec.settings import Settings


def gather(link: Link, ask: Ask, settings: Settings) -> Bundle | None:
    """The policy acts here and not in the result, so that a stored post serves either choice."""
    return follow(link, ask, follow_ups=settings.policy.instagram_owners)
