"""A websocket on which the node sends the logs of each transaction that names pump.fun's mint authority."""

import asyncio
import json
import time

from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol

from socialrec.sandbox.providers.chain_bytes import MINT_AUTHORITY
from socialrec.sandbox.providers.coins import Transaction, history, transactions_of
from socialrec.sandbox.providers.launches import find_token
from socialrec.sandbox.stage import Stage
from socialrec.sandbox.wire import Request, to_json

_TICK_SECONDS = 0.01
_SUBSCRIPTION = 7


class Subscription:
    """It takes a connection over from the request that asked for it."""

    def __init__(self, stage: Stage, transport: asyncio.Transport, request: Request) -> None:
        self._stage = stage
        self._transport = transport
        self._protocol = ServerProtocol()
        self._sending: asyncio.Task[None] | None = None
        headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        self.receive(f"GET {request.target} HTTP/1.1\r\n{headers}\r\n".encode("latin-1"))
        stage.sockets.add(transport)

    def receive(self, data: bytes) -> None:
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if not isinstance(event, Frame):
                self._protocol.send_response(self._protocol.accept(event))  # type: ignore[arg-type]
            elif event.opcode is Opcode.TEXT:
                self._answer(json.loads(bytes(event.data)))
        self._flush()

    def close(self) -> None:
        self._stage.sockets.discard(self._transport)
        if self._sending:
            self._sending.cancel()

    def _answer(self, call: object) -> None:
        match call:
            case {"method": "logsSubscribe", "params": [{"mentions": [address]}, *_], "id": id} if not self._sending:
                self._send({"result": _SUBSCRIPTION, "id": id})
                if address == MINT_AUTHORITY:
                    self._sending = asyncio.create_task(self._send_launches())
            case _:
                self._send({"error": {"code": -32602, "message": "Invalid params"}, "id": None})

    async def _send_launches(self) -> None:
        """A token that is scripted with a time just past is sent too."""
        world = self._stage.world
        sent_ms, announced = int(time.time() * 1000), len(world.announced)
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            now_ms = int(time.time() * 1000)
            scripted = filter(None, (find_token(world, "solana", address) for address in world.announced[announced:]))
            just_past = [each for each in scripted if sent_ms - 60_000 < each.created_ms <= sent_ms]
            for listing in just_past:
                self._notify(transactions_of(world, listing))
            self._notify(list(history(world, sent_ms + 1, now_ms, newest_first=False)))
            sent_ms, announced = now_ms, len(world.announced)
            self._flush()

    def _notify(self, transactions: list[Transaction]) -> None:
        for each in transactions:
            value = {"signature": each.signature, "err": each.error, "logs": each.logs(each.event(self._stage.world))}
            result = {"context": {"slot": each.slot}, "value": value}
            self._send({"method": "logsNotification", "params": {"subscription": _SUBSCRIPTION, "result": result}})

    def _send(self, message: dict[str, object]) -> None:
        if self._protocol.state is State.OPEN:
            self._protocol.send_text(to_json({"jsonrpc": "2.0", **message}).encode())

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            if not data:
                self._transport.close()
            elif not self._transport.is_closing():
                self._transport.write(data)
