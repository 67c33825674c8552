"""The faults that the sandbox can be told to show, who shows which, and how one is written on a command line."""

import math
from collections.abc import Mapping
from typing import Literal, cast, get_args

import attrs
from attrs.validators import in_, optional

from socialrec.sandbox.options import PROVIDERS, ProviderName

WireEffect = Literal[
    "drop", "silence", "hang", "lost_reply", "maintenance", "maintenance_503", "broken_json", "no_identity"
]
"""These befall a request or its reply, whoever serves it."""
OwnEffect = Literal[
    "missing",
    "renamed_field",
    "false_private",
    "false_restricted",
    "unmatched_items",
    "failed_run",
    "endless_run",
    "ignored_memory",
    "empty_dataset",
    "input_redirect",
]
"""A provider plays these in its own way, or not at all."""
Effect = Literal[WireEffect, OwnEffect]
OWN_EFFECTS: tuple[Effect, ...] = get_args(OwnEffect)
EFFECTS: tuple[Effect, ...] = get_args(Effect)

ActorName = Literal[
    "clockworks~tiktok-scraper",
    "apify~instagram-scraper",
    "apify~instagram-profile-scraper",
    "trudax~reddit-scraper-lite",
]
ACTORS: tuple[ActorName, ...] = get_args(ActorName)

_ANY: tuple[Effect, ...] = ("drop", "silence", "hang", "lost_reply", "maintenance_503")
_FIXED_SHAPE: tuple[Effect, ...] = (*_ANY, "maintenance", "no_identity", "renamed_field")
_API: tuple[Effect, ...] = (*_FIXED_SHAPE, "broken_json", "missing")

BAD_DAYS: Mapping[ProviderName, tuple[Effect, ...]] = {
    "twitterapi": _API,
    "fxtwitter": _API,
    "apify": EFFECTS,
    "youtube": _API,
    "github": _API,
    "telegram": (*_FIXED_SHAPE, "missing"),
    "web": _ANY,
    "rdap": _API,
    "urlscan": (*_FIXED_SHAPE, "broken_json"),
    "shortlinks": _ANY,
    "solana": _API,
    "ipfs": _API,
    "jupiter": _API,
    "dexscreener": _API,
    "solanatracker": _API,
    "slack": _ANY,
}
"""What each provider can play, besides any HTTP status.

A website may serve any page, so a blank, cut or maintenance page with status 200 is not listed for it.
"""

_ONLY_ON: Mapping[int | Effect, tuple[ActorName, ...]] = {
    "false_private": ("apify~instagram-scraper", "apify~instagram-profile-scraper"),
    "false_restricted": ("apify~instagram-scraper", "apify~instagram-profile-scraper"),
    "ignored_memory": ("trudax~reddit-scraper-lite",),
}


def actors_playing(effect: int | Effect) -> tuple[ActorName, ...]:
    return _ONLY_ON.get(effect, ACTORS)


@attrs.frozen
class Fault:
    """See `Sandbox.fail`."""

    provider: ProviderName | None = attrs.field(validator=optional(in_(PROVIDERS)))
    effect: int | Effect = attrs.field()
    target: str | None = None
    path: str | None = None
    key: str | None = None
    times: int | None = None
    seconds: float | None = None
    retry_after: float | None = None
    body: str | None = None
    actor: ActorName | None = attrs.field(default=None)

    @effect.validator
    def _is_played(self, _: object, effect: object) -> None:
        if effect not in EFFECTS and effect not in range(200, 600):
            raise ValueError(f"a fault is an HTTP status or one of {EFFECTS}, not {effect!r}")
        if self.provider and effect in OWN_EFFECTS and effect not in BAD_DAYS[self.provider]:
            raise ValueError(f"{self.provider} cannot play {effect!r}, only {', '.join(BAD_DAYS[self.provider])}")

    @actor.validator
    def _plays_it(self, _: object, actor: object) -> None:
        if actor is not None and self.provider != "apify":
            raise ValueError("only apify has actors")
        if actor not in (None, *(able := actors_playing(self.effect))):
            raise ValueError(f"the actor for {self.effect!r} is one of {', '.join(able)}, not {actor!r}")


def parse_bad_day(text: str) -> Fault:
    """Reads `PROVIDER[/ACTOR]=EFFECT[:SECONDS]`, where the provider can be `all`. Raises `ValueError`."""
    who, equals, what = text.partition("=")
    name, slash, actor = who.partition("/")
    effect, colon, seconds = what.partition(":")
    if not equals:
        raise ValueError(f"a bad day is PROVIDER=EFFECT[:SECONDS], such as twitterapi=missing, not {text!r}")
    if name not in ("all", *PROVIDERS):
        raise ValueError(f"unknown provider {name!r}: choose all or one of {', '.join(PROVIDERS)}")
    provider = None if name == "all" else cast(ProviderName, name)
    playable = BAD_DAYS[provider] if provider else EFFECTS
    is_status = effect in map(str, range(200, 600))
    if not is_status and effect not in playable:
        raise ValueError(f"{name} cannot play {effect!r}: choose an HTTP status or one of {', '.join(playable)}")
    return Fault(
        provider,
        int(effect) if is_status else cast(Effect, effect),
        seconds=_seconds(seconds) if colon else None,
        actor=cast(ActorName, actor) if slash else None,
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise ValueError(f"a bad day lasts a number of seconds above 0, not {text!r}")
    return seconds
