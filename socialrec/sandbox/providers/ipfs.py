"""IPFS gateways, and a launch service that keeps tokens' metadata on its own host."""

from functools import partial
from itertools import islice

from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.providers.coins import METADATA_HOST, coin_of, find_coin
from socialrec.sandbox.providers.launches import launches
from socialrec.sandbox.wire import JSON, Reply, Request

_CLOSED = ("ipfs.io", "dweb.link")
_OPEN = ("pump.mypinata.cloud", "ipfs.filebase.io", "4everland.io", "gateway.pinata.cloud", "ipfs.orbitor.dev")
_RECENT = 2000


class Ipfs(Provider):
    name = "ipfs"
    hosts = (*_CLOSED, *_OPEN, METADATA_HOST)
    per_second = 200 / 60
    _has_recalled = False

    def read(self, request: Request) -> Errand:
        key = request.path.rpartition("/")[2].removesuffix(".json")
        return Errand(partial(self._document, request, key), "metadata", [key], ("name",))

    def deny(self, request: Request) -> Reply | None:
        return self.error(request, 429).with_headers({"Retry-After": 900}) if request.host in _CLOSED else None

    def _document(self, request: Request, key: str) -> Reply:
        if request.host == METADATA_HOST:
            coin = find_coin(self.world, key)
            return Reply(200, coin.metadata, JSON) if coin else self.error(request, 404)
        if key not in self.world.contents and not self._has_recalled:
            self._has_recalled = True  # An earlier sandbox may have named it.
            for listing in islice(launches(self.world, "solana", 0, int(request.at * 1000), True), _RECENT):
                coin_of(self.world, listing)
        body = None if self.world.hides(key) else self.world.contents.get(key)
        return Reply(200, body, JSON) if body else self.error(request, 504)
