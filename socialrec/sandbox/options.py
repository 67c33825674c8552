"""How the sandbox behaves as a whole."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, get_args

ProviderName = Literal[
    "twitterapi",
    "fxtwitter",
    "apify",
    "youtube",
    "github",
    "telegram",
    "web",
    "rdap",
    "urlscan",
    "shortlinks",
    "solana",
    "ipfs",
    "jupiter",
    "dexscreener",
    "solanatracker",
    "slack",
]
PROVIDERS: tuple[ProviderName, ...] = get_args(ProviderName)


class Options(TypedDict, total=False):
    seed: int
    """Another seed invents another world."""
    plain: bool
    """Makes every unscripted target alive and ordinary: nothing gone, quoted, renamed or redirected."""
    counter_boost: int
    """Added to every invented counter, so that a second observation differs."""
    page_bytes: int
    """Pads every invented web page to at least this size."""
    gzip: bool
    """Compresses invented web pages, as real sites do."""
    latency: float | Mapping[ProviderName, float]
    """Seconds before each reply, for all providers or by provider."""
    apify_run_seconds: float
    launch_seconds: float | None
    """The time between invented launches. With None, only scripted tokens are listed."""
    launches_until: float | None
    """The Unix time after which none is invented."""
    rate_scale: float | None
    """Switches the real limits on, with rates multiplied and quota windows divided by this."""
    limited: Sequence[ProviderName]
    """The providers that `rate_scale` applies to."""
    quotas: Mapping[ProviderName, int]
    """Switches a provider's quota on at this size: requests in its window, or Apify runs at once."""
    x_credits: int | None
    """A twitterapi.io balance, which sets the tier and runs out. None is endless, at the top tier."""
    log: bool
    """Whether to keep every request, in order."""


DEFAULTS = Options(
    seed=0,
    plain=False,
    counter_boost=0,
    page_bytes=0,
    gzip=False,
    latency=0,
    apify_run_seconds=0,
    launch_seconds=3,
    launches_until=None,
    rate_scale=None,
    limited=PROVIDERS,
    quotas={},
    x_credits=None,
    log=False,
)


def check_options(options: Options) -> None:
    if unknown := options.keys() - DEFAULTS.keys():
        raise ValueError(f"unknown sandbox options: {', '.join(sorted(unknown))}")
    latency = options.get("latency")
    named = {*options.get("limited", ()), *options.get("quotas", ())}
    if strangers := named.union(latency if isinstance(latency, Mapping) else ()).difference(PROVIDERS):
        raise ValueError(f"unknown providers: {', '.join(sorted(strangers))}")
    if (scale := options.get("rate_scale")) is not None and not 0 < scale < float("inf"):
        raise ValueError(f"rate_scale must be finite and above 0, or None to lift the limits, not {scale}")
    if (gap := options.get("launch_seconds")) is not None and not 0.001 <= gap <= 3600:
        raise ValueError(f"launch_seconds must be from 0.001 to 3600, or None for no launches, not {gap}")
