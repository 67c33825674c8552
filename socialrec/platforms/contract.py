"""What a platform gives the pipeline, and what the pipeline gives it back."""

import importlib
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import TYPE_CHECKING, Protocol

import attrs

from socialrec.model import Bundle, Document, Hold, Observation, Price, Result, Row, Status, Target

if TYPE_CHECKING:
    from socialrec.net import Http
    from socialrec.settings import Settings
    from socialrec.urls import Url


@attrs.frozen
class Link:
    """A classified URL. With neither `target` nor `row` it is `unsupported`."""

    url: str
    platform: str
    kind: str
    key: str | None = None
    target: Target | None = None
    row: Row | None = None
    """The row of a kind that is made from the URL alone, such as a search."""
    subject: str | None = None
    """For an entry that is `ok` already: the id of the object that it met."""
    subtype: str | None = None
    """And that object's subtype, which later settings do not change."""


class Role(Enum):
    """What a kind of link is to a token. It decides which signals the link gets."""

    POST = auto()
    PROFILE = auto()
    CHAT = auto()
    COMMUNITY = auto()
    WEBSITE = auto()


class Reuse(Enum):
    """How long an observation of a kind of target serves other entries."""

    STABLE = auto()
    """An id: for the policy's `reuse_days`."""
    HANDLE = auto()
    """The key is an account's lower-cased handle: like NAME, and `suspended` marks that account."""
    NAME = auto()
    """It can appear late or change hands: like STABLE, but not for a token launched well after.

    Where a look-up takes neither money nor quota, not for any token launched after.
    """
    DAY = auto()
    """Reference data: for a day."""
    NEVER = auto()
    """Only for entries that were stored before it was observed."""


class Misses(Enum):
    """Whether a route that works can still call a single live target `not_found`."""

    NEVER = auto()
    FOR_A_MOMENT = auto()
    """It is asked once more at once."""
    FOR_A_WHILE = auto()
    """The first `not_found` stands, says nothing of `gone`, and owes one later look."""


class Paused(Exception):
    """Our trouble with the provider. It is paused, the batch is asked again later, and nothing is counted."""

    def __init__(self, hold: Hold, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.hold = hold
        self.retry_after = retry_after

    def __reduce__(self) -> tuple[object, ...]:
        return Paused, (self.hold, str(self), self.retry_after)


class Doubt(Exception):
    """A failed request that may be the fault of a target or of the provider.

    A control decides, as for any bad news. If the route answers, the targets are tried singly, and one that fails
    alone gets `result`. If not, it is an outage. A `NetError` that leaves `fetch` is taken as a Doubt.
    """

    def __init__(self, reason: str, status: Status = Status.ERROR, reply: str | None = None) -> None:
        super().__init__(reason)
        self.result = Result(status, reason, reply=reply)


class NotStarted(Exception):
    """The work in `Call.resumed` does not exist at the provider, so its targets may be batched anew.

    What was reserved for it is given back, unless the journal was cleared first because it had been billed.
    """


class Call(Protocol):
    """One use of a route. It comes with a rate permit and, if the route has a price, a reservation."""

    @property
    def http(self) -> Http:
        """Every response is stored. To read one again, `fetch` is called with an `http` that plays it back."""

    @property
    def reserved(self) -> int:
        """Micro-dollars set aside. All of it counts as spent unless `charge` or `waive` says otherwise."""

    @property
    def resumed(self) -> Document | None:
        """The last note that an interrupted call journalled for these targets. Start nothing: read it back.

        The targets may then be only some of that call's, and nothing is reserved.
        """

    async def permit(self) -> None:
        """Wait for the rate limit, before each further request of this call."""

    async def make_room(self) -> None:
        """Wait until more of a large body may be held. Give it to `http` as `when_large`."""

    async def parse[T](self, size: float, read: Callable[[], T]) -> T:
        """Run a parser of that many bytes without holding up other work, perhaps in a thread."""

    def charge(self, items: int, micro_usd: int | None = None) -> None:
        """The provider billed the request, with this many items. Its own figure, if it gives one, overrules ours."""

    def waive(self) -> None:
        """The provider billed nothing."""

    async def journal(self, note: Document | None) -> None:
        """Durably note a side effect before or after it happens. None says that there is none after all.

        The stored reply begins after the last note, and is read again with that note as `resumed`.
        """

    def also(self, target: Target, result: Result) -> None:
        """Keep what the reply gave in full about a target that was not asked for."""

    def withhold(self) -> None:
        """Store none of the responses so far. They show what only our key may see."""

    def slow_down(self, seconds: float) -> None:
        """Send nothing more through this call's gate for a while, though the call itself has its result."""


Fetch = Callable[[Call, Sequence[Target]], Awaitable[Mapping[Target, Result]]]
"""Looks targets up. One that is left out of the reply is an `error`. May raise Paused, Doubt, NotStarted.

One with neither price nor quota may run in another process, so it must keep nothing between calls.
"""


@attrs.frozen(kw_only=True)
class Route:
    """How one kind of target is looked up."""

    kind: str
    fetch: Fetch
    probe: Target | None = None
    """A target that is known to be good, of this kind or of one that the same endpoint serves.

    A route of many hosts may name any page, to test our own network.
    """
    reuse: Reuse = Reuse.STABLE
    is_rewritten: Callable[[Observation], bool] = lambda _: True
    """Whether a launcher may rewrite this for each token.

    If not, a free NAME is reused like a paid one, and a second look does not read an `ok` one again.
    """
    by_spelling: bool = False
    """Whether a failure under one `Target.url` says nothing about another."""
    misses: Misses = Misses.NEVER
    price: Price | None = None
    margin: int = 0
    """Micro-dollars that each call reserves beyond its price, where the provider may charge more."""
    batch: int = 1
    linger: float = 0
    """Seconds that a part-filled batch waits for more, while more can come."""
    live_linger: float = 0
    """The same, for a live token."""
    requests: float = 1
    """For `plan`: how many requests a call makes, on average."""
    seconds: int = 0
    """How long one request takes, where that and not the rate is the limit.

    It is for `plan`, for the wait after an outage, and to date work that is read back late. A route that has it must
    `journal` its paid work, since its reply is not stored before it is parsed.
    """
    expands: bool = False
    """A short link: intake replaces it with its `Result.redirect` before the token is stored."""
    leads_to: Mapping[str, tuple[float, int]] = attrs.field(factory=dict)
    """For `plan`: the further look-ups that one of these causes, by kind, as (expected, at most)."""


@attrs.frozen(kw_only=True)
class Quota:
    requests: int
    seconds: float


@attrs.frozen(kw_only=True)
class Provider:
    """An outside service. Platforms that name the same one share its limits and its cap."""

    name: str
    routes: tuple[Route, ...]
    """A route whose follow-ups feed another comes before it, so that its batches leave first."""
    rate: float
    """Requests a second, through each gate."""
    concurrency: int = 4
    """Requests at once. All providers together must stay within `socialrec.net.MAX_CONNECTIONS`."""
    gate: Callable[[Target], str] | None = None
    """Names the server of a target, where each has its own limit and its own outages."""
    may_hang: bool = False
    """Whether its hosts are strangers', so that a slow call is no reason to hold others back."""
    shared: bool = True
    """Whether all processes on one database share the rate. It takes a write for each permit."""
    quota: Quota | None = None
    """For `plan`, and targets under a quota are leased like paid ones. The provider's replies enforce it."""
    probe: Target | None = None
    """The probe of its route of that kind or, with a `gate`, of each route that has none of its own."""
    missing_key: str | None = None
    """The setting without which it cannot be called, if that is unset."""
    advice: str | None = None
    """For `doctor`: one sentence on what a key that is not set would bring."""
    read_rate: Callable[[Http], Awaitable[float | None]] | None = None
    """Asks, for free, what rate the account has. None from it means that it could not be told."""


Ask = Callable[[Target], Observation | None]
"""Gives the observation of a target, or None while that is being fetched."""


@attrs.frozen(kw_only=True)
class Platform:
    name: str
    label: str = attrs.field(default=attrs.Factory(lambda platform: platform.name, takes_self=True))
    """Its name for people. A column of that name holds links."""
    hosts: frozenset[str]
    """Exact host names. One that starts with a dot stands for all its subdomains."""
    canonical: Callable[[Url], str]
    """The canonical form of a URL on one of the hosts, or the URL that it wraps, on any host.

    What it returns is cleaned again, until nothing changes.
    """
    classify: Callable[[Url], Link]
    """It is given only canonical URLs."""
    roles: Mapping[str, Role] = attrs.field(factory=dict)
    """By `Link.kind`. A kind with no role gets no signals."""
    uneditable: frozenset[str] = frozenset()
    """The kinds whose text never changes, so that a look from before a launch can say what it lacks."""
    author_in_url: re.Pattern[str] | None = None
    """Captures the handle in a post's URL, where the platform shows the post under any handle."""
    account_by_id: str | None = None
    """The kind of target whose key is an account's id. It tells a rename from a deletion."""
    keys: tuple[str, ...] = ()
    """The settings that hold its secrets, for `Settings.key`. The sandbox is never sent their real values."""
    handle_fields: Mapping[str, str] = attrs.field(factory=dict)
    """By the name of a token's field: the start of the URL that a bare `@handle` there stands for."""
    app_links: Mapping[str, Callable[[str], str | None]] = attrs.field(factory=dict)
    """By scheme, such as `tg`: gives the web URL for what follows `://`."""
    providers: Callable[[Settings], Sequence[Provider]]
    """Where two have a route for one kind, the first is used, and by second looks the first that is free."""
    gather: Callable[[Link, Ask, Settings], Bundle | None] | None = None
    """Replaces `socialrec.platforms.gather.follow`, for a platform that builds one row from several targets.

    It is pure. It is called again each time the observations that it lacked have come, until it gives a bundle,
    and whenever an entry is read back from the observations that it met.
    """
    own_part: Callable[[Link, str, datetime, Ask, Settings], Bundle | None] | None = None
    """Like `gather`, for a link that was seen at that time to lead to that URL: the row that it still has itself."""


def client_providers(package: str) -> Callable[[Settings], Sequence[Provider]]:
    """The `providers` function of the package's `client` module.

    It is imported at the first call, so its libraries stay unloaded while only the URL rules are needed.
    """
    return lambda settings: importlib.import_module(f"{package}.client").providers(settings)
