"""Checks the invariants of finished passes, on a database of any size."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import attrs

from socialrec.model import Document, ObjectType, Status, object_id
from socialrec.platforms.links import to_canonical
from socialrec.store import Database
from socialrec.store.graph import read_links
from socialrec.store.schema import COLLECTION_OF
from socialrec.store.tokens import UNCONVERGED

_EXAMPLES = 5
_REFERENCES = {"creator_id": "accounts", "venue_id": "venues", "quoted_id": "contents"}
_OBJECT_FIELDS = dict.fromkeys(("platform", "platform_key", "outbound_urls", *_REFERENCES), 1)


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
        unconverged=await database.count("tokens", UNCONVERGED),
        violations=tuple(Violation(rule, count, tuple(check.examples[rule])) for rule, count in check.broken.items()),
    )


class _Check:
    def __init__(self, database: Database) -> None:
        self.rows = Counter(dict.fromkeys(("tokens", *COLLECTION_OF.values(), "token_links", "metric_series"), 0))
        self.broken = Counter[str]()
        self.examples: dict[str, list[str]] = defaultdict(list)
        self._database = database

    def _require(self, holds: object, rule: str, where: object) -> None:
        if not holds:
            self.broken[rule] += 1
            if self.broken[rule] <= _EXAMPLES:
                self.examples[rule].append(str(where))

    async def _require_rows(self, collection: str, ids: Iterable[str], rule: str) -> None:
        wanted = set(ids)
        found = await self._database.by_id(collection, wanted, {"_id": 1})
        for id in wanted - found.keys():
            self._require(False, rule, id)

    async def tokens(self) -> None:
        async for page in self._database.pages("tokens", {}, {"social_urls": 1}):
            self.rows["tokens"] += len(page)
            linked: dict[tuple[str, str], list[str]] = defaultdict(list)
            for link in await read_links(self._database, [token["_id"] for token in page]):
                linked[link["token_address"], link["entry_url"]].append(link["object_id"])
            for token in page:
                for entry in token["social_urls"]:
                    self._entry(entry, linked.pop((token["_id"], entry["url"]), []), f"{token['_id']} {entry['url']}")
            for address, url in linked:
                self._require(False, "every link belongs to an entry", f"{address} {url}")

    def _entry(self, entry: Document, objects: list[str], where: str) -> None:
        self._require(to_canonical(entry["url"]) == entry["url"], "entry URLs are canonical", where)
        agree = (entry["attempts"] == 0) == (entry["attempted_at"] is None)
        self._require(agree, "attempts is 0 exactly when attempted_at is null", where)
        if entry["status"] == Status.OK:
            whole = 0 < len(objects) == len(set(objects)) == entry["links"]
            self._require(whole, "an ok entry has one link for each object of its bundle", where)
        elif entry["status"] != Status.PENDING:  # The pass over a pending one has not finished.
            self._require(not objects, "only ok entries have links", where)

    async def objects(self, type: ObjectType) -> None:
        database, collection = self._database, COLLECTION_OF[type]
        async for page in database.pages(collection, {}, _OBJECT_FIELDS):
            self.rows[collection] += len(page)
            ids = {"object_id": {"$in": [row["_id"] for row in page]}}
            groups = await database.aggregate("token_links", [{"$match": ids}, {"$group": {"_id": "$object_id"}}])
            linked = {group["_id"] for group in groups}
            for row in page:
                # Ids are unique, so ids that follow from keys leave no room for a second row with one key.
                derived = object_id(type, row["platform"], row["platform_key"])
                self._require(row["_id"] == derived, "one row for each object, under the id of its key", row["_id"])
                self._require(row["_id"] in linked, "every object has a link", row["_id"])
                canonical = all(to_canonical(url) == url for url in row.get("outbound_urls", ()))
                self._require(canonical, "outbound URLs are canonical", row["_id"])
            for field, referred in _REFERENCES.items():
                await self._require_rows(
                    referred, (row[field] for row in page if row.get(field)), f"{field} names a row"
                )

    async def links(self) -> None:
        async for page in self._database.pages("token_links", {}, size=5000):
            self.rows["token_links"] += len(page)
            await self._require_rows("tokens", (link["token_address"] for link in page), "token_address names a token")
            for type, collection in COLLECTION_OF.items():
                ids = (link["object_id"] for link in page if link["object_type"] == type)
                await self._require_rows(collection, ids, "object_id names a row")

    async def series(self) -> None:
        async for page in self._database.pages("metric_series", {}, {"object_id": 1}, size=5000):
            self.rows["metric_series"] += len(page)
            await self._require_rows("contents", (series["object_id"] for series in page), "object_id names a row")
