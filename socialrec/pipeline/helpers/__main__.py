"""A helper process. Its arguments are the modules of the platforms, and it ends when its input does."""

import gc
import os
import sys
from collections.abc import Mapping

import trio

from socialrec import platforms
from socialrec.model import Reply, Result, Target, utc_now
from socialrec.net import Http, NetError
from socialrec.pipeline.catalog import Catalog, Service, http_for
from socialrec.pipeline.helpers.wire import Cancel, Done, Errand, Failed, Resume, Wait, Wire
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


class _Helper:
    def __init__(self, nursery: trio.Nursery) -> None:
        self.wire = Wire()
        self._nursery = nursery
        self._packer = Packer()
        self._calls: dict[str, _Call] = {}
        self._services: dict[str, Service]
        self._http: Http

    def hear(self, message: Settings | Errand | Resume | Cancel) -> None:
        match message:
            case Errand(reply_id):
                call = self._calls[reply_id] = _Call(self._http, self.wire, reply_id)
                self._nursery.start_soon(self._run, message, call)
            case Resume(reply_id) if reply_id in self._calls:
                self._calls[reply_id].resumes.release()
            case Cancel(reply_id) if reply_id in self._calls:
                self._calls[reply_id].scope.cancel()
            case Settings():
                self._nursery.start_soon(self._open, message)

    async def _open(self, settings: Settings) -> None:
        self._services = {service.name: service for service in Catalog(settings).all_services}
        async with http_for(settings) as self._http:
            gc.freeze()
            gc.set_threshold(50_000, 5, 10)
            self.wire.post(None)  # It is ready.
            await trio.sleep_forever()

    async def _run(self, errand: Errand, call: _Call) -> None:
        with call.scope:
            try:
                self.wire.post(await self._done(errand, call))
            except Exception:
                self.wire.post(Failed(errand.reply_id))
        del self._calls[errand.reply_id]

    async def _done(self, errand: Errand, call: _Call) -> Done:
        service = self._services[errand.service]
        outcome: Mapping[Target, Result] | Exception
        try:
            outcome = await service.route.fetch(call, errand.targets)
        except (Paused, Doubt, NetError) as error:
            outcome = error.with_traceback(None)
        packed = heard_at = None
        if exchanges := call.tape.exchanges:
            reply = Reply(
                id=errand.reply_id,
                provider=service.provider.name,
                kind=service.route.kind,
                targets=tuple(errand.targets),
                exchanges=exchanges,
            )
            packed, heard_at = self._packer.pack(reply), reply.at
        return Done(errand.reply_id, outcome, call.overheard, call.quiet_for, packed, heard_at)


async def _main() -> None:
    answers = os.dup(1)
    os.dup2(2, 1)  # So that a stray print cannot pass for an answer.
    async with trio.open_nursery() as nursery:
        helper = _Helper(nursery)
        await helper.wire.run(0, answers, helper.hear)
        nursery.cancel_scope.cancel()


if __name__ == "__main__":
    platforms.MODULES = tuple(sys.argv[1:])  # type: ignore[assignment]
    trio.run(_main)
