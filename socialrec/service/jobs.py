"""Operations that the API starts and its callers poll. They are kept in MongoDB, so any worker can answer."""

import json
import logging
import secrets
from collections.abc import Awaitable, Callable

import attrs
import trio

from actors import Mailbox
from socialrec.api.operation import Operation
from socialrec.errors import SocialrecError
from socialrec.jsonable import to_json
from socialrec.model import Document
from socialrec.pipeline.engine import Engine
from socialrec.service.shapes import Job
from socialrec.store import jobs, runs

log = logging.getLogger(__name__)

Work = Callable[[Operation], Awaitable[None]]

MAX_RUNNING = 4
_PROGRESS_SECONDS = 2


class Jobs:
    def __init__(self, engine: Engine) -> None:
        self.running = 0
        self._engine = engine
        self._database, self._clock = engine.context.database, engine.context.clock
        self._accepted = Mailbox[tuple[str, Work]]()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            while True:
                for id, work in await self._accepted.take():
                    nursery.start_soon(self._carry_out, id, work)

    async def start(self, kind: str, work: Work) -> Job | None:
        """None means that too many are running."""
        if self.running >= MAX_RUNNING:
            return None
        job = {
            "_id": secrets.token_hex(12),
            "run": self._engine.context.run,
            "kind": kind,
            "status": "running",
            "started_at": self._clock(),
            "ended_at": None,
            "tokens_read": 0,
            "summary": None,
            "error": None,
        }
        self.running += 1
        try:
            await jobs.insert_job(self._database, job)
        except BaseException:
            self.running -= 1
            raise
        self._accepted.post((str(job["_id"]), work))
        return _public(job)

    async def read(self, id: str) -> Job | None:
        alive = await runs.live_runs(self._database)
        job = await jobs.read_job(self._database, id)
        if job and job["status"] == "running" and job["run"] not in alive:
            job["status"] = "interrupted"
        return _public(job) if job else None

    async def _carry_out(self, id: str, work: Work) -> None:
        operation, error = Operation(self._engine), None
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._show_progress, id, operation)
            try:
                await work(operation)
            except SocialrecError as failure:
                error = str(failure)
                log.warning("Job %s failed: %s", id, error)
            nursery.cancel_scope.cancel()
        summary = await operation.summary()
        ending = {
            "status": "failed" if error else "done",
            "ended_at": self._clock(),
            "tokens_read": operation.tokens_read,
            "summary": json.loads(to_json(attrs.asdict(summary) | {"complete": summary.complete})),
            "error": error,
        }
        await jobs.update_running_job(self._database, id, ending)
        self.running -= 1

    async def _show_progress(self, id: str, operation: Operation) -> None:
        while True:
            await trio.sleep(_PROGRESS_SECONDS)
            await jobs.update_running_job(self._database, id, {"tokens_read": operation.tokens_read})


def _public(job: Document) -> Job:
    return Job(id=job["_id"], **{name: job[name] for name in attrs.fields_dict(Job) if name != "id"})
