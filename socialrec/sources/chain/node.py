"""The JSON-RPC calls to a Solana node."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

from socialrec.errors import UpstreamError
from socialrec.model import Document
from socialrec.model.profiles import CHAIN
from socialrec.net import Http
from socialrec.platforms.replies import dig, list_at, string_at
from socialrec.platforms.rows import count
from socialrec.settings import PUBLIC_RPC_URL, Settings
from socialrec.sources.upstream import Paces, Passing, Upstream

HISTORY_RATE = "solana_history"
SIGNATURES_A_PAGE = 1000

_CONFIRMED = {"commitment": "confirmed"}
_HEADROOM = 0.9
_PASSING_CODES = (-32005, -32016, -32019, -32603)
_UNKNOWN_SIGNATURE = -32020
_MEANINGS = {-32011: "this node keeps no history", -32015: "a transaction is of a version that is too new"}


class UnknownSignature(UpstreamError):
    """The node does not know the signature from which it was to list."""


class Account(NamedTuple):
    owner: str
    data: bytes


class Signed(NamedTuple):
    """A transaction in an address's history."""

    signature: str
    slot: int
    failed: bool = False
    seconds: int | None = None
    """Its block's Unix time."""


def history_rate(settings: Settings) -> float:
    """Requests a second, for each of the two methods. A provider's free plan allows about ten in all."""
    return settings.rates.get(HISTORY_RATE, _HEADROOM * (1 if settings.solana_rpc_url == PUBLIC_RPC_URL else 3))


class Node:
    """Its URL can hold a key, so no error names it."""

    def __init__(self, http: Http, paces: Paces, *, urgent: bool = False) -> None:
        self._http = http
        self._paces = paces
        self._urgent = urgent

    async def accounts(self, addresses: Sequence[str]) -> list[Account | None]:
        result = await self._call("getMultipleAccounts", addresses, {"encoding": "base64"})
        values = list_at(result, "value")
        if len(values) != len(addresses):
            raise UpstreamError(f"{CHAIN} cannot be read: its reply does not list the accounts that were asked for")
        return [None if value is None else _account(value) for value in values]

    async def signatures(
        self, address: str, *, before: str | None = None, until: str | None = None, limit: int = SIGNATURES_A_PAGE
    ) -> list[Signed]:
        """Newest first, and without either end."""
        bounds = {name: value for name, value in (("before", before), ("until", until)) if value}
        listed = await self._call("getSignaturesForAddress", address, bounds | {"limit": limit})
        if not isinstance(listed, list) or not all(string_at(each, "signature").isalnum() for each in listed):
            raise UpstreamError(f"{CHAIN} cannot be read: its reply is no list of signatures")
        return [
            Signed(
                each["signature"],
                count(each.get("slot")) or 0,
                each.get("err") is not None,
                count(each.get("blockTime")),
            )
            for each in listed
        ]

    async def transaction(self, signature: str) -> object:
        """None if the node does not have it, or not yet."""
        return await self._call(
            "getTransaction", signature, {"encoding": "jsonParsed", "maxSupportedTransactionVersion": 1}
        )

    async def _call(self, method: str, subject: object, options: Document) -> object:
        settings = self._paces.settings
        if method == "getMultipleAccounts":
            pace = self._paces.of(CHAIN, _HEADROOM * 4)
        else:
            pace = self._paces.of(f"{CHAIN} {method}", history_rate(settings))
        upstream = Upstream(self._http, self._paces, name=CHAIN, base=settings.solana_rpc_url, pace=pace)
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": [subject, options | _CONFIRMED]}
        return await upstream.ask("", body, read=_result, urgent=self._urgent)


def _result(reply: object) -> object:
    """Errors come with HTTP 200 too."""
    code = dig(reply, "error", "code")
    if isinstance(reply, dict) and "result" in reply and code is None:
        return reply["result"]
    if not isinstance(code, int):
        raise Passing("its reply is not JSON-RPC")
    if code == 429 or code in _PASSING_CODES:
        raise Passing(f"error {code}", limited=code == 429)
    error = UnknownSignature if code == _UNKNOWN_SIGNATURE else UpstreamError
    raise error(f"{CHAIN} cannot be read: {_MEANINGS.get(code, f'error {code}')}")


def _account(value: object) -> Account:
    try:
        match value:
            case {"owner": str(owner), "data": [str(data), "base64"]}:
                return Account(owner, base64.b64decode(data))
    except ValueError:
        pass
    raise UpstreamError(f"{CHAIN} cannot be read: an account is not in base64")
