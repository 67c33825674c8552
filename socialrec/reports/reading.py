"""Reads the facts of some tokens from the observations, in a fixed number of queries however many they are."""

import bisect
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter

import attrs
import cachetools

from socialrec.model import Bundle, Document, Entry, Observation, Placed, Status, Target, Token
from socialrec.model.status import NOT_TRIED
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Role
from socialrec.platforms.links import classify, role_of
from socialrec.platforms.walking import WHOLE_BUNDLE, replay, replay_look
from socialrec.reports.as_of import EVER, AsOf, cutoff
from socialrec.reports.facts import EntryFacts, TokenFacts, Use, handle_target
from socialrec.reports.seen import Seen, objects_in
from socialrec.store import Database, graph
from socialrec.store.merge import handle_key
from socialrec.store.observations import Glimpse, read_histories, read_observations

_CACHED_GLIMPSES = 200_000
_WORTH_CACHING = 8
_TIME = attrgetter("observed_at")

_ReadHistories = Callable[[set[str]], Awaitable[Mapping[str, Sequence[Glimpse]]]]


class Histories:
    """Reads the histories of targets for batch after batch, and a long one only once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache = cachetools.LRUCache[str, list[Glimpse]](
            _CACHED_GLIMPSES, getsizeof=lambda history: min(len(history), _CACHED_GLIMPSES // 4)
        )

    async def __call__(self, target_ids: set[str]) -> dict[str, list[Glimpse]]:
        cached = {id: self._cache[id] for id in target_ids if id in self._cache}
        read = await read_histories(self._database, target_ids - cached.keys())
        self._cache.update({id: history for id, history in read.items() if len(history) >= _WORTH_CACHING})
        return cached | read


async def read_facts(
    database: Database,
    tokens: Sequence[Token],
    as_of: AsOf = None,
    *,
    outcomes: bool = True,
    histories: _ReadHistories | None = None,
) -> list[TokenFacts]:
    """Without `outcomes`, what has become of an entry is read only as far as `as_of` needs it."""
    stored = await read_observations(
        database, {id for each in tokens for own in each.entries for id in (*own.observations, *own.first_met)}
    )
    facts = []
    for token in tokens:
        until = cutoff(as_of, token.launched_at)
        own = [_as_first_settled(each, stored) if each.first_met and as_of is None else each for each in token.entries]
        entries = [_as_met(token, each, until, stored) for each in own if not each.added_at or each.added_at <= until]
        facts.append(TokenFacts(token, token.address, token.launched_at, entries, as_of))
    if outcomes or as_of is not None:
        entries = [entry for token in facts for entry in token.entries]
        await _add_later_looks(database, histories or Histories(database), entries, stored, is_shown=as_of is not None)
        await _add_accounts(database, entries, is_shown=as_of == "now")
    return facts


def _as_first_settled(entry: Entry, stored: Mapping[str, Observation]) -> Entry:
    """A link that a second look found alive was still missing when the token met it."""
    traits = tuple([trait for trait in entry.traits if trait[1] == entry.added_at])
    blank = attrs.evolve(entry, subject=None, subtype=None, links=0, observations=entry.first_met, traits=traits)
    walk = replay(blank, [stored[id] for id in entry.first_met if id in stored])
    assert walk.bundle
    return attrs.evolve(blank, status=walk.bundle.status, reason=walk.bundle.reason, resolved_url=walk.resolved_url)


def _as_met(token: Token, entry: Entry, until: datetime, stored: Mapping[str, Observation]) -> EntryFacts:
    link, met = classify(entry.final_url), [stored[id] for id in entry.observations if id in stored]
    bundle = replay_look(entry, met) if entry.status is Status.OK else Bundle(entry.status)
    objects = objects_in(bundle.rows)
    # A site's row has the time of its last part, but what it says is as old as its page.
    own = [each for each in met if each.target == link.target] or met
    read_at = next((each.observed_at for each in own if each.result.status is Status.OK), None)
    observed_at = read_at or (own[-1].observed_at if own else entry.stored_at if objects else None)
    since = entry.added_at or token.launched_at
    shown = entry.status, entry.reason, entry.resolved_url, observed_at, objects
    own_part = replay(entry, met).own if entry.resolved_url and met else None
    own_site = objects_in([own_part])[0] if own_part else None
    return EntryFacts(entry, link, role_of(link), since, until, met, bundle, objects, *shown, own_site, objects)


async def _add_later_looks(
    database: Database,
    histories: _ReadHistories,
    entries: list[EntryFacts],
    stored: dict[str, Observation],
    *,
    is_shown: bool,
) -> None:
    targets = [_targets_of(entry) for entry in entries]
    related = [_related_targets(entry) for entry in entries]
    found = await histories({target.id for own in (*targets, *related) for target in own if target})
    reads = {id: [each for each in own if each.status is Status.OK and not each.redirects] for id, own in found.items()}
    chosen = []
    for entry, own, (by_id, author) in zip(entries, targets, related, strict=True):
        looks = [_last_looks(entry, target, found.get(target.id, ()), reads.get(target.id, ())) for target in own]
        chosen.append([look for last, last_read in looks if (look := last_read or last)])
        if entry.link.target and looks[0][0]:
            entry.last, last_read = looks[0]
            read_at = last_read.observed_at if last_read else entry.seen_at
            entry.last_by_id = _last_between(found.get(by_id.id, ()), read_at, entry.until) if by_id else None
            entry.last_of_author = _last_between(found.get(author.id, ()), read_at, entry.until) if author else None
            if entry.last_by_id and entry.last_by_id.status is Status.OK:
                chosen[-1].append(entry.last_by_id)
    stored |= await read_observations(database, {each.id for own in chosen for each in own} - stored.keys())
    for entry, own_chosen in zip(entries, chosen, strict=True):
        observations = [stored[each.id] for each in own_chosen if each.id in stored]
        _take_latest(entry, observations, is_shown=is_shown)


def _targets_of(entry: EntryFacts) -> list[Target]:
    """Its own comes first."""
    if entry.link.target is None:
        return []
    met = [each.target for each in entry.observations if each.target.kind != WHOLE_BUNDLE and not each.result.redirect]
    return list(dict.fromkeys([entry.link.target, *met]))


def _related_targets(entry: EntryFacts) -> tuple[Target | None, Target | None]:
    """A profile's account by id, and the profile of a post's author."""
    account = entry.account_in(entry.met)
    if account is None:
        return None, None
    if entry.role is Role.POST:
        return None, handle_target(account)
    kind = all_platforms()[entry.link.platform].account_by_id
    return Target(kind, account.platform_key) if kind else None, None


def _last_looks(
    entry: EntryFacts, target: Target, history: Sequence[Glimpse], reads: Sequence[Glimpse]
) -> tuple[Glimpse | None, Glimpse | None]:
    """The last look that speaks for the entry, and the last that read the target: a deleted post keeps what was seen.

    Its own looks speak for it, and whoever's came after the token had the link.
    """
    own = entry.entry.all_observations
    met = [each.observed_at for each in entry.observations if each.target == target]
    since = min([entry.since or entry.entry.stored_at, *met])
    for each in _backwards(history, since, entry.until):
        if each.status is Status.OK or each.id in own or each.spelling in (None, target.url):
            return each, next(_backwards(reads, since, entry.until), None)
    return None, None


def _backwards(history: Sequence[Glimpse], since: datetime, until: datetime) -> Iterator[Glimpse]:
    span = range(bisect.bisect_left(history, since, key=_TIME), bisect.bisect_right(history, until, key=_TIME))
    return map(history.__getitem__, reversed(span))


def _last_between(history: Sequence[Glimpse], after: datetime, until: datetime) -> Glimpse | None:
    position = bisect.bisect_right(history, until, key=_TIME)
    return history[position - 1] if position and history[position - 1].observed_at > after else None


def _take_latest(entry: EntryFacts, observations: list[Observation], *, is_shown: bool) -> None:
    """From the last good look at each of its targets."""
    met, stored = entry.bundle.rows, entry.entry
    was_met = bool(met) and (not entry.observations or entry.seen_at <= entry.until)
    is_resolved = not (stored.resolved_url and entry.observations) or entry.observations[0].observed_at <= entry.until
    root = observations[0] if observations and observations[0].target == entry.link.target else None
    status, reason, observed_at, objects = None, None, None, list[Seen]()
    in_time = [placed for placed in met if placed.observed_at <= entry.until]
    if was_met and all(each.id in stored.observations for each in observations) and len(in_time) == len(met):
        status, observed_at, objects = stored.status, entry.observed_at, list(entry.met)
    elif is_resolved and (root or was_met):
        bundle = replay(stored, observations, stay=True).bundle
        assert bundle
        rows = (*bundle.rows, *(_by_id_rows(entry, observations[-1]) if entry.last_by_id and bundle.rows else ()))
        is_later = not (root and was_met) or root.observed_at >= entry.seen_at
        if was_met and rows and rows[0].row.id != stored.subject:
            entry.new_owner, rows = objects_in(rows)[0], ()
        if was_met and not (rows and is_later):
            status, observed_at = stored.status, entry.observed_at
            objects = objects_in(
                [
                    *(in_time or met[:1]),
                    *(_by_id_rows(entry, observations[-1]) if entry.last_by_id and observations else ()),
                ]
            )
        elif root:
            status, reason, observed_at = bundle.status, bundle.reason, root.observed_at
            objects = objects_in(rows, in_time)
    elif entry.until == EVER or stored.status in NOT_TRIED:
        status, reason, observed_at = stored.status, stored.reason, entry.observed_at
    entry.latest = objects
    if is_shown:
        entry.status, entry.reason, entry.observed_at, entry.objects = status, reason, observed_at, objects
        entry.resolved_url = stored.resolved_url if is_resolved else None


def _by_id_rows(entry: EntryFacts, last: Observation) -> list[Placed]:
    is_by_id = entry.last_by_id and last.id == entry.last_by_id.id
    return [Placed(row, 0, last.observed_at) for row in last.result.rows] if is_by_id else []


async def _add_accounts(database: Database, entries: list[EntryFacts], *, is_shown: bool) -> None:
    """An account is also seen through other targets, such as its other posts. Its row has the latest of them all."""
    accounts = [entry.account_in(entry.met) for entry in entries]
    handles = {handle_key(account.platform, account.handle) for account in accounts if account and account.handle}
    rows = {row["_id"]: row for row in await graph.accounts_with_handles(database, handles)}
    uses: dict[str, list[Use]] = defaultdict(list)
    for row in rows.values():
        for use in _uses_in(row):
            uses[use.account_id].append(use)
            uses[handle_key(row["platform"], use.handle)].append(use)
    for entry, account in zip(entries, accounts, strict=True):
        if account and account.handle:
            looked = [
                Use(each.id, each.handle, each.observed_at, each.observed_at)
                for each in (account, entry.account_in(entry.latest), entry.new_owner)
                if each and each.handle
            ]
            every = (*uses[account.id], *uses[handle_key(account.platform, account.handle)], *looked)
            first: dict[tuple[str, str], Use] = {}
            for use in sorted(every, key=lambda use: use.first_observed_at):
                first.setdefault((use.account_id, use.handle.lower()), use)
            entry.uses = [use for use in first.values() if use.first_observed_at <= entry.until]
            if entry.until == EVER and (row := rows.get(account.id, {})):
                is_older = [each.id == account.id and each.observed_at < row["observed_at"] for each in entry.latest]
                entry.latest = [
                    each.as_in(row) if older else each for each, older in zip(entry.latest, is_older, strict=True)
                ]
                entry.objects = entry.latest if is_shown else entry.objects


def _uses_in(row: Document) -> list[Use]:
    history = row["handle_history"]
    since = history[-1]["replaced_at"] if history else row["first_observed_at"]
    former = [Use(row["_id"], each["handle"], each["first_observed_at"], each["observed_at"]) for each in history]
    return [*former, Use(row["_id"], row["handle"], since, row["observed_at"])]
