"""The helper process that makes free calls."""

import contextlib
from collections.abc import AsyncIterator, Mapping

import trio

from socialrec.model import Result, Target, utc_now
from socialrec.net import Http, NetError
from socialrec.pipeline.catalog import Catalog, http_for
from socialrec.pipeline.helpers.errands import Cancel, Done, Errand, Resume, Wait
from socialrec.pipeline.helpers.process import Failed, Hear, serve
from socialrec.pipeline.helpers.wire import Wire
from socialrec.platforms.calls import FreeCall
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.tape import Tape
from socialrec.settings import Settings
from socialrec.store.packing import Packer


class _Call(FreeCall):
    """Rate limits and the room for large bodies stay with the recorder."""

    def __init__(self, http: Http, wire: Wire, reply_id: str) -> None:
        self.tape = Tape(http, utc_now)
        super().__init__(self.tape)
        self.scope = trio.CancelScope()
        self.resumes = trio.Semaphore(0)
        self._wire = wire
        self._reply_id = reply_id

    async def permit(self) -> None:
        await self._wait("permit")

    async def make_room(self) -> None:
        await self._wait("make_room")

    def withhold(self) -> None:
        self.tape.clear()

    async def _wait(self, method: str) -> None:
        self._wire.post(Wait(self._reply_id, method))
        await self.resumes.acquire()


class _Caller:
    def __init__(self, settings: Settings, http: Http, wire: Wire, nursery: trio.Nursery) -> None:
        self._services = {service.name: service for service in Catalog(settings).all_services}
        self._http = http
        self._wire = wire
        self._nursery = nursery
        self._packer = Packer()
        self._calls: dict[str, _Call] = {}

    def hear(self, message: Errand | Resume | Cancel) -> None:
        match message:
            case Errand(id):
                call = self._calls[id] = _Call(self._http, self._wire, id)
                self._nursery.start_soon(self._run, message, call)
            case Resume(id) if id in self._calls:
                self._calls[id].resumes.release()
            case Cancel(id) if id in self._calls:
                self._calls[id].scope.cancel()

    async def _run(self, errand: Errand, call: _Call) -> None:
        with call.scope:
            try:
                self._wire.post(await self._done(errand, call))
            except Exception:
                self._wire.post(Failed(errand.id))
        del self._calls[errand.id]

    async def _done(self, errand: Errand, call: _Call) -> Done:
        service = self._services[errand.service]
        outcome: Mapping[Target, Result] | Exception
        try:
            outcome = await service.route.fetch(call, errand.targets)
        except (Paused, Doubt, NetError) as error:
            outcome = error.with_traceback(None)
        packed = heard_at = None
        if exchanges := call.tape.exchanges:
            reply = service.reply(errand.id, errand.targets, exchanges)
            packed, heard_at = self._packer.pack(reply), reply.at
        return Done(errand.id, outcome, call.overheard, call.quiet_for, packed, heard_at)


@contextlib.asynccontextmanager
async def _open(settings: Settings, wire: Wire, nursery: trio.Nursery) -> AsyncIterator[Hear]:
    async with http_for(settings) as http:
        yield _Caller(settings, http, wire, nursery).hear


if __name__ == "__main__":
    serve(_open)
