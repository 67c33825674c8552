"""Keeps connections for reuse. Each step takes constant time, however many hosts and tasks there are."""

from collections import OrderedDict, deque

import attrs
import trio

from socialrec.net.deadline import Deadline
from socialrec.net.reply_parser import ReplyParser
from socialrec.net.sockets import Socket, is_quiet

IDLE_SECONDS = 4
"""Many servers hang up after five. Leaving first keeps a request from crossing their goodbye on the wire."""

Server = tuple[str, bytes, int | None]
"""Scheme, host and port."""


@attrs.frozen(eq=False)
class Connection:
    server: Server
    sock: Socket
    reply: ReplyParser = attrs.field(factory=ReplyParser)

    def close(self) -> None:
        self.sock.close()
        self.reply.close()


class Pool:
    """A request holds a place from `enter` to `leave`, and at most one connection in it."""

    def __init__(self, size: int) -> None:
        self._places = trio.Semaphore(size)
        self._expiries: OrderedDict[Connection, float] = OrderedDict()
        self._idle: dict[Server, deque[Connection]] = {}
        self._is_closed = False

    async def enter(self, deadline: Deadline) -> None:
        try:
            self._places.acquire_nowait()  # Saves a trip through the scheduler.
        except trio.WouldBlock:
            with deadline.paused(since=trio.current_time()):
                await self._places.acquire()

    def take(self, server: Server) -> Connection | None:
        """An idle connection that is still open. With None, there is room to open one."""
        now = trio.current_time()
        while self._expiries and next(iter(self._expiries.values())) <= now:
            self._close_oldest()
        while idle := self._idle.get(server):
            connection = idle.pop()
            self._forget(connection)
            if is_quiet(connection.sock):
                return connection
            connection.close()
        while len(self._expiries) > self._places.value:
            self._close_oldest()
        return None

    def leave(self, connection: Connection | None) -> None:
        if connection is not None:
            if connection.reply.is_reusable and not self._is_closed:
                self._expiries[connection] = trio.current_time() + IDLE_SECONDS
                self._idle.setdefault(connection.server, deque()).append(connection)
            else:
                connection.close()
        self._places.release()

    def close(self) -> None:
        self._is_closed = True
        self.close_idle()

    def close_idle(self) -> None:
        while self._expiries:
            self._close_oldest()

    def _close_oldest(self) -> None:
        connection = self._idle[next(iter(self._expiries)).server].popleft()
        self._forget(connection)
        connection.close()

    def _forget(self, connection: Connection) -> None:
        del self._expiries[connection]
        if not self._idle[connection.server]:
            del self._idle[connection.server]
