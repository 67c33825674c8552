"""Derives tokens' entries and links again from the observations."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

import attrs

from socialrec.inputs import with_description_links
from socialrec.model import Clock, Document, Entry, Hold, Observation, Result, Status, Target, Token
from socialrec.model.observations import cause_of
from socialrec.model.profiles import FIRST, MENDABLE, row_in
from socialrec.model.status import CONCLUSIVE, NOT_TRIED
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.intake.profiles import to_profile
from socialrec.pipeline.targets.reuse import Asker, Rules, is_about_spelling
from socialrec.pipeline.writer.entries import Outcome, next_entry
from socialrec.pipeline.writer.events import Announcer
from socialrec.pipeline.writer.profiles import Incoming, mended, new_token
from socialrec.platforms.traits import UNREAD, traits_of
from socialrec.platforms.walking import Walk, replay, replay_look
from socialrec.store import Database, graph
from socialrec.store.tokens import insert_tokens, read_tokens, rewrite_tokens, stored_among
from socialrec.store.walks import Get, in_rounds
from socialrec.upkeep.revised import Revised

_NEEDS_A_REQUEST = Result(Status.PENDING, Hold.OUTAGE.value)


def looks_of(entry: Entry) -> tuple[tuple[str, ...], ...]:
    """Those that its objects have been given. A row that is made from the URL alone has one with no observation."""
    return entry.looks if entry.observations else (*entry.looks, ())


class EntryRebuilder:
    def __init__(self, database: Database, catalog: Catalog, clock: Clock, revised: Revised) -> None:
        self._database = database
        self._catalog = catalog
        self._rules = Rules.of(catalog.settings)
        self._clock = clock
        self._revised = revised
        self._announcer = Announcer(database, clock)

    async def restore(self, addresses: Sequence[str]) -> int:
        """Store again, from the observations of their profiles, those of these tokens whose rows are missing."""
        stored = await stored_among(self._database, addresses)
        profiles = await self._revised.of_targets(
            [f"token:{address}" for address in addresses if address not in stored]
        )
        tokens = [_from_profiles(own) for own in profiles.values()]
        if not self._revised.dry_run:
            now = self._clock()
            await insert_tokens(
                self._database, [(each, {} if each.entries else self._announcer.fields(each, now)) for each in tokens]
            )
        return len(tokens)

    async def rebuild(self, tokens: Sequence[Token]) -> tuple[Counter[str], Counter[str]]:
        """Counts the changes to entries, and to links."""
        now, database = self._clock(), self._database
        pairs = [(token, entry) for token in tokens for entry in token.entries]
        stored = await self._revised.by_id(
            id for _, each in pairs for look in (each.observations, *each.looks) for id in look
        )
        rebuilt = await in_rounds(
            [partial(self._entry, *pair, stored, now) for pair in pairs], self._revised.of_targets
        )

        had: dict[tuple[str, str], dict[str, Document]] = defaultdict(dict)
        for link in await graph.read_links(database, [token.address for token in tokens]):
            had[link["token_address"], link["entry_url"]][link["_id"]] = link
        entries, rows, wanted, unwanted = Counter[str](), Counter[str](), list[Document](), list[str]()
        for (token, old), (new, links) in zip(pairs, rebuilt, strict=True):
            if new != old:
                entries["other facts" if new.status is old.status else f"{old.status} to {new.status}"] += 1
            if links is not None:
                own = had[token.address, old.url]
                changed = [link for id, link in links.items() if own.get(id, {}) | {"look": 0} != link | {"look": 0}]
                rows.update("token_links: changed" if link["_id"] in own else "token_links: added" for link in changed)
                wanted += changed
                unwanted += own.keys() - links.keys()
        rows["token_links: removed"] = len(unwanted)
        if self._revised.dry_run:
            return entries, +rows

        await self._announcer.look_for_broker()
        in_order, rewrites = (entry for entry, _ in rebuilt), []
        for token in tokens:
            after = attrs.evolve(token, entries=tuple([next(in_order) for _ in token.entries]))
            if after.entries != token.entries:
                rewrites.append(self._announcer.rewrite(token, after, now, now))
        await graph.replace_links(database, wanted, unwanted)
        # A token that a recorder has changed since it was read may have lost a link just now, so it is done again.
        touched = {token.address for token in tokens} if unwanted else set()
        lost = await rewrite_tokens(database, rewrites)
        written = {rewrite.after.address: rewrite.after for rewrite in rewrites if rewrite.after.address not in lost}
        expected = {token.address: token for token in tokens} | written
        again = [
            token
            for token in (await read_tokens(database, lost | touched)).values()
            if token != expected[token.address]
        ]
        if again:
            await self.rebuild(again)
        return entries, +rows

    def _entry(
        self, token: Token, entry: Entry, stored: Mapping[str, Observation], now: datetime, get: Get
    ) -> tuple[Entry, dict[str, Document] | None]:
        """The entry and its links as they should be. None means that its links cannot be told, and stay."""
        named = {id for look in (entry.observations, *entry.looks) for id in look}
        if not named <= stored.keys() or entry.status in NOT_TRIED:
            return entry, None
        known, as_read = stored, entry
        met = [stored[id] for id in entry.observations]
        walk = replay(entry, met)
        assert walk.bundle
        if entry.status is Status.OK and walk.bundle.status is Status.OK:
            entry = _still_ok(entry, walk)
        elif entry.status is Status.OK and walk.bundle.status is Status.UNSUPPORTED:
            return entry, None  # Its platform is gone.
        else:
            entry, used = self._settled_anew(token, entry, stored, now, get)
            known = {id: stored[id] for id in named} | {str(each.id): each for each in used}
        links: dict[str, Document] = {}
        for look in _in_order_of_linking(entry) if entry.status is Status.OK else ():
            is_walked = look == entry.observations and walk.bundle.status is Status.OK and entry == as_read
            rows = (walk.bundle if is_walked else replay_look(entry, [known[id] for id in look])).rows
            links = {link["_id"]: link for link in graph.link_documents(token, entry.url, rows, look)} | links
        return (entry if entry.links == len(links) else attrs.evolve(entry, links=len(links))), links

    def _settled_anew(
        self, token: Token, entry: Entry, stored: Mapping[str, Observation], now: datetime, get: Get
    ) -> tuple[Entry, Sequence[Observation]]:
        """A pass with no requests. It keeps to what the entry has looked at, and takes others' looks for the rest."""
        own: dict[Target, Observation] = {}
        for each in [stored[id] for look in (*entry.looks, entry.observations) for id in look]:
            if each.target not in own or own[each.target].result.status is not Status.OK:
                own[each.target] = each
        asked: dict[Target, Observation] = {}

        def ask(target: Target) -> Observation:
            found = own.get(target) or self._in_time(token, entry, target, get(target))
            asked[target] = found or Observation(target, _NEEDS_A_REQUEST, now)
            return asked[target]

        blank = attrs.evolve(entry, status=Status.PENDING, subject=None, subtype=None)
        links, bundle, _ = self._catalog.walk(blank, ask)
        assert bundle
        used = tuple([each for each in asked.values() if each.id])
        is_waiting = bundle.status is Status.PENDING
        if bundle.status is entry.status and (is_waiting or bundle.reason == entry.reason):
            return entry, used
        # A failure stands unless the entry's own reply has been read anew.
        if (
            is_waiting
            and entry.status is not Status.OK
            and not any(each.result.status is Status.OK for each in own.values())
        ):
            return entry, used
        if is_waiting:
            bundle = attrs.evolve(bundle, reason=None)
        cause = cause_of(token.address, entry.url)
        attempted_at = max((each.observed_at for each in used[:1] if each.cause == cause), default=None)
        outcome = Outcome(token.address, entry, links, bundle, used, attempted_at, now, token.budget, token.consent)
        return next_entry(outcome, blank, 0, now), used

    def _in_time(
        self, token: Token, entry: Entry, target: Target, history: Sequence[Observation]
    ) -> Observation | None:
        """What a pass would have taken when the entry was stored, or else the first that came after."""
        usable = [each for each in history if each.result.status in CONCLUSIVE and is_about_spelling(each, target)]
        before = [each for each in usable if each.observed_at < entry.stored_at]
        asker, service = (
            Asker("", entry.stored_at, entry.added_at or token.launched_at),
            self._catalog.services[target.kind],
        )
        if before and self._rules.serves(before[-1], service, asker, entry.stored_at):
            return before[-1]
        return next(iter(usable[len(before) :]), None)


def _still_ok(entry: Entry, walk: Walk) -> Entry:
    assert walk.bundle
    subject, since = walk.bundle.rows[0].row, dict(entry.traits)
    traits = {key: since.get(key, entry.added_at) for key in traits_of(walk.links, walk.bundle)}
    if len(entry.looks) > 1:  # It keeps those that it had before it could be read.
        traits |= {key: at for key, at in since.items() if key.startswith(UNREAD)}
    if traits == since and (subject.id, subject.fields.get("subtype")) == (entry.subject, entry.subtype):
        return entry
    return attrs.evolve(
        entry,
        subject=subject.id,
        subtype=subject.fields.get("subtype"),
        traits=tuple(sorted(traits.items(), key=lambda trait: trait[1] is not None)),
    )


def _in_order_of_linking(entry: Entry) -> list[tuple[str, ...]]:
    """What an entry met in format 1 is not among its looks, and came before them."""
    met, looks = entry.observations, list(entry.looks)
    return [*looks, met] if any(met[0] in look for look in looks if met) else [met, *looks]


def _from_profiles(profiles: Sequence[Observation]) -> Token:
    """The first row made the token, and the others completed or mended it."""
    rows = [(to_profile(with_description_links(row_in(each))), each) for each in profiles]
    at = profiles[0].observed_at
    token = new_token(Incoming(profile=rows[0][0], started_at=at), at, run="")
    for profile, each in rows[1:]:
        corrects = ["links"] if each.provider else ["links", *MENDABLE]
        incoming = Incoming(profile=profile, started_at=at, corrects=corrects)
        token = mended(token, incoming, each.observed_at, is_first=each.cause == FIRST)[0]
    return token
