"""All that is stored about some tokens, read in a fixed number of queries however many they are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

import attrs

from actors import together
from socialrec.model import Document
from socialrec.platforms.contract import Link
from socialrec.platforms.links import classify
from socialrec.store import Database
from socialrec.store.graph import read_links
from socialrec.store.schema import COLLECTION_OF
from socialrec.store.traits import AUTHOR, LINKED, QUOTED, RELATED

POSTS = frozenset({"x_tweet", "tiktok_video", "instagram_post", "reddit_post", "youtube_video", "github_repo"})
PROFILES = frozenset(
    {"x_profile", "tiktok_profile", "instagram_profile", "instagram_story", "reddit_user"}
    | {"youtube_channel", "github_owner"}
)
CHATS = frozenset({"tg_channel", "tg_guard_group"})
COMMUNITIES = frozenset({"x_community", "reddit_subreddit"})
WEBSITE = "website"

_ORDER = {role: place for place, role in enumerate((LINKED, AUTHOR, RELATED, QUOTED))}


@attrs.frozen
class EntryFacts:
    entry: Document
    link: Link
    """What its URL names, after any redirect."""
    objects: Sequence[tuple[Document, Document]]
    """Each of its `token_links` with the row that it names, nearest first."""
    row: Document | None
    """The object that the URL names. Only an `ok` entry has one."""
    author: Document | None

    @property
    def url(self) -> str:
        return str(self.entry["url"])

    @property
    def observed_at(self) -> datetime:
        time: datetime = self.row["observed_at"] if self.row else self.entry["attempted_at"] or self.entry["stored_at"]
        return time

    @property
    def account(self) -> Document | None:
        """The account that a profile is, or that made a post."""
        if self.link.kind in PROFILES:
            return self.row
        return self.author if self.link.kind in POSTS else None

    @property
    def marks(self) -> Sequence[str]:
        """The site and its trackers as they were when the entry was recorded, if it is somebody's own site."""
        return self.objects[0][0].get("marks", ()) if self.row else ()


@attrs.frozen
class TokenFacts:
    token: Document
    address: str
    launched_at: datetime | None
    entries: Sequence[EntryFacts]

    def as_recorded(self, row: Document) -> Document:
        """The row before the changes that came after this token, such as a domain's new registration."""
        recorded_at = self.token["social_recorded_at"]
        for version in reversed(row.get("history", ())):
            if recorded_at and version["replaced_at"] > recorded_at:
                row = row | version | {"data": row["data"] | version.get("data", {})}
        return row


async def read_facts(database: Database, tokens: Sequence[Document]) -> list[TokenFacts]:
    links = await read_links(database, [token["_id"] for token in tokens if token["social_urls"]])
    rows = await _read_rows(database, links)
    by_entry: dict[tuple[str, str], list[tuple[Document, Document]]] = defaultdict(list)
    for link in sorted(links, key=lambda k: (k["link_depth"], _ORDER[k["role"]], k["object_type"] != "content")):
        by_entry[link["token_address"], link["entry_url"]].append((link, rows[link["object_id"]]))
    return [
        TokenFacts(
            token,
            token["_id"],
            token["first_transfer_at"],
            [_entry(entry, by_entry.get((token["_id"], entry["url"]), ())) for entry in token["social_urls"]],
        )
        for token in tokens
    ]


async def _read_rows(database: Database, links: Iterable[Document]) -> dict[str, Document]:
    ids: dict[str, set[str]] = defaultdict(set)
    for link in links:
        ids[COLLECTION_OF[link["object_type"]]].add(link["object_id"])
    tables = await together(*(partial(database.by_id, name, wanted) for name, wanted in ids.items()))
    return {id: row for table in tables for id, row in table.items()}


def _entry(entry: Document, objects: Sequence[tuple[Document, Document]]) -> EntryFacts:
    if entry["status"] != "ok":
        objects = ()  # Links are written first, so a pass that is under way may have some of them.
    row = objects[0][1] if objects else None
    # After a refresh, a handle that has changed owner has both owners. The first is the one that was linked.
    if subjects := [pair for pair in objects if pair[0]["role"] == LINKED][1:]:
        first = min([objects[0], *subjects], key=lambda pair: pair[1]["first_observed_at"])
        row, objects = first[1], [first, *(pair for pair in objects if pair is not first)]
    author = next((other for link, other in objects if link["role"] == AUTHOR), None)
    return EntryFacts(entry, classify(entry["resolved_url"] or entry["url"]), objects, row, author)
