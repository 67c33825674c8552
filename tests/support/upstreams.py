"""The upstreams, read without a recorder."""

from socialrec.errors import UpstreamError
from socialrec.settings import Settings
from socialrec.sources import Upstreams
from socialrec.sources.profiles import merge_into
from socialrec.sources.reading import TRACKERS


class Profiles:
    """Gives the trackers' rows alone, and raises what a recorder would leave owed."""

    def __init__(self, http, settings=None):
        self._upstreams = Upstreams(http, settings or Settings())

    async def read(self, addresses):
        readings, rows = [self._upstreams.reading(address, TRACKERS) for address in dict.fromkeys(addresses)], {}
        while going := [reading for reading in readings if reading.step]:
            await self._upstreams.advance(going)
            merge_into(rows, [reading.row for reading in going if reading.row])
        for reading in readings:
            if reading.problem:
                raise UpstreamError(reading.problem)
        return [rows[reading.address] for reading in readings if reading.address in rows]
