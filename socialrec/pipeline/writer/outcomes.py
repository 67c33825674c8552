"""How outcomes are stored: objects, then links, then the entries.

Cut short anywhere, it can be replayed from the observations. A token is written on condition that it is as it was
read, and one that another process changed first is gone through again.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

import attrs

from socialrec.model import Clock, Document, Entry, Placed, Status, Token
from socialrec.pipeline.changes.noticing import Noticer
from socialrec.pipeline.writer.entries import Outcome, applies, next_entry
from socialrec.pipeline.writer.events import Announcer
from socialrec.pipeline.writer.recent import Recent
from socialrec.platforms.contract import Role
from socialrec.platforms.links import platform_of, role_of
from socialrec.platforms.walking import replay
from socialrec.store import Database, graph
from socialrec.store.observations import read_observations
from socialrec.store.tokens import Rewrite, rewrite_tokens

_LinkCounts = Counter[tuple[str, str]]


async def write_outcomes(
    database: Database, clock: Clock, announcer: Announcer, noticer: Noticer, recent: Recent, outcomes: list[Outcome]
) -> dict[str, Token]:
    """Gives each token as it stands afterwards. One that has been forgotten meanwhile is left out."""
    result: dict[str, Token] = {}
    is_retry = False
    await noticer.in_targets(outcomes)
    while outcomes:
        # Only a fresh entry's outcome is sure to be written, which is what shows that a token was stale.
        recent.drop(outcome.address for outcome in outcomes if is_retry or not outcome.fresh)
        tokens = await recent.read({outcome.address for outcome in outcomes})
        # Links that were written must be counted, even if another has settled the entry since.
        outcomes = [
            outcome
            for outcome in outcomes
            if (entry := _entry(tokens, outcome)) and ((is_retry and outcome.bundle.rows) or applies(outcome, entry))
        ]
        stored = await graph.read_links(database, {each.address for each in outcomes if _may_have_links(tokens, each)})
        outcomes = [*await _cut_short(database, tokens, outcomes, stored), *outcomes]
        links = await _write_graph(database, noticer, tokens, outcomes, stored)
        rewrites = _rewrites(tokens, outcomes, links, announcer, clock())
        lost = await rewrite_tokens(database, rewrites)
        written = [rewrite for rewrite in rewrites if rewrite.before.address not in lost]
        announcer.tell_of(written)
        recent.note(rewrite.after for rewrite in written)
        result |= tokens | {rewrite.after.address: rewrite.after for rewrite in rewrites}
        outcomes, is_retry = [outcome for outcome in outcomes if outcome.address in lost], True
    return result


def _entry(tokens: Mapping[str, Token], outcome: Outcome) -> Entry | None:
    entries = token.entries if (token := tokens.get(outcome.address)) else ()
    return next((entry for entry in entries if entry.url == outcome.read.url), None)


def _may_have_links(tokens: Mapping[str, Token], outcome: Outcome) -> bool:
    """Whether the token's stored links matter: for the entry's count, or to join a post to its venue."""
    if not outcome.fresh or _entry(tokens, outcome) != outcome.read:
        return True
    for placed in outcome.bundle.rows:
        if placed.row.type == "venue" or "posted_in" in placed.row.fields:
            others = [entry for entry in tokens[outcome.address].entries if entry.links]
            return any(platform_of(entry.final_url) == placed.row.fields["platform"] for entry in others)
    return False


async def _cut_short(
    database: Database, tokens: Mapping[str, Token], outcomes: list[Outcome], stored: list[Document]
) -> list[Outcome]:
    """The looks whose links an interrupted pass wrote without their entry. The entry met those, and first."""
    looks = {(link["token_address"], link["entry_url"]): tuple(link["look"]) for link in stored if "look" in link}
    begun = [
        (outcome, entry, look)
        for outcome in outcomes
        if (look := looks.get((outcome.address, outcome.read.url)))
        and (entry := _entry(tokens, outcome))
        and entry.status is not Status.OK
        and look != outcome.look
    ]
    found = await read_observations(database, {id for *_, look in begun for id in look})
    finished = []
    for outcome, entry, look in begun:
        observations = tuple([found[id] for id in look if id in found])
        links, bundle, _ = replay(entry, observations)
        if bundle and bundle.rows:
            finished.append(
                attrs.evolve(outcome, links=links, bundle=bundle, observations=observations, attempted_at=None)
            )
    return finished


async def _write_graph(
    database: Database, noticer: Noticer, tokens: Mapping[str, Token], outcomes: list[Outcome], stored: list[Document]
) -> _LinkCounts:
    """Write objects and links, and count the links of each (address, URL)."""
    rows: list[Placed] = []
    links: list[Document] = []
    for outcome in outcomes:
        rows += graph.without_dangling_quotes(outcome.bundle.rows)
        links += graph.link_documents(tokens[outcome.address], outcome.read.url, outcome.bundle.rows, outcome.look)
    known = {link["_id"]: link for link in stored}
    await graph.write_objects(database, rows, partial(noticer.in_profiles, outcomes))
    await graph.insert_links(database, [link for link in links if link["_id"] not in known])
    await graph.mark_unavailable(database, _suspended_handles(outcomes))
    known |= {link["_id"]: link for link in links}
    await graph.join_venues(database, known.values())
    return Counter((link["token_address"], link["entry_url"]) for link in known.values())


def _suspended_handles(outcomes: list[Outcome]) -> dict[tuple[str, str], datetime]:
    return {
        (link.platform, link.target.key): outcome.bundle.observed_at
        for outcome in outcomes
        if outcome.bundle.status is Status.SUSPENDED
        and outcome.bundle.observed_at
        and role_of(link := outcome.links[-1]) is Role.PROFILE
        and link.target
    }


def _rewrites(
    tokens: Mapping[str, Token], outcomes: Sequence[Outcome], links: _LinkCounts, announcer: Announcer, now: datetime
) -> list[Rewrite]:
    by_token: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_token[outcome.address].append(outcome)
    rewrites = []
    for address, own in by_token.items():
        before = tokens[address]
        entries = {entry.url: entry for entry in before.entries}
        for outcome in own:
            url = outcome.read.url
            entries[url] = next_entry(outcome, entries[url], links[address, url], now)
        if (changed := tuple(entries.values())) != before.entries:
            after = attrs.evolve(
                before, entries=changed, budget=own[-1].budget, consent=own[-1].consent, rev=before.rev + 1
            )
            rewrites.append(announcer.rewrite(before, after, min(outcome.started_at for outcome in own), now))
    return rewrites
