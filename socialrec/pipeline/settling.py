"""How the writer stores outcomes: objects, then links, then the entries.

Cut short anywhere, it can be replayed from the targets' results. A token is written on condition that it is as it
was read, and one that another process changed first is gone through again.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

import attrs

from socialrec.model import Document, Entry, Placed, Status, Token
from socialrec.pipeline.context import Context
from socialrec.pipeline.entries import Outcome, applies, next_entry
from socialrec.pipeline.event import Announcer
from socialrec.platforms.contract import Reuse
from socialrec.platforms.hints import target_ids
from socialrec.platforms.links import classify, platform_of
from socialrec.store import graph
from socialrec.store.tokens import entry_fields, read_for_update, to_token, token_update

_LinkCounts = Counter[tuple[str, str]]


async def settle(context: Context, announcer: Announcer, outcomes: list[Outcome]) -> dict[str, Token]:
    """Gives each token as it stands afterwards."""
    tokens: dict[str, Token] = {}
    is_retry = False
    while outcomes:
        documents = await read_for_update(context.database, {outcome.address for outcome in outcomes})
        tokens |= {address: to_token(document) for address, document in documents.items()}
        # Links that are written must be counted, even if the entry has been settled by another since.
        outcomes = [
            outcome
            for outcome in outcomes
            if (is_retry and outcome.bundle.rows) or applies(outcome, _entry(tokens[outcome.address], outcome))
        ]
        links = await _write_graph(context, outcomes, tokens)
        lost = await _write_entries(context, announcer, outcomes, documents, tokens, links)
        outcomes, is_retry = [outcome for outcome in outcomes if outcome.address in lost], True
    return tokens


def _entry(token: Token, outcome: Outcome) -> Entry:
    return next(entry for entry in token.entries if entry.url == outcome.read.url)


async def _write_graph(context: Context, outcomes: list[Outcome], tokens: dict[str, Token]) -> _LinkCounts:
    """Write objects and links, and count the links of each (address, URL)."""
    rows: list[Placed] = []
    links: list[Document] = []
    read_back = set()
    for outcome in outcomes:
        token, bundle = tokens[outcome.address], outcome.bundle
        rows += _without_dangling_quotes(bundle.rows)
        links += graph.link_documents(token.address, token.launched_at, outcome.read.url, bundle.rows)
        if not outcome.fresh or _entry(token, outcome) != outcome.read or _may_join_venue(token, outcome):
            read_back.add(token.address)
    database = context.database
    await graph.write_objects(database, rows)
    await database.insert("token_links", links)
    await graph.mark_unavailable(database, _suspended_handles(context, outcomes))
    stored = await graph.read_links(database, read_back)
    await graph.join_venues(database, stored)
    return Counter({link["_id"]: (link["token_address"], link["entry_url"]) for link in (*links, *stored)}.values())


def _without_dangling_quotes(rows: Sequence[Placed]) -> Iterable[Placed]:
    """A quote that is gone, or lies too deep, has no row to point at."""
    for placed in rows:
        quoted = placed.row.fields.get("quoted_id")
        if quoted and not any(other.row.id == quoted for other in rows):
            fields = {name: value for name, value in placed.row.fields.items() if name != "quoted_id"}
            placed = attrs.evolve(placed, row=attrs.evolve(placed.row, fields=fields))
        yield placed


def _may_join_venue(token: Token, outcome: Outcome) -> bool:
    """Whether this is a post or a venue, and the token has another link that may lead to its platform."""
    for placed in outcome.bundle.rows:
        if placed.row.type == "venue" or "posted_in" in placed.row.fields:
            others = [entry for entry in token.entries if entry.url != outcome.read.url]
            # Two redirects that are written together cannot see where the other leads.
            return bool(outcome.resolved_url and others) or any(
                platform_of(entry.final_url) == placed.row.fields["platform"] for entry in others
            )
    return False


def _suspended_handles(context: Context, outcomes: list[Outcome]) -> dict[tuple[str, str], datetime]:
    suspended = {}
    for outcome in outcomes:
        if outcome.bundle.status is Status.SUSPENDED and outcome.bundle.observed_at:
            link = classify(outcome.resolved_url or outcome.read.url)
            if link.target and context.catalog.services[link.target.kind].route.reuse is Reuse.HANDLE:
                suspended[link.platform, link.target.key] = outcome.bundle.observed_at
    return suspended


async def _write_entries(
    context: Context,
    announcer: Announcer,
    outcomes: list[Outcome],
    documents: dict[str, Document],
    tokens: dict[str, Token],
    links: _LinkCounts,
) -> set[str]:
    """Bring `tokens` up to date, and give the addresses of those that another process changed first."""
    by_token: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        by_token[outcome.address].append(outcome)
    now, write = context.clock(), secrets.token_hex(6)
    changes, converged = {}, []
    for address, own in by_token.items():
        before = tokens[address]
        entries = {entry.url: entry for entry in before.entries}
        for outcome in own:
            url = outcome.read.url
            entries[url] = next_entry(outcome, entries[url], links[address, url])
        if (after := tuple(entries.values())) == before.entries:
            continue
        token = Token(address, before.symbol, before.launched_at, after, before.recorded_at, own[-1].budget)
        fields = {**entry_fields(after), "budget": token.budget, "write": write}
        if token.converged and not before.converged:
            token = Token(address, token.symbol, token.launched_at, after, now, token.budget)
            fields |= announcer.fields(token, min(outcome.started_at for outcome in own))
            converged.append(token)
        tokens[address] = token
        resolved = [outcome.resolved_url for outcome in own if outcome.resolved_url]
        changes[address] = token_update(documents[address], fields, target_ids(resolved))
    lost: set[str] = set()
    if await context.database.change("tokens", list(changes.values())) < len(changes):
        stored = await context.database.by_id("tokens", changes, {"write": 1})
        lost = {address for address in changes if stored.get(address, {}).get("write") != write}
    for token in converged:
        if token.address not in lost:
            announcer.tell(token)
    return lost
