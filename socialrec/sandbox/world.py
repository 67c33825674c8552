"""What exists: scripted facts first, invention for the rest."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import attrs

from socialrec.sandbox.facts import WELL_KNOWN, Account, Fact, Post, Token, XUser
from socialrec.sandbox.invent import Dice, author_of, living_name, lot
from socialrec.sandbox.options import DEFAULTS, Options


def given[T](scripted: T | None, invented: T) -> T:
    return invented if scripted is None else scripted


def given_time(scripted: datetime | None, invented: int) -> int:
    return invented if scripted is None else int(scripted.timestamp())


class Profile(NamedTuple):
    """An account of any platform, with nothing left open."""

    handle: str
    id: str
    name: str
    bio: str
    link: str
    followers: int
    following: int
    posts: int
    created: int


class Story(NamedTuple):
    """A post of any platform, with nothing left open."""

    author: str
    title: str
    text: str
    likes: int
    views: int
    replies: int
    shares: int
    created: int


class World:
    def __init__(self, options: Options) -> None:
        self.options = DEFAULTS | options
        self._facts: defaultdict[type[Fact], dict[str, Any]] = defaultdict(dict)
        # An id is a hash of its name, so the way back is remembered as each id is given out.
        self._names: defaultdict[type[Fact], dict[str, str]] = defaultdict(dict)
        self._ids: dict[tuple[type[Fact], str], str] = {}
        self._first_handles: dict[str, str] = {}
        self._new_handles: dict[str, str] = {}
        self.contents: dict[str, bytes] = {}
        """What IPFS has, by content id."""
        self.announced: list[str] = []
        """The scripted tokens that have a launch time, in the order in which they were first given one."""
        self.launch_times: list[tuple[int, str]] = []
        """The same, by milliseconds."""
        self._dated: set[tuple[int, str]] = set()
        self.hidden: frozenset[str] | None = None
        """Set while a provider denies that these targets exist."""
        self.script(WELL_KNOWN)

    def script(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self._facts[type(fact)][fact.key] = fact
            if isinstance(fact, Token) and fact.created_at:
                self._date(fact.id, round(fact.created_at.timestamp() * 1000))
            elif isinstance(fact, XUser) and fact.user_id:
                self._claim(fact, fact.user_id)
            elif isinstance(fact, Account) and fact.user_id:
                self.remember(type(fact), fact.user_id, fact.key)
            for other in fact.implied():
                self.assume(other)

    def _date(self, address: str, milliseconds: int) -> None:
        if (milliseconds, address) not in self._dated:
            self._dated.add((milliseconds, address))
            self.announced.append(address)
            insort(self.launch_times, (milliseconds, address))

    def _claim(self, user: XUser, user_id: str) -> None:
        """An X account has one handle at a time."""
        old = self.recall(XUser, user_id) or user.key
        if old != user.key:
            if user.state == "gone":
                return
            self._rename(user_id, old, user.id)
        self.remember(XUser, user_id, user.key)

    def _rename(self, user_id: str, old: str, new: str) -> None:
        holder = self._facts[XUser].get(old)
        if holder is None or holder.user_id in (None, user_id):
            self._facts[XUser][old] = XUser(old, state="gone")
        first = self._first_handles.setdefault(user_id, old)
        self._new_handles[first] = new
        for kind, facts in self._facts.items():
            if issubclass(kind, Post) and kind.author_type is XUser:
                theirs = [post for post in facts.values() if (post.author or "").lower() == old]
                facts.update({post.key: attrs.evolve(post, author=new) for post in theirs})

    def assume(self, fact: Fact) -> None:
        """Makes a fact hold, unless its target is scripted."""
        if fact.key not in self._facts[type(fact)]:
            self.script([fact])

    @contextmanager
    def hiding(self, keys: Iterable[str]) -> Iterator[None]:
        """Within the block these targets are gone, so each provider says so as it does of any that is."""
        self.hidden = frozenset(keys)
        try:
            yield
        finally:
            self.hidden = None

    def hides(self, key: str) -> bool:
        return self.hidden is not None and key in self.hidden

    def scripted[F: Fact](self, kind: type[F]) -> dict[str, F]:
        return self._facts[kind]

    def find[F: Fact](self, kind: type[F], key: str, vary: Callable[[str, Dice], F] | None = None) -> F:
        """The fact about a target. `vary` invents what sets a living one apart, unless the world is plain."""
        if self.hides(key):
            return kind(key, state="gone")
        fact: F | None = self._facts[kind].get(key)
        if fact:
            return fact
        if self.options["plain"]:
            return kind(key)
        if (drawn := lot(self.options["seed"], key)) < len(kind.fates):
            return kind(key, state=kind.fates[drawn])
        return vary(key, self.dice("variety", key)) if vary else kind(key)

    def dice(self, kind: str, key: object) -> Dice:
        return Dice(self.options["seed"], kind, key)

    def counter(self, dice: Dice, digits: int) -> int:
        return dice.count(digits) + self.options["counter_boost"]

    def remember(self, kind: type[Fact], stable_id: str, name: str) -> None:
        self._names[kind][stable_id] = name

    def recall(self, kind: type[Fact], stable_id: str) -> str | None:
        return self._names[kind].get(stable_id)

    def handle_of(self, kind: type[Account], user_id: str) -> str:
        """An id that was never given out gets a handle of its own."""
        if handle := self.recall(kind, user_id):
            return handle
        handle = living_name(self.options["seed"], self.dice("handle", user_id))
        self._ids[kind, handle] = user_id
        return handle

    def profile(self, account: Account, new_id: Callable[[Dice], str]) -> Profile:
        kind, key = type(account), account.key
        dice = self.dice(kind.__name__, key)
        user_id = given(account.user_id, self._ids.get((kind, key), new_id(dice)))
        self.remember(kind, user_id, key)
        if kind is XUser and user_id in self._first_handles:
            # A rename leaves the invented age and counters as they were.
            dice = self.dice(kind.__name__, self._first_handles[user_id])
            new_id(dice)
        return Profile(
            account.id,
            user_id,
            given(account.name, dice.title()),
            given(account.bio, dice.sentence()),
            given(account.link, f"https://{dice.domain()}/" if dice.percent(40) else ""),
            given(account.followers, self.counter(dice, 6)),
            dice.count(3),
            self.counter(dice, 4),
            given_time(account.created_at, dice.past()),
        )

    def story(self, post: Post, created: int | None = None) -> Story:
        dice = self.dice(type(post).__name__, post.id)
        likes = self.counter(dice, 5)
        author = post.author or author_of(self.options["seed"], post.id)
        if not post.author and post.author_type is XUser:
            author = self._new_handles.get(author, author)
        return Story(
            author,
            dice.title(),
            given(post.text, f"{dice.sentence()} {dice.sentence()}"),
            given(post.likes, likes),
            given(post.views, likes * 40 + dice.below(40)),
            likes // 12,
            likes // 7,
            given_time(post.created_at, created or dice.past(3)),
        )
