"""Records the social links of Solana tokens. Start with `open_recorder`."""

# Lazy, so that `socialrec --help` does not wait for trio and pymongo.
lazy from socialrec.api.hosts import AsyncioRecorder, BlockingRecorder
lazy from socialrec.api.planning import plan
lazy from socialrec.api.reader import Reader, open_reader
lazy from socialrec.api.recorder import Recorder, open_recorder
lazy from socialrec.api.statistics import Statistics
lazy from socialrec.api.summary import Summary
lazy from socialrec.config import load_settings
lazy from socialrec.errors import InputError, SettingsError, SocialrecError, StoreError, UpstreamError
lazy from socialrec.inputs import read_tokens
lazy from socialrec.model import Entry, Status, Token, TokenRow
lazy from socialrec.model.changes import Change
lazy from socialrec.model.rules import Rule
lazy from socialrec.pipeline.jobs import TokenResult
lazy from socialrec.planner import Plan
lazy from socialrec.reports.news import Launch
lazy from socialrec.reports.related import RelatedReport
lazy from socialrec.reports.signals import Signal
lazy from socialrec.reports.token import TokenReport
lazy from socialrec.reports.who import WhoReport
lazy from socialrec.settings import Policy, Settings
lazy from socialrec.sources import Source

__all__ = [
    "AsyncioRecorder",
    "BlockingRecorder",
    "Change",
    "Entry",
    "InputError",
    "Launch",
    "Plan",
    "Policy",
    "Reader",
    "Recorder",
    "RelatedReport",
    "Rule",
    "Settings",
    "SettingsError",
    "Signal",
    "SocialrecError",
    "Source",
    "Statistics",
    "Status",
    "StoreError",
    "Summary",
    "Token",
    "TokenReport",
    "TokenResult",
    "TokenRow",
    "UpstreamError",
    "WhoReport",
    "load_settings",
    "open_reader",
    "open_recorder",
    "plan",
    "read_tokens",
]
