"""Checks the rules, and finds the tokens that each matches by what is known of them now."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

import attrs

from socialrec.alerts.conditions import Condition, all_hold
from socialrec.errors import SettingsError, is_it
from socialrec.inputs.addresses import ADDRESS
from socialrec.model import Status, Target, Token
from socialrec.model.changes import Change, ChangeKind
from socialrec.model.rules import LAUNCH, Rule
from socialrec.net import is_web_url
from socialrec.platforms.contract import Role
from socialrec.platforms.links import classify, urls_in_field
from socialrec.platforms.marks import CREATOR
from socialrec.platforms.traits import UNREAD, traits_of
from socialrec.platforms.web.sites import host_of
from socialrec.reports.facts import TokenFacts, handle_target
from socialrec.reports.reading import read_facts
from socialrec.reports.sharing import Counter, count_each
from socialrec.reports.signals import Signal, signals_of
from socialrec.reports.signals.combining import by_name, combined
from socialrec.store import Database
from socialrec.store.looks import recent_histories

RECENT = timedelta(days=1)
_EVENTS = (LAUNCH, *ChangeKind)
_DOMAIN = "domain:"


@attrs.frozen(eq=False)
class Checked:
    """A rule that can be evaluated."""

    rule: Rule
    keys: frozenset[str]
    """A token must have one of these, if there are any."""
    conditions: Mapping[str, Condition]

    def follows(self, token: TokenFacts) -> bool:
        return not self.keys or not self.keys.isdisjoint(_keys_of(token))

    def holds(self, token: TokenFacts, signals: Mapping[str, Sequence[Signal]]) -> bool:
        """Before all its links are read, only if they cannot make it untrue."""
        own = {name: signals[name] for name in self.conditions if name in signals}
        values = {name: self._value(name, each) for name, each in own.items()}
        return all_hold(self.conditions, values) and all(
            condition.is_lasting(name) or _is_final(token, own[name]) for name, condition in self.conditions.items()
        )

    def _value(self, name: str, own: Sequence[Signal]) -> bool | int | str | None:
        condition = self.conditions[name]
        if condition.contains is None:
            return combined(own)
        return next((signal.value for signal in own if condition.holds(signal.value)), None)


def check_rules(rules: Sequence[Rule]) -> list[Checked]:
    """Raises SettingsError, which names the rule and never quotes its webhook."""
    checked = dict[str, Checked]()
    for rule in rules:
        try:
            if not isinstance(rule.name, str) or not rule.name.strip() or rule.name in checked:
                raise SettingsError("every rule needs a name of its own")
            checked[rule.name] = _checked(rule)
        except SettingsError as error:
            raise SettingsError(f"rule {rule.name!r}: {error}") from None
    return list(checked.values())


def _checked(rule: Rule) -> Checked:
    if not (isinstance(rule.webhook, str) and is_web_url(rule.webhook)):
        raise SettingsError("`webhook` must be a URL that starts with https:// or http://")
    for event in (event for event in rule.on or ("",) if event not in _EVENTS):
        raise SettingsError(f"`on` has no event {event!r}{is_it(str(event), map(str, _EVENTS), alike=0)}")
    if not isinstance(rule.when, Mapping):
        raise SettingsError("`when` must be a table of signals, such as { account_reused = { min = 1 } }")
    conditions = {name: Condition.of(name, given) for name, given in rule.when.items()}
    return Checked(rule, frozenset(key for link in rule.links for key in _keys_for(link)), conditions)


def _keys_for(link: object) -> list[str]:
    text = link.strip() if isinstance(link, str) else ""
    if ADDRESS.fullmatch(text):
        return [text, CREATOR + text]
    # A handle is X's, as in a token's `twitter` field.
    urls = urls_in_field("twitter" if text.startswith("@") else "website", text)
    if keys := [key for url in urls for key in traits_of([classify(url)]) if not key.startswith(UNREAD)]:
        return [*keys, *(_DOMAIN + page.key for page in _pages(urls) if page.key == host_of(page))]
    raise SettingsError(f"`links` has {link!r}, which is no @handle, link or wallet")


def _pages(urls: Iterable[str]) -> list[Target]:
    return [target for url in urls if (target := classify(url).target) and target.kind == "page"]


def _keys_of(token: TokenFacts) -> Iterator[str]:
    """An account counts under every handle that it was seen with, and for its posts too."""
    yield from (token.address, *token.token.marks)
    for entry in token.entries:
        yield from (key for key, _ in entry.entry.traits)
        for page in _pages({entry.url, entry.entry.final_url}):
            labels = host_of(page).split(".")
            yield from (_DOMAIN + ".".join(labels[start:]) for start in range(len(labels)))
        if account := entry.account_in(entry.met):
            handles = {account.handle, *(use.handle for use in entry.uses if use.account_id == account.id)}
            yield from (target.id for each in handles if (target := handle_target(attrs.evolve(account, handle=each))))


def _is_final(token: TokenFacts, own: Sequence[Signal]) -> bool:
    if own[0].entry_url is None:
        return True
    unknown = {signal.entry_url for signal in own if signal.value is None}
    # A short link or a site may yet lead anywhere.
    return not token.token.awaits_profile and not any(
        entry.url in unknown or entry.role in (None, Role.WEBSITE)
        for entry in token.entries
        if entry.status is Status.PENDING
    )


def is_recent(token: Token, now: datetime, span: timedelta = RECENT) -> bool:
    """Backfills and replays bring old launches, which alert nobody. Nor does an unknown launch time."""
    return token.launched_at is not None and now - token.launched_at < span


def is_behind(token: Token, change: Change) -> bool:
    """Whether the token does not show the change yet, or has links that are still to be read."""
    own = [entry for entry in token.entries if change.url in (entry.url, entry.resolved_url)]
    return (
        token.awaits_profile
        or any(entry.status is Status.PENDING for entry in token.entries)
        or (change.kind is ChangeKind.LINK_ADDED and not own)
        or (change.kind is ChangeKind.LINK_LIVE and any(entry.status is not Status.OK or entry.owed for entry in own))
    )


async def matches(
    database: Database, rules: Collection[Checked], tokens: Sequence[Token], count: Counter | None = None
) -> list[tuple[Checked, Token]]:
    followed = [
        (token, own)
        for token in await read_facts(database, tokens, histories=partial(recent_histories, database))
        if (own := [rule for rule in rules if rule.follows(token)])
    ]
    names = {name for _, own in followed for rule in own for name in rule.conditions}
    signals = await signals_of([token for token, _ in followed], count or partial(count_each, database), names)
    return [
        (rule, token.token)
        for (token, own), each in zip(followed, map(by_name, signals), strict=True)
        for rule in own
        if rule.holds(token, each)
    ]
