"""What every part of one recorder is given. None of it is any one actor's state."""

import attrs

from actors import Lull
from socialrec.model import Clock
from socialrec.net import Http
from socialrec.pipeline.budget import Treasury
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.heartbeat import Heartbeat
from socialrec.pipeline.helpers.crew import Crew
from socialrec.pipeline.keeper import ReplyKeeper
from socialrec.pipeline.providers.room import Room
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
    crew: Crew
    room: Room = attrs.field(factory=Room)
    lull: Lull
    """No message is on its way between the actors."""
    input_lull: Lull
    """Nor is any input that has an end still coming in."""

    @property
    def run(self) -> str:
        return self.heartbeat.run
