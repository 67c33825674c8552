"""Checks the invariants of finished passes, on a database of any size."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import attrs

from socialrec.model import Document, Entry, ObjectType, Status, object_id
from socialrec.platforms.links import to_canonical
from socialrec.store import Database, graph
from socialrec.store.schema import COLLECTION_OF, GRAPH
from socialrec.store.tokens import count_tokens, tokens_after

_EXAMPLES = 5
_REFERENCES = {"creator_id": "accounts", "venue_id": "venues", "quoted_id": "contents"}
_OBJECT_FIELDS = ("platform", "platform_key", "outbound_urls", *_REFERENCES)
_BEFORE_QUERY = re.compile("[?#]")


@attrs.frozen
class Violation:
    rule: str
    count: int
    examples: tuple[str, ...]


@attrs.frozen(kw_only=True)
class Verdict:
    rows: dict[str, int]
    """How many were checked, by collection."""
    unconverged: int
    outdated_urls: int
    """Stored with a parameter that today's rules drop. They break nothing."""
    violations: tuple[Violation, ...]

    @property
    def clean(self) -> bool:
        return not self.violations


async def verify(database: Database) -> Verdict:
    check = _Check(database)
    await check.tokens()
    for type in COLLECTION_OF:
        await check.objects(type)
    await check.links()
    await check.series()
    return Verdict(
        rows=dict(check.rows),
        unconverged=(await count_tokens(database))["unconverged"],
        outdated_urls=check.outdated_urls,
        violations=tuple(Violation(rule, count, tuple(check.examples[rule])) for rule, count in check.broken.items()),
    )


class _Check:
    def __init__(self, database: Database) -> None:
        self.rows = Counter(dict.fromkeys(GRAPH, 0))
        self.broken = Counter[str]()
        self.outdated_urls = 0
        self.examples: dict[str, list[str]] = defaultdict(list)
        self._database = database

    def _require(self, holds: object, rule: str, where: object) -> None:
        if not holds:
            self.broken[rule] += 1
            if self.broken[rule] <= _EXAMPLES:
                self.examples[rule].append(str(where))

    async def _require_rows(self, collection: str, ids: Iterable[str], rule: str) -> None:
        for id in await graph.missing_from(self._database, collection, ids):
            self._require(False, rule, id)

    def _require_canonical(self, url: str, rule: str, where: object) -> None:
        """A stored URL outlives the rules that cleaned it, and new ones drop further parameters."""
        if (clean := to_canonical(url)) != url:
            is_outdated = clean is not None and _BEFORE_QUERY.split(clean)[0] == _BEFORE_QUERY.split(url)[0]
            self.outdated_urls += is_outdated
            self._require(is_outdated, rule, where)

    async def tokens(self) -> None:
        async for page in tokens_after(self._database):
            self.rows["tokens"] += len(page)
            linked: dict[tuple[str, str], list[str]] = defaultdict(list)
            for link in await graph.read_links(self._database, [token.address for token in page]):
                linked[link["token_address"], link["entry_url"]].append(link["object_id"])
            for token in page:
                for entry in token.entries:
                    self._entry(entry, linked.pop((token.address, entry.url), []), f"{token.address} {entry.url}")
            for address, url in linked:
                self._require(False, "every link belongs to an entry", f"{address} {url}")
            named = (id for token in page for entry in token.entries for id in entry.all_observations)
            await self._require_rows("observations", named, "entries name observations that are stored")

    def _entry(self, entry: Entry, objects: list[str], where: str) -> None:
        self._require_canonical(entry.url, "entry URLs are canonical", where)
        agree = (entry.attempts == 0) == (entry.attempted_at is None)
        self._require(agree, "attempts is 0 exactly when attempted_at is null", where)
        if entry.status is Status.OK:
            whole = 0 < len(objects) == len(set(objects)) == entry.links
            self._require(whole, "an ok entry has one link for each object of its bundle", where)
        elif entry.status is not Status.PENDING:  # The pass over a pending one has not finished.
            self._require(not objects, "only ok entries have links", where)

    async def objects(self, type: ObjectType) -> None:
        database, collection = self._database, COLLECTION_OF[type]
        async for page in graph.scan(database, collection, _OBJECT_FIELDS):
            self.rows[collection] += len(page)
            linked = await graph.linked_among(database, [row["_id"] for row in page])
            for row in page:
                # Ids are unique, so ids that follow from keys leave no room for a second row with one key.
                derived = object_id(type, row["platform"], row["platform_key"])
                self._require(row["_id"] == derived, "one row for each object, under the id of its key", row["_id"])
                self._require(row["_id"] in linked, "every object has a link", row["_id"])
                for url in row.get("outbound_urls", ()):
                    self._require_canonical(url, "outbound URLs are canonical", row["_id"])
            for field, referred in _REFERENCES.items():
                await self._require_rows(
                    referred, (row[field] for row in page if row.get(field)), f"{field} names a row"
                )

    async def links(self) -> None:
        async for page in graph.scan(self._database, "token_links", ("token_address", "object_id")):
            self.rows["token_links"] += len(page)
            await self._require_rows("tokens", (link["token_address"] for link in page), "token_address names a token")
            await self._require_objects(page)

    async def series(self) -> None:
        async for page in graph.scan(self._database, "metric_series", ("object_id",)):
            self.rows["metric_series"] += len(page)
            await self._require_objects(page)

    async def _require_objects(self, page: list[Document]) -> None:
        for type, collection in COLLECTION_OF.items():
            ids = (each["object_id"] for each in page if each["object_id"].startswith(type))
            await self._require_rows(collection, ids, "object_id names a row")
