"""What every part of one recorder is given. None of it is any one actor's state."""

from contextlib import AbstractAsyncContextManager

import attrs

from actors import Lull
from socialrec.model import Clock
from socialrec.net import Http, open_http
from socialrec.pipeline.budget import Treasury
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.heartbeat import Heartbeat
from socialrec.pipeline.keeper import ReplyKeeper
from socialrec.pipeline.reading.readers import PageReaders
from socialrec.pipeline.reading.room import Room
from socialrec.settings import Settings
from socialrec.store import Database


@attrs.frozen(kw_only=True)
class Context:
    settings: Settings
    clock: Clock
    database: Database
    http: Http
    catalog: Catalog
    heartbeat: Heartbeat
    treasury: Treasury
    keeper: ReplyKeeper
    readers: PageReaders
    room: Room = attrs.field(factory=Room)
    lull: Lull
    """No message is on its way between the actors."""
    input_lull: Lull
    """Nor is any input that has an end still coming in."""

    @property
    def run(self) -> str:
        return self.heartbeat.run


def http_for(settings: Settings) -> AbstractAsyncContextManager[Http]:
    return open_http(settings.gateway, settings.request_seconds, user_agent=settings.user_agent)
