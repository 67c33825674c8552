"""The `budgets` collection: one document for each job and each UTC day, in micro-dollars.

Each run keeps its own totals under `runs`, so a repeated write changes nothing. A run that ends folds them
into `closed`. Those of a run that died stay, its open reservations included.
"""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import date

from pymongo import UpdateOne

from actors import Balance, Tally
from socialrec.model import Document
from socialrec.store.database import Database
from socialrec.store.tokens import UNCONVERGED

LiveRuns = Callable[[], Awaitable[Callable[[str], bool]]]


def job_id(name: str) -> str:
    return f"job:{name}"


def day_id(day: date) -> str:
    return f"day:{day.isoformat()}"


def committed(document: Document, *, without: str | None = None) -> Counter[str]:
    """What is spent or reserved, by provider."""
    totals = Counter[str](document["closed"])
    for run, tallies in document["runs"].items():
        if run != without:
            totals.update({provider: sum(tally) for provider, tally in tallies.items()})
    return totals


async def read_books(database: Database, ids: Iterable[str]) -> dict[str, Document]:
    return await database.by_id("budgets", ids)


async def job_books(database: Database, most: int) -> list[Document]:
    return await database.find("budgets", {"_id": {"$regex": f"^{job_id('')}"}}, limit=most)


async def is_finished(database: Database, document: Document, is_alive: Callable[[str], bool]) -> bool:
    """Whether a job has read all its input and has nothing left to pay for, whoever has touched its tokens."""
    at_work = [run for run, tallies in document["runs"].items() if any(reserved for _, reserved in tallies.values())]
    if not document.get("input_done") or any(map(is_alive, [*document.get("owners", ()), *at_work])):
        return False
    name = document["_id"].removeprefix(job_id(""))
    return not await database.find_one("tokens", {**UNCONVERGED, "jobs": name}, {"_id": 1})


class StoredBook:
    """An `actors.Book`. Without `caps`, those that are stored with the job apply."""

    def __init__(
        self, database: Database, id: str, run: str, live_runs: LiveRuns, caps: Document | None = None
    ) -> None:
        self._database = database
        self._id = id
        self._run = run
        self._live_runs = live_runs
        self._caps = caps or {}
        self._rev = 0

    async def _document(self) -> Document:
        while not (document := await self._database.find_one("budgets", {"_id": self._id})):
            blank = {"_id": self._id, "cap": 0, "caps": {}, "closed": {}, "runs": {}, "rev": 0}
            await self._database.insert("budgets", [blank | self._caps])
        self._rev = document["rev"]
        return document

    async def _change(self, change: Document) -> bool:
        update = UpdateOne({"_id": self._id, "rev": self._rev}, change | {"$inc": {"rev": 1}})
        self._rev += 1
        return bool(await self._database.change("budgets", [update]))

    async def read(self) -> Balance:
        document = await self._document()
        open_reservations = [
            (run, provider)
            for run, tallies in document["runs"].items()
            for provider, (_, reserved) in tallies.items()
            if reserved and run != self._run
        ]
        if open_reservations:
            is_alive = await self._live_runs()
            open_reservations = [(run, provider) for run, provider in open_reservations if is_alive(run)]
        caps = document | self._caps
        return Balance(
            cap=caps["cap"],
            account_caps=caps["caps"],
            others=committed(document, without=self._run),
            unsettled=frozenset(provider for _, provider in open_reservations),
        )

    async def write(self, mine: Mapping[str, Tally]) -> bool:
        tallies = {provider: (tally.spent, tally.reserved) for provider, tally in mine.items()}
        return await self._change({"$set": {f"runs.{self._run}": tallies}})

    async def begin_job(self, caps: Document) -> None:
        """Set the caps. What the job has spent still counts, unless it had finished."""
        while True:
            document = await self._document()
            is_alive = await self._live_runs()
            owners = [*filter(is_alive, document.get("owners", ())), self._run]
            fields = {**caps, "runs": document["runs"], "owners": owners, "input_done": False}
            if await is_finished(self._database, document, is_alive):
                # A live worker goes on writing its running totals, so what it has spent so far is set against them.
                live = {run: tallies for run, tallies in document["runs"].items() if is_alive(run)}
                spent = committed({"closed": {}, "runs": live})
                fields |= {"runs": live, "closed": {provider: -amount for provider, amount in spent.items()}}
            fields["runs"] |= {self._run: {}}
            if await self._change({"$set": fields}):
                return

    async def close(self, *, input_done: bool) -> None:
        while self._run in (document := await self._document())["runs"]:
            ours = committed({"closed": document["closed"], "runs": {self._run: document["runs"][self._run]}})
            fields = {"closed": dict(ours), **({"input_done": True} if input_done else {})}
            await self._change({"$set": fields, "$unset": {f"runs.{self._run}": 1}})
