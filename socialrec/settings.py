"""Everything that can be set. `socialrec.config` reads it from the environment and `socialrec.toml`."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import attrs
import platformdirs

from socialrec.errors import SettingsError
from socialrec.model.rules import Rule
from socialrec.model.time import span_in

PUBLIC_RPC_URL = "https://api.mainnet-beta.solana.com"

Dollars = Decimal | str | int | float
_MOST_DOLLARS = 10**9


def dollars(value: Dollars) -> Decimal:
    try:
        amount = Decimal(str(value).removeprefix("$"))
        if 0 <= amount <= _MOST_DOLLARS:
            return amount
    except InvalidOperation:
        pass
    raise SettingsError(f"{value!r} is not an amount of dollars; write it like 20 or 0.50")


def _cap(value: Dollars | None) -> Decimal | None:
    return None if value is None else dollars(value)


def _caps(values: Mapping[str, Dollars]) -> Mapping[str, Decimal]:
    return {name: dollars(value) for name, value in values.items()}


def _prices(values: Mapping[str, Mapping[str, Dollars]]) -> Mapping[str, Mapping[str, Decimal]]:
    return {kind: _caps(parts) for kind, parts in values.items()}


def _names(values: Iterable[str] | None) -> frozenset[str] | None:
    return None if values is None else frozenset([values] if isinstance(values, str) else values)


def _not_negative(_: object, field: attrs.Attribute[Any], value: float) -> None:
    if not value >= 0:
        raise SettingsError(f"{field.name} must be 0 or more, not {value}")


def _positive(_: object, field: attrs.Attribute[Any], value: float | Mapping[str, float]) -> None:
    for number in value.values() if isinstance(value, Mapping) else [value]:
        if not number > 0:
            raise SettingsError(f"{field.name} must be above 0, not {number}")


def _rules(values: Iterable[Rule]) -> tuple[Rule, ...]:
    return tuple(values)


def _spans(values: Iterable[str] | str) -> tuple[str, ...]:
    spans = tuple(values.split(",") if isinstance(values, str) else values)
    if spans in (("off",), ("none",), ("",)):
        return ()
    for each in spans:
        if not span_in(each):
            raise SettingsError(f"second_looks: {each!r} is no span such as 90s, 10m, 1h or 1d; `off` turns them off")
    return spans


def _url_of(scheme: str) -> Callable[[object, Any, str | None], None]:
    def check(_: object, field: Any, url: str | None) -> None:
        if url is not None and not re.fullmatch(
            rf"{scheme}s?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{{1,5}})?(?:[/?]\S*)?", url
        ):
            raise SettingsError(f"{field.name} must be a URL that starts with {scheme}s:// or {scheme}://")

    return check


@attrs.frozen(kw_only=True)
class Policy:
    """What may be looked up and spent. `plan` prices a policy and `record` obeys it."""

    platforms: frozenset[str] | None = attrs.field(default=None, converter=_names)
    """The platforms to look up, or None for all."""
    paid: bool = True
    budget: Decimal | None = attrs.field(default=None, converter=_cap)
    """Dollars for the job in total. With None, the daily budget pays."""
    budget_name: str | None = None
    daily_budget: Decimal | None = attrs.field(default=Decimal(5), converter=_cap)
    """Dollars per UTC day for all work outside a job budget, or None for no cap."""
    provider_caps: Mapping[str, Decimal] = attrs.field(factory=dict, converter=_caps)
    """Dollars by provider, within whichever budget pays."""
    reuse_days: float = attrs.field(default=14, validator=_not_negative)
    instagram_owners: bool = True
    """Whether an Instagram post also gets its owner's profile, which doubles its price."""

    @property
    def job(self) -> str | None:
        """The name of the job budget, or None if the daily one pays."""
        return None if self.budget is None else self.budget_name or "default"


@attrs.frozen(kw_only=True)
class Settings:
    policy: Policy = Policy()

    home: Path = attrs.field(factory=lambda: platformdirs.user_data_path("socialrec"), converter=Path)
    """The data folder of the built-in MongoDB."""
    mongo_uri: str | None = attrs.field(default=None, repr=False)
    database: str = "socialrec"
    amqp_url: str | None = attrs.field(default=None, repr=False)
    env: str = "dev"
    flow_exchange: str | None = None
    flow_key: str = "token.flow"
    ask_again_seconds: float = attrs.field(default=30, validator=_positive)
    """How long a message waits in the broker before it is tried again."""
    ask_again_times: int = attrs.field(default=6, validator=_not_negative)
    """How often a live token that the upstream does not know is asked about again."""
    bulk_window: int = attrs.field(default=12_000, validator=_positive)
    """A worker with this many unfinished links takes no more of a distributed job."""
    timer_seconds: float = attrs.field(default=30, validator=_positive)
    """How often `serve` looks for what is due, and at the pace of its spending."""
    http_host: str = "127.0.0.1"
    http_port: int = 8787

    second_looks: tuple[str, ...] = attrs.field(default=("1m", "10m", "1h", "1d"), converter=_spans)
    """How long after its launch a token is looked at again, wherever the timer runs."""
    second_looks_paid: bool = False
    rules: tuple[Rule, ...] = attrs.field(default=(), converter=_rules)

    alert_registrar: str = "NameSilo"
    alert_domain_days: float = attrs.field(default=7, validator=_not_negative)
    """A domain that was registered longer than this before the launch alerts nobody."""
    alert_launch_hours: float = attrs.field(default=24, validator=_not_negative)
    """Nor does a launch that is older than this."""
    alert_skip_patterns: tuple[str, ...] = ("article",)

    x_api_key: str | None = attrs.field(default=None, repr=False)
    apify_token: str | None = attrs.field(default=None, repr=False)
    youtube_api_key: str | None = attrs.field(default=None, repr=False)
    github_token: str | None = attrs.field(default=None, repr=False)
    urlscan_api_key: str | None = attrs.field(default=None, repr=False)
    solana_tracker_api_key: str | None = attrs.field(default=None, repr=False)
    slack_webhook_url: str | None = attrs.field(default=None, repr=False)
    api_token: str | None = attrs.field(default=None, repr=False)

    solana_rpc_url: str = attrs.field(default=PUBLIC_RPC_URL, repr=False, validator=_url_of("http"))
    solana_ws_url: str | None = attrs.field(default=None, repr=False, validator=_url_of("ws"))
    """By default that of `solana_rpc_url`."""
    ipfs_gateways: tuple[str, ...] = (
        *("pump.mypinata.cloud", "ipfs.filebase.io", "4everland.io", "gateway.pinata.cloud", "ipfs.orbitor.dev"),
    )

    user_agent: str | None = None
    """The User-Agent of our requests, in place of `socialrec/VERSION`."""
    keys: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    """The secrets of platforms that have no field here, by the names that they declare."""

    gateway: str | None = None
    rate_scale: float = attrs.field(default=1, validator=_positive)
    """Multiplies every rate limit; `inf` lifts them. Honoured only with a gateway."""
    rates: Mapping[str, float] = attrs.field(factory=dict, validator=_positive)
    """Requests a second, by provider."""
    prices: Mapping[str, Mapping[str, Decimal]] = attrs.field(factory=dict, converter=_prices)
    """Dollars by kind of target: its `item`, `request` and `minimum`."""
    batch_sizes: Mapping[str, int] = attrs.field(factory=dict, validator=_positive)
    """Targets to a request, by kind of target."""
    apify_actors: Mapping[str, str] = attrs.field(factory=dict)
    """Another actor id to run in place of a default one."""
    apify_linger_seconds: float = attrs.field(default=30, validator=_not_negative)
    """How long a part-filled Apify batch waits for more tokens. Each run has a start fee."""
    web_hosts: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict)
    """More hosts for the lists `tool`, `social`, `reference`, `directory` and `site`."""

    backoff_minutes: float = attrs.field(default=60, validator=_not_negative)
    max_attempts: int = attrs.field(default=5, validator=_positive)
    launch_grace_minutes: float = attrs.field(default=60, validator=_not_negative)
    """An answer about a handle or a site is not reused for a token launched later than this after it."""
    owed_days: float = attrs.field(default=7, validator=_not_negative)

    helper_processes: int = attrs.field(default=0, validator=_not_negative)
    """At most so many are started, for the free calls of a busy recorder or for an export. The commands allow 2."""

    request_seconds: float = attrs.field(default=30, validator=_positive)
    """The total deadline of a request, redirects included."""
    expand_seconds: float = attrs.field(default=5, validator=_not_negative)
    """How long intake waits for a short link."""
    pause_seconds: float = attrs.field(default=60, validator=_not_negative)
    """How long entries wait for a paused provider before they are left `pending`."""
    lease_seconds: float = attrs.field(default=15, validator=_positive)
    drain_seconds: float = attrs.field(default=10, validator=_positive)
    """How long a stop may take to store what was paid for."""

    def key(self, name: str) -> str | None:
        """One of a platform's `keys`, if it is set."""
        return self.keys.get(name) or getattr(self, name, None)

    def with_keys(self, keys: Mapping[str, str | None]) -> Settings:
        """None unsets one."""
        fields: dict[str, Any] = {name: key for name, key in keys.items() if name in attrs.fields_dict(Settings)}
        others = {name: key for name, key in {**self.keys, **keys}.items() if key and name not in fields}
        return attrs.evolve(self, keys=others, **fields)

    def without_secrets(self, text: str) -> str:
        """For what a provider said, since one may echo the key that it was sent."""
        fields = [getattr(self, field.name) for field in attrs.fields(Settings) if not field.repr]
        for secret in (*fields, *self.keys.values()):
            if secret and isinstance(secret, str):
                text = text.replace(secret, "[secret]")
        return text

    @property
    def look_spans(self) -> list[timedelta]:
        return sorted({span for each in self.second_looks if (span := span_in(each))})

    @property
    def shown_rpc_url(self) -> str:
        """Without the path and query, where providers put the key."""
        url = urlsplit(self.solana_rpc_url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}/"

    @property
    def speedup(self) -> float:
        """The factor on every rate limit. Real providers never get more than their limit."""
        return self.rate_scale if self.gateway else 1
