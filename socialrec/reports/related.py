"""The tokens that a token is tied to by what they share, over a few hops. docs/related.md gives the rules."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

import attrs

from actors import together
from socialrec.errors import InputError
from socialrec.model import Token
from socialrec.platforms.marks import folded
from socialrec.platforms.traits import UNREAD
from socialrec.reports.crowds import Whose, is_crowd
from socialrec.reports.facts import TokenFacts
from socialrec.reports.reading import read_facts
from socialrec.reports.sharing import MAX_EVIDENCE
from socialrec.reports.things import Thing, things_of
from socialrec.store import Database
from socialrec.store.holders import Holder, count_all_holders, first_holders
from socialrec.store.sharing import Trait, list_tokens
from socialrec.store.tokens import read_token, read_tokens

HOPS = 3
MAX_LIMIT = 1000
CAVEAT = "Sharing things does not make them one person's: copycats copy links, and launchers change wallets."

_WEIGHTS = {
    "wallet": 0.9,
    "telegram": 0.6,
    "site": 0.6,
    "tracker": 0.6,
    "account": 0.5,
    "community": 0.5,
    "page": 0.4,
    "post": 0.4,
    "image": 0.3,
    "description": 0.3,
    "author": 0.15,
}
_BORROWED = 0.4
_FURTHER_REASON = 0.1
"""Whoever copies one link copies them all, so each further one adds little."""
_MAYBE_COPY = 0.5
_WEAKEST_PATH = 0.1
_FOLLOWED = 20
"""Tokens at each hop, the strongest."""
_READ = MAX_EVIDENCE + 1


@attrs.frozen(kw_only=True)
class Tie:
    """A thing that two tokens share."""

    kind: str
    name: str
    """It can hold a stranger's text."""
    query: str
    """What to ask `who` for all that have it."""
    tokens: int
    """How many recorded tokens have it."""
    shared_with: str
    """The address of the token that is one hop nearer."""
    weight: float


@attrs.frozen(kw_only=True)
class Relative:
    address: str
    symbol: str | None
    launched_at: datetime | None
    creator: str | None
    graduated: bool | None
    strength: float
    """From 0 to 1. It ranks, and is no probability."""
    may_be_copy: bool
    """It has the same symbol and is not known to have the same wallet, as when a stranger clones a token."""
    reasons: tuple[Tie, ...]
    """The strongest first."""
    path: tuple[Tie, ...]
    """The strongest way to it from the token that was asked about."""


@attrs.frozen(kw_only=True)
class Crowd:
    """A thing that ties nobody."""

    kind: str
    name: str
    query: str
    tokens: int
    famous: bool
    """Whether it is one for whose it is, however few link it."""


@attrs.frozen(kw_only=True)
class RelatedReport:
    address: str
    symbol: str | None
    related: tuple[Relative, ...]
    """The strongest first, later launches included."""
    more: bool
    """Whether there are, or may be, others: a limit or a bound of the search was reached."""
    crowds: tuple[Crowd, ...]
    unchecked: tuple[str, ...]
    """What is not known of the token, and so could tie it to nobody: `wallet`, and the URLs that were not read."""


@attrs.define
class _Found:
    since: datetime
    may_be_copy: bool
    reasons: list[Tie] = attrs.field(factory=list)
    strengths: list[float] = attrs.field(factory=list)
    """Of the path that each reason ends, the strongest first."""
    path: tuple[Tie, ...] = ()
    leads_on: bool = False
    passes_copy: bool = False
    """Whether any token on its path, itself included, may be a copy."""

    @property
    def strength(self) -> float:
        best, *others = self.strengths
        doubt = (1 - best) * math.prod(1 - _FURTHER_REASON * each for each in others)
        return (1 - doubt) * (_MAYBE_COPY if self.passes_copy else 1)


async def related(database: Database, address: str, *, limit: int = 100) -> RelatedReport | None:
    """None if the token is not stored."""
    if not 1 <= limit <= MAX_LIMIT:
        raise InputError(f"the limit must be from 1 to {MAX_LIMIT:,}, not {limit}")
    token = await read_token(database, address)
    return (
        await related_to(database, (await read_facts(database, [token], outcomes=False))[0], limit) if token else None
    )


async def related_to(database: Database, token: TokenFacts, limit: int) -> RelatedReport:
    search = _Search(database, token.token)
    await search.spread([token])
    for _ in range(HOPS - 1):
        tokens = await read_tokens(database, leads := search.take_leads())
        await search.spread(await read_facts(database, [tokens[a] for a in leads if a in tokens], outcomes=False))
    ranked = search.ranked()
    listed = await list_tokens(database, ranked[:limit])
    relatives = [
        Relative(
            address=address,
            symbol=each.symbol,
            launched_at=each.launched_at,
            creator=each.creator,
            graduated=each.graduated,
            strength=round(search.found[address].strength, 3),
            may_be_copy=search.found[address].may_be_copy,
            reasons=tuple(search.found[address].reasons),
            path=search.found[address].path,
        )
        for address in ranked[:limit]
        if (each := listed.get(address))
    ]
    return RelatedReport(
        address=token.address,
        symbol=token.token.symbol,
        related=tuple(relatives),
        more=search.was_cut or len(ranked) > limit,
        crowds=tuple(search.crowds.values()),
        unchecked=tuple(unchecked_of(token)),
    )


def unchecked_of(token: TokenFacts) -> Iterator[str]:
    if not token.token.creator:
        yield "wallet"
    for entry in token.entries:
        if entry.link.target and not entry.met and entry.entry.status != "unsupported":
            yield entry.url


class _Search:
    """Breadth first. Each thing is used once, from the strongest token that has it."""

    def __init__(self, database: Database, start: Token) -> None:
        self._database = database
        self._start, self._wallet, self._symbol = start.address, start.creator, _plain(start.symbol)
        self._used: set[str] = set()
        self._followed: set[str] = set()
        self.found: dict[str, _Found] = {}
        self.crowds: dict[str, Crowd] = {}
        self.was_cut = False

    def ranked(self) -> list[str]:
        return sorted(self.found, key=lambda each: (-self.found[each].strength, self.found[each].since, each))

    def take_leads(self) -> list[str]:
        leads = [a for a in self.ranked() if self.found[a].leads_on and a not in self._followed]
        self.was_cut |= len(leads) > _FOLLOWED
        self._followed.update(leads[:_FOLLOWED])
        return leads[:_FOLLOWED]

    async def spread(self, tokens: Sequence[TokenFacts]) -> None:
        steps = [(token.address, thing) for token in tokens for thing in self._new_things(token)]
        holders = await first_holders(self._database, {thing.trait for _, thing in steps}, _READ)
        busy = [thing.trait for near, thing in steps if near == self._start and len(holders[thing.trait]) == _READ]
        counts = await together(*(partial(count_all_holders, self._database, trait) for trait in busy))
        totals = dict(zip(busy, counts, strict=True))
        tied: set[tuple[str, str, str]] = set()
        for near, thing in steps:
            others = [each for each in holders[thing.trait] if each.address != near]
            total = totals.get(thing.trait, len(others) + 1)
            if is_crowd(thing.whose, (each.launcher for each in others)):
                self._note_crowd(near, thing, total)
                continue
            is_whole = len(holders[thing.trait]) < _READ
            self.was_cut |= not is_whole
            if others and (is_whole or near == self._start):
                tie = _tie(near, thing, others, total)
                for other in others:
                    # A site and its tracker, or a post and its author, are one fact about two tokens.
                    if (fact := (near, other.address, thing.entry_url or thing.kind)) not in tied:
                        tied.add(fact)
                        self._add(other, tie, leads_on=is_whole and _is_firm(thing))

    def _new_things(self, token: TokenFacts) -> Iterator[Thing]:
        things = [thing for thing in things_of(token) if thing.kind in _WEIGHTS and thing.signal != "earlier_graduated"]
        for thing in sorted(things, key=lambda thing: -_weight(thing)):
            if thing.signal == "author_reused":  # Its other keys are the post's.
                thing = attrs.evolve(thing, trait=Trait(thing.trait.keys[:1]))
            if thing.trait.keys[0] not in self._used and (token.address == self._start or _is_firm(thing)):
                self._used.update(key.removeprefix(UNREAD) for key in thing.trait.keys)
                yield thing

    def _note_crowd(self, near: str, thing: Thing, tokens: int) -> None:
        if near == self._start:
            crowd = Crowd(
                kind=thing.kind, name=thing.name, query=thing.query, tokens=tokens, famous=thing.whose is Whose.FAMOUS
            )
            self.crowds.setdefault(thing.entry_url or thing.kind, crowd)

    def _add(self, holder: Holder, tie: Tie, *, leads_on: bool) -> None:
        before = self.found[tie.shared_with].path if tie.shared_with != self._start else ()
        path = (*before, tie)
        strength = math.prod(each.weight for each in path)
        may_be_copy = "" != self._symbol == _plain(holder.symbol) and holder.launcher != self._wallet
        found = self.found.get(holder.address) or _Found(holder.since, may_be_copy)
        is_best = not found.strengths or strength > found.strengths[0]
        is_on_path = holder.address == self._start or holder.address in self._followed
        # A detour is told only if it is the better way.
        if is_on_path or (before and not (is_best and strength >= _WEAKEST_PATH)):
            return
        self.found[holder.address], place = found, 0 if is_best else len(found.reasons)
        found.reasons.insert(place, tie)
        found.strengths.insert(place, strength)
        if is_best:
            found.path, found.leads_on = path, leads_on and strength > _WEAKEST_PATH
            found.passes_copy = may_be_copy or (bool(before) and self.found[tie.shared_with].passes_copy)


def _plain(symbol: str | None) -> str:
    return folded(symbol or "")


def _is_firm(thing: Thing) -> bool:
    """Anybody can pick up a post, an image or some words, so a path never goes through them."""
    return thing.whose is Whose.SIGNED or (thing.whose is Whose.OWN and thing.entry_url is not None)


def _weight(thing: Thing) -> float:
    return _WEIGHTS[thing.kind] * (1 if thing.whose in (Whose.SIGNED, Whose.OWN) else _BORROWED)


def _tie(near: str, thing: Thing, others: Sequence[Holder], tokens: int) -> Tie:
    # A wallet with hundreds of tokens may be a launch service's, which signs for anybody.
    rarity = (_READ / max(tokens, _READ) / len({each.launcher for each in others})) ** 0.5
    weight = round(_weight(thing) * rarity, 3)
    return Tie(kind=thing.kind, name=thing.name, query=thing.query, tokens=tokens, shared_with=near, weight=weight)
