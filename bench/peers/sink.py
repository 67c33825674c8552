"""A peer's bulk writes: socialrec's rows and indexes, each row written when it is finished, with no journal."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import attrs
from pymongo import MongoClient, ReplaceOne
from socialrec.platforms.hints import target_ids

from socialrec.model import Bundle, Document, Entry, Placed, Profile, Token, utc_now
from socialrec.platforms.contract import Link
from socialrec.settings import Settings
from socialrec.store.graph import link_documents
from socialrec.store.merge import merge_row, merge_series
from socialrec.store.schema import COLLECTION_OF, INDEXES
from socialrec.store.tokens import new_document

COLLECTIONS = ("tokens", "token_links", "metric_series", *COLLECTION_OF.values())
_TOKENS_PER_WRITE = 500


@attrs.define
class Found:
    """What a URL led to."""

    entry_url: str
    link: Link
    bundle: Bundle


class Sink:
    """It writes from a thread, so that mongod works while the engine does."""

    def __init__(self, settings: Settings) -> None:
        self._database = MongoClient(settings.mongo_uri, retryWrites=False)[settings.database]
        self._thread = ThreadPoolExecutor(1)
        self._writes = [self._thread.submit(self._database[name].create_indexes, INDEXES[name]) for name in COLLECTIONS]
        self._known: dict[str, dict[str, Document]] = defaultdict(dict)
        self._new: dict[str, dict[str, Document]] = defaultdict(dict)
        self._changed: dict[str, dict[str, Document]] = defaultdict(dict)

    def add_objects(self, rows: Iterable[Placed]) -> None:
        for placed in rows:
            self._merge(COLLECTION_OF[placed.row.type], placed, merge_row)
            if placed.row.type == "content" and "metrics_latest" in placed.row.fields:
                self._merge("metric_series", placed, merge_series)

    def add_token(self, profile: Profile, founds: list[Found]) -> None:
        now, entries, named = utc_now(), [], {}
        for url, found in {found.entry_url: found for found in founds}.items():
            bundle = found.bundle
            links = link_documents(profile.address, profile.launched_at, url, bundle.rows)
            self._new["token_links"].update((link["_id"], link) for link in links)
            resolved = found.link.url if found.link.url != url else None
            entries.append(Entry(url, now, bundle.status, bundle.reason, resolved, 1, now, None, len(links)))
            named[url] = named[found.link.url] = None
        token = Token(profile.address, profile.symbol, profile.launched_at, tuple(entries), now)
        tokens = self._new["tokens"]
        tokens[profile.address] = new_document(profile, token, now=now, run="peer", targets=target_ids(named))
        if len(tokens) == _TOKENS_PER_WRITE:
            self._flush()

    def close(self) -> None:
        self._flush()
        for write in self._writes:
            write.result()

    def _merge(self, collection: str, placed: Placed, merge) -> None:
        id = placed.row.id
        before = self._known[collection].get(id)
        after = self._known[collection][id] = merge(before, placed)
        if before is None or id in self._new[collection]:
            self._new[collection][id] = after
        elif after is not before:
            self._changed[collection][id] = after

    def _flush(self) -> None:
        self._writes.append(self._thread.submit(self._write, self._new, self._changed))
        self._new, self._changed = defaultdict(dict), defaultdict(dict)

    def _write(self, new, changed) -> None:
        for name, documents in new.items():
            if documents:
                self._database[name].insert_many(documents.values(), ordered=False)
        for name, documents in changed.items():
            changes = [ReplaceOne({"_id": id}, document) for id, document in documents.items()]
            self._database[name].bulk_write(changes, ordered=False)
