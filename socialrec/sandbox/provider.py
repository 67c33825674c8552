"""What the sandbox needs from each provider that it plays."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from http.client import responses
from typing import ClassVar

import attrs

from socialrec.sandbox.limits import Pace, Quota
from socialrec.sandbox.options import ProviderName
from socialrec.sandbox.wire import Reply, Request, text_reply
from socialrec.sandbox.world import World


@attrs.frozen
class Mishap:
    """A fault, as told to a provider that plays it itself."""

    effect: str
    ids: frozenset[str]
    """The targets that it strikes."""
    ends_at: float
    on_heal: Callable[[Callable[[], None]], None]


@attrs.define
class Errand:
    """A request that has been understood but not yet answered, so that a limit or a fault can step in."""

    answer: Callable[[], Reply]
    kind: str = ""
    ids: Sequence[str] = ()
    identity: Sequence[str] = ()
    """The fields that say which object a reply is about, or the marks that a page is read by."""
    is_call: bool = True
    """False for polls and account checks, which are neither calls nor look-ups."""
    kinds: Sequence[str] | None = None
    """The kind of each id, when they differ."""
    actor: str | None = None
    plays: Mapping[str, Callable[[Mishap], Reply]] = attrs.field(factory=dict)
    """By effect, what takes the place of `answer`."""


class Provider(ABC):
    name: ClassVar[ProviderName]
    hosts: ClassVar[Sequence[str]] = ()
    per_second: ClassVar[float | None] = None
    """The rate limit of each host."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._paces: defaultdict[str, Pace] = defaultdict(Pace)
        self._quotas: dict[tuple[str, int, float], Quota] = {}

    @abstractmethod
    def read(self, request: Request) -> Errand:
        """Has no side effect. Raises `BadRequest`."""

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        """The provider's own reply with this status."""
        return text_reply(f"<html><body><h1>{status} {phrase(status)}</h1></body></html>", status)

    def key(self, request: Request) -> str | None:
        return None

    def deny(self, request: Request) -> Reply | None:
        """The refusal of a request that lacks a key, credit or a needed header."""
        return None

    def throttle(self, request: Request) -> Reply | None:
        """The refusal of a request that is over a limit."""
        if self.per_second and self.too_fast(request, self.per_second):
            return self.error(request, 429).with_headers({"Retry-After": 1})
        return None

    def unknown_path(self, request: Request) -> Errand:
        return Errand(lambda: self.error(request, 404))

    @property
    def scale(self) -> float | None:
        """None while this provider's limits are lifted."""
        options = self.world.options
        return options["rate_scale"] if self.name in options["limited"] else None

    def too_fast(self, request: Request, per_second: float) -> bool:
        scale = self.scale
        return scale is not None and not self._paces[request.host].admits(request.at, per_second * scale)

    def quota(self, name: str, size: int, seconds: float, shape: type[Quota] = Quota) -> Quota:
        """The named quota. While limits are lifted it is a new one each time, so that it never runs out."""
        scale, scripted = self.scale, self.world.options["quotas"].get(self.name)
        if scale is None and scripted is None:
            return Quota(size, seconds)
        key = (name, size if scripted is None else scripted, seconds / (scale or 1))
        if key not in self._quotas:
            self._quotas[key] = shape(*key[1:])
        return self._quotas[key]


def phrase(status: int) -> str:
    return responses.get(status, "Unknown")


def bearer(request: Request) -> str | None:
    return request.headers.get("authorization", "").partition(" ")[2].strip() or None
