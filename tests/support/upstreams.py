"""The upstreams, read without a recorder."""

from socialrec.errors import UpstreamError
from socialrec.settings import Settings
from socialrec.sources import Upstreams


class Profiles:
    """Gives the rows alone, and raises what a recorder would report as unread."""

    def __init__(self, http, settings=None):
        self._upstreams = Upstreams(http, settings or Settings())

    async def read(self, addresses):
        answer = await self._upstreams.read(addresses)
        if answer.problem:
            raise UpstreamError(answer.problem)
        return answer.rows
