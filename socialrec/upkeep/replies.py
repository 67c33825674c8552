"""Reads stored replies with today's parsers, and says which observations that changes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import attrs

from socialrec.inputs import with_description_links
from socialrec.model import Clock, Observation, Reply, Result, Status, Target, Token
from socialrec.model.observations import observation_id
from socialrec.model.profiles import FIRST, MENDABLE, observation_of, row_in
from socialrec.model.status import CONCLUSIVE
from socialrec.pipeline.intake.profiles import to_profile
from socialrec.pipeline.providers.call import Heard, read_again
from socialrec.pipeline.writer.profiles import Incoming, mended
from socialrec.platforms import all_keys, all_platforms
from socialrec.platforms.contract import Route
from socialrec.settings import Settings
from socialrec.sources import upstreams
from socialrec.store import Database, observations
from socialrec.store.tokens import Rewrite, read_tokens, rewrite_tokens
from socialrec.upkeep.revised import Revised

Revision = tuple[Observation | None, Observation]
UNREADABLE = "unreadable"


class Rereader:
    def __init__(self, database: Database, settings: Settings, clock: Clock, revised: Revised) -> None:
        self._database = database
        self._clock = clock
        self._revised = revised
        # A reply may be from a provider that today's keys would not choose.
        self._routes = {
            (provider.name, route.kind): route
            for key in ("stored", None)
            for platform in all_platforms().values()
            for provider in platform.providers(settings.with_keys(dict.fromkeys(all_keys(), key)))
            for route in provider.routes
        }

    async def reread(self, replies: Sequence[Reply]) -> Counter[str]:
        """Counts each kind of change, and under UNREADABLE the facts that were kept for want of a reading."""
        stored = await observations.observations_from(self._database, replies[0].id, replies[-1].id)
        changes, revisions, profiles = Counter[str](), list[Revision](), list[Revision]()
        for reply in replies:
            if reply.provider == upstreams.PROVIDER:
                profiles += await _profiles_in(reply, stored)
            elif route := self._routes.get((reply.provider, reply.kind)):
                heard = await read_again(route, reply)
                revisions += _revisions(route, reply, heard, stored)
                changes[UNREADABLE] += sum(_is_lost(heard, target, stored) for target in reply.targets)
        if profiles and not self._revised.dry_run:
            await self._mend_tokens(profiles)
        await self._revised.revise(revisions + profiles)
        return +changes + Counter(_in_words(*each) for each in revisions + profiles)

    async def _mend_tokens(self, revisions: list[Revision]) -> None:
        """A field is taken only if the token has nothing there, or what the old reading gave."""
        now = self._clock()
        while revisions:
            before = await read_tokens(self._database, [new.target.key for _, new in revisions])
            after = dict(before)
            for old, new in revisions:
                if old and (token := after.get(new.target.key)):
                    after[token.address] = _mended(token, old, new, now)
            rewrites = [
                Rewrite(before[address], token) for address, token in after.items() if token is not before[address]
            ]
            lost = await rewrite_tokens(self._database, rewrites)
            revisions = [(old, new) for old, new in revisions if new.target.key in lost]


def _mended(token: Token, old: Observation, new: Observation, now: datetime) -> Token:
    was, is_late = to_profile(row_in(old)).row, old.cause != FIRST
    corrects = [name for name in MENDABLE if getattr(token, name) in (None, getattr(was, name)) and not is_late]
    incoming = Incoming(
        profile=to_profile(attrs.evolve(with_description_links(row_in(new)), graduated=None)),
        started_at=now,
        budget=token.budget,
        consent=token.consent,
        corrects=["links", *corrects],
    )
    # The chain's fields too are corrected by reading the chain's reply anew.
    open_to_it = attrs.evolve(token, on_chain=tuple([name for name in token.on_chain if name not in was.on_chain]))
    after = mended(open_to_it, incoming, new.observed_at if is_late else now, is_first=not is_late)[0]
    return attrs.evolve(after, on_chain=token.on_chain, owed_profile=token.owed_profile)


async def _profiles_in(reply: Reply, stored: Mapping[str, Observation]) -> list[Revision]:
    """Only those that have an observation, so a forgotten token stays forgotten."""
    read = [observation_of(row, reply.at, reply.id) for row in await upstreams.read_again(reply)]
    pairs = [
        (old, attrs.evolve(new, observed_at=old.observed_at, cause=old.cause))
        for new in read
        if (old := stored.get(str(new.id)))
    ]
    return [(old, new) for old, new in pairs if not _is_same(old, new)]


def _revisions(route: Route, reply: Reply, heard: Heard, stored: Mapping[str, Observation]) -> Iterator[Revision]:
    for target, result in {**heard.overheard, **heard.results}.items():
        old = stored.get(observation_id(reply.id, target.id))
        if _is_believed(old, result, has_control=heard.good is not None):
            spelling = target.url if route.by_spelling else None
            base = old or attrs.evolve(heard.observation(target, result), spelling=spelling)
            new = attrs.evolve(
                base, result=result, due_at=None, streak=int(result.status is not Status.OK), standing=(), same_as=None
            )
            try:
                if not (old and _is_same(old, new)) and observations.encode(new):
                    yield old, new
            except observations.UNSTORABLE:
                continue


def _is_believed(old: Observation | None, result: Result, *, has_control: bool) -> bool:
    """Bad news needs a control here too: one that it had when it came, or an `ok` in the same reply."""
    if result.status is Status.OK or result.status not in CONCLUSIVE:
        return result.status is Status.OK
    if old is None or old.result.status in (Status.ERROR, Status.EXHAUSTED):
        return has_control and (old is None or old.result.status is Status.ERROR)
    return (old.result.status, old.result.reason) != (result.status, result.reason)


def _is_same(old: Observation, new: Observation) -> bool:
    return old.result == new.result or old.result == observations.as_stored(bytes(observations.encode(new).raw)).result


def _is_lost(heard: Heard, target: Target, stored: Mapping[str, Observation]) -> bool:
    old = stored.get(observation_id(heard.reply_id, target.id))
    return old is not None and old.result.status is Status.OK and heard.about(target).status not in CONCLUSIVE


def _in_words(old: Observation | None, new: Observation) -> str:
    before, after = old.result.status if old else "unread", new.result.status
    return f"{new.target.kind}: " + ("other facts" if before == after else f"{before} to {after}")
