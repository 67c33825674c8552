"""Each platform's URL rules and clients. A module in `MODULES` has a `PLATFORM`; see `contract`."""

import functools
import importlib
from collections.abc import Mapping

from socialrec.platforms.contract import Platform

MODULES = (
    "socialrec.platforms.x",
    "socialrec.platforms.tiktok",
    "socialrec.platforms.instagram",
    "socialrec.platforms.youtube",
    "socialrec.platforms.reddit",
    "socialrec.platforms.github",
    "socialrec.platforms.telegram",
    "socialrec.platforms.web",
)


@functools.cache
def all_platforms() -> Mapping[str, Platform]:
    """By name. Loaded on first use, because platforms clean URLs by the rules of all the others."""
    found: list[Platform] = [importlib.import_module(name).PLATFORM for name in MODULES]
    return {platform.name: platform for platform in found}


def all_keys() -> tuple[str, ...]:
    """The settings that hold the platforms' secrets."""
    return tuple(dict.fromkeys(key for platform in all_platforms().values() for key in platform.keys))


def label_of(platform: str) -> str:
    """Stored rows can outlive their platform, which then goes by its short name."""
    found = all_platforms().get(platform)
    return found.label if found else platform
