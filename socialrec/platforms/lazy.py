"""Keeps a platform's client, and the libraries behind it, unloaded while only its URL rules are needed."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from socialrec.platforms.contract import Provider

if TYPE_CHECKING:
    from socialrec.settings import Settings


def client_providers(package: str) -> Callable[[Settings], Sequence[Provider]]:
    """The `providers` function of the package's `client` module, which is imported at the first call."""
    return lambda settings: importlib.import_module(f"{package}.client").providers(settings)
