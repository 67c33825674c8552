"""Jupiter, DexScreener and Solana Tracker."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import dropwhile, islice
from typing import Any
from urllib.parse import quote, unquote

from socialrec.sandbox.facts import WRAPPED_SOL
from socialrec.sandbox.invent import iso_ms
from socialrec.sandbox.limits import Quota, SlidingQuota
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.providers.launches import Listing, find_token, launches
from socialrec.sandbox.wire import BadRequest, Reply, Request, json_reply

Json = dict[str, Any]


class _Upstream(Provider):
    def key(self, request: Request) -> str | None:
        return request.headers.get("x-api-key")

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        return json_reply({"error": detail or phrase(status)}, status)

    def known(self, addresses: Sequence[str], most: int) -> Iterator[Listing]:
        if len(addresses) > most:
            raise BadRequest(f"at most {most} addresses are allowed")
        return filter(None, (find_token(self.world, self.name, one) for one in sorted(set(addresses))))


class Jupiter(_Upstream):
    name = "jupiter"
    hosts = ("api.jup.ag", "lite-api.jup.ag")

    def read(self, request: Request) -> Errand:
        if request.path == "/tokens/v2/search":
            mints = request.listed("query")
            return Errand(lambda: self._rows(request, self.known(mints, 100)), "token", mints, ("id",))
        if request.path == "/tokens/v2/recent":
            recent = partial(launches, self.world, self.name, 0, int(request.at * 1000), newest_first=True)
            return Errand(lambda: self._rows(request, islice(recent(), 30)), identity=("id",))
        return self.unknown_path(request)

    def throttle(self, request: Request) -> Reply | None:
        return None if self._quota(request).admits(request.at) else self.error(request, 429)

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        reply = super().error(request, status, detail)
        return reply.with_headers(self._headers(request) | {"x-ratelimit-remaining": 0}) if status == 429 else reply

    def _quota(self, request: Request) -> Quota:
        return self.quota("minute", 60 if self.key(request) else 30, 60, SlidingQuota)

    def _headers(self, request: Request) -> dict[str, object]:
        quota = self._quota(request)
        remaining = quota.remaining(request.at)
        reset = quota.resets_at if request.retry_after is None else request.at + request.retry_after
        return {
            "x-ratelimit-remaining": remaining,
            "x-ratelimit-current": quota.used,
            "x-ratelimit-reset": math.ceil(reset),
        }

    def _rows(self, request: Request, tokens: Iterable[Listing]) -> Reply:
        rows = [
            {
                "id": token.address,
                "name": token.symbol.title(),
                "symbol": token.symbol,
                **({"icon": token.image} if token.image else {}),
                "decimals": 6,
                **token.links,
                "launchpad": "pump.fun",
                "holderCount": 1 + token.created_ms % 997,
                "firstPool": {"id": token.address, "createdAt": iso_ms(token.created_ms)},
                "createdAt": iso_ms(token.created_ms),
                "updatedAt": iso_ms(token.created_ms).replace("Z", "000000Z"),
            }
            for token in tokens
        ]
        return json_reply(rows).with_headers(self._headers(request))


class DexScreener(_Upstream):
    name = "dexscreener"
    hosts = ("api.dexscreener.com",)

    def read(self, request: Request) -> Errand:
        if not request.path.startswith("/tokens/v1/solana/"):
            return self.unknown_path(request)
        mints = unquote(request.path.removeprefix("/tokens/v1/solana/")).split(",")
        return Errand(lambda: json_reply(list(map(_pair, self.known(mints, 30)))), "token", mints, ("address",))

    def throttle(self, request: Request) -> Reply | None:
        return None if self.quota("minute", 300, 60).admits(request.at) else self.error(request, 429)


def _pair(token: Listing) -> Json:
    pool = token.address[::-1]
    pair = {
        "chainId": "solana",
        "dexId": "pumpswap",
        "url": f"https://dexscreener.com/solana/{pool.lower()}",
        "pairAddress": pool,
        "baseToken": {"address": token.address, "name": token.symbol.title(), "symbol": token.symbol},
        "quoteToken": {"address": WRAPPED_SOL, "name": "Wrapped SOL", "symbol": "SOL"},
        "priceUsd": "0.00002731",
        "pairCreatedAt": token.created_ms,
    }
    if token.links:
        pair["info"] = {
            "imageUrl": token.image,
            "websites": [{"url": url, "label": "Website"} for name, url in token.links.items() if name == "website"],
            "socials": [{"url": url, "type": name} for name, url in token.links.items() if name != "website"],
        }
    return pair


class SolanaTracker(_Upstream):
    name = "solanatracker"
    hosts = ("data.solanatracker.io",)
    per_second = 1

    def read(self, request: Request) -> Errand:
        match request.method, request.path.strip("/").split("/"):
            case "POST", ["tokens", "multi"]:
                mints = request.json().get("tokens")
                if not isinstance(mints, list) or not all(isinstance(mint, str) for mint in mints):
                    raise BadRequest("tokens must be a list of addresses")
                return Errand(partial(self._many, mints), "token", mints, ("mint",))
            case "GET", ["tokens", mint]:
                return Errand(partial(self._one, request, mint), "token", [mint], ("mint",))
            case "GET", ["search"]:
                return Errand(partial(self._search, request), identity=("mint",))
        return self.unknown_path(request)

    def deny(self, request: Request) -> Reply | None:
        return None if self.key(request) else self.error(request, 401, "API key is required")

    def _many(self, mints: list[str]) -> Reply:
        return json_reply({"tokens": {token.address: _full(token) for token in self.known(mints, 20)}})

    def _one(self, request: Request, mint: str) -> Reply:
        token = find_token(self.world, self.name, mint)
        return json_reply(_full(token)) if token else self.error(request, 404, "Token not found")

    def _search(self, request: Request) -> Reply:
        full = request.query.get("format") == "full"
        limit = int(request.number("limit", 100))
        if not 1 <= limit <= (100 if full else 500):
            raise BadRequest("limit is out of range")
        now = request.at * 1000
        first, last = (
            int(request.number("minCreatedAt", 0)),
            int(min(request.number("maxCreatedAt", now), now)),
        )
        newest_first = request.query.get("sortOrder", "desc") == "desc"
        # The cursor names the first row of the next page.
        moment, _, address = request.query.get("cursor", "").partition("_")
        if address and moment.isdecimal() and len(moment) <= 13:
            first, last = (first, int(moment)) if newest_first else (int(moment), last)
        elif moment:
            raise BadRequest("the cursor is not valid")
        stream: Iterator[Listing] = dropwhile(
            lambda token: str(token.created_ms) == moment and token.address != address,
            launches(self.world, self.name, first, last, newest_first),
        )
        if request.query.get("hasSocials") == "true":
            stream = (token for token in stream if token.links)
        rows = [_full(token) if full else _flat(token) for token in islice(stream, limit)]
        body = {"status": "success", "data": rows, "hasMore": False}
        if following := next(stream, None):
            body |= {"hasMore": True, "nextCursor": f"{following.created_ms}_{following.address}"}
        return json_reply(body)


def _named(token: Listing) -> Json:
    image = token.image and f"https://image.solanatracker.io/proxy?url={quote(token.image, safe='')}"
    return {"name": token.symbol.title(), "symbol": token.symbol, "mint": token.address, "image": image}


def _full(token: Listing) -> Json:
    # Links come at the top level or in `strictSocials`, and either can be missing.
    links: Json = {"strictSocials": token.links} if ord(token.address[-1]) % 2 else token.links
    creation = {"creator": token.address[::-1], "created_time": token.created_ms // 1000}
    return {
        "token": {**_named(token), "decimals": 6, **links, "creation": creation},
        "pools": [{"poolId": token.address[::-1], "createdAt": token.created_ms}],
        "events": {},
        "risk": {},
    }


def _flat(token: Listing) -> Json:
    return {
        **_named(token),
        "poolAddress": token.address[::-1],
        "createdAt": token.created_ms,
        "hasSocials": bool(token.links),
        **({"socials": token.links} if token.links else {}),
        "tokenDetails": {"creator": token.address[::-1], "time": token.created_ms // 1000},
    }
