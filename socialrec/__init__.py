"""Records the social links of Solana tokens. Start with `open_recorder`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from socialrec.api.hosts import AsyncioRecorder as AsyncioRecorder
    from socialrec.api.hosts import BlockingRecorder as BlockingRecorder
    from socialrec.api.planning import plan as plan
    from socialrec.api.reader import Reader as Reader
    from socialrec.api.reader import open_reader as open_reader
    from socialrec.api.recorder import Recorder as Recorder
    from socialrec.api.recorder import open_recorder as open_recorder
    from socialrec.api.statistics import Statistics as Statistics
    from socialrec.api.summary import Summary as Summary
    from socialrec.config import load_settings as load_settings
    from socialrec.errors import InputError as InputError
    from socialrec.errors import SettingsError as SettingsError
    from socialrec.errors import SocialrecError as SocialrecError
    from socialrec.errors import StoreError as StoreError
    from socialrec.errors import UpstreamError as UpstreamError
    from socialrec.inputs import read_tokens as read_tokens
    from socialrec.model import Entry as Entry
    from socialrec.model import Status as Status
    from socialrec.model import Token as Token
    from socialrec.model import TokenRow as TokenRow
    from socialrec.pipeline.job import TokenResult as TokenResult
    from socialrec.planner import Plan as Plan
    from socialrec.reports.signals import Signal as Signal
    from socialrec.reports.token import TokenReport as TokenReport
    from socialrec.reports.who import WhoReport as WhoReport
    from socialrec.settings import Policy as Policy
    from socialrec.settings import Settings as Settings
    from socialrec.sources import Source as Source

# Each is imported on first use, so that `socialrec --help` does not wait for trio and pymongo.
_NAMES = {
    "api.hosts": ("AsyncioRecorder", "BlockingRecorder"),
    "api.planning": ("plan",),
    "api.reader": ("Reader", "open_reader"),
    "api.recorder": ("Recorder", "open_recorder"),
    "api.statistics": ("Statistics",),
    "api.summary": ("Summary",),
    "config": ("load_settings",),
    "errors": ("InputError", "SettingsError", "SocialrecError", "StoreError", "UpstreamError"),
    "inputs": ("read_tokens",),
    "model": ("Entry", "Status", "Token", "TokenRow"),
    "pipeline.job": ("TokenResult",),
    "planner": ("Plan",),
    "reports.signals": ("Signal",),
    "reports.token": ("TokenReport",),
    "reports.who": ("WhoReport",),
    "settings": ("Policy", "Settings"),
    "sources": ("Source",),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'socialrec' has no attribute {name!r}")
        return getattr(importlib.import_module(f"socialrec.{_MODULE_OF[name]}"), name)
