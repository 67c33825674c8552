"""A Solana node's JSON-RPC, with the limits of the public endpoint."""

import base64
from functools import partial
from itertools import dropwhile, islice, takewhile
from typing import Any

from socialrec.sandbox.limits import SlidingQuota
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.providers import chain_bytes
from socialrec.sandbox.providers.chain_bytes import METAPLEX, MINT_AUTHORITY, PUMP, TOKEN, TOKEN_2022
from socialrec.sandbox.providers.coins import Coin, Transaction, find_coin, find_transaction, history, transactions_of
from socialrec.sandbox.providers.launches import find_token
from socialrec.sandbox.wire import BadRequest, Reply, Request, json_reply

_IN_TEN_SECONDS = {"getMultipleAccounts": 40, "getSignaturesForAddress": 10, "getTransaction": 10}


class Solana(Provider):
    name = "solana"
    hosts = ("api.mainnet-beta.solana.com",)

    def read(self, request: Request) -> Errand:
        if request.headers.get("upgrade", "").lower() == "websocket":
            return Errand(lambda: Reply(101), is_call=False)
        call = request.json()
        match call.get("method"), call.get("params"):
            case "getMultipleAccounts", [list(addresses), {"encoding": "base64"}] if len(addresses) <= 100:
                derived = self._derived_among(addresses)
                mints = [each for each in addresses if each not in derived]
                return Errand(partial(self._accounts, addresses, mints), "token", mints, ("owner",))
            case "getSignaturesForAddress", [str(address), dict(options)]:
                return Errand(partial(self._signatures, request, address, options), identity=("signature",))
            case "getTransaction", [str(signature), {"encoding": "jsonParsed"} as options]:
                version = options.get("maxSupportedTransactionVersion", -1)
                return Errand(partial(self._transaction, signature, version), "transaction", [signature])
        return Errand(partial(_failure, -32602, "Invalid params"))

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        return _failure(status, detail or phrase(status), status)

    def throttle(self, request: Request) -> Reply | None:
        method = str(request.json().get("method")) if request.body else ""
        quota = self.quota(method, _IN_TEN_SECONDS.get(method, 40), 10, SlidingQuota)
        return None if quota.admits(request.at) else self.error(request, 429).with_headers({"Retry-After": 1})

    def _derived_among(self, addresses: list[Any]) -> set[str]:
        """An account is known as a mint's only if the mint comes before it in the same request."""
        derived: set[str] = set()
        try:
            for address in addresses:
                if address not in derived:
                    derived |= {chain_bytes.metaplex_address(address), chain_bytes.curve_address(address)}
        except TypeError, ValueError, OverflowError:
            raise BadRequest("an address is malformed") from None
        return derived

    def _accounts(self, addresses: list[str], mints: list[str]) -> Reply:
        accounts: dict[str, tuple[str, bytes]] = {}
        for coin in filter(None, (find_coin(self.world, mint) for mint in mints)):
            accounts |= _accounts_of(coin)
        values = [
            found and {"owner": found[0], "data": [base64.b64encode(found[1]).decode(), "base64"], "lamports": 1}
            for found in map(accounts.get, addresses)
        ]
        return _result({"context": {"slot": 1}, "value": values})

    def _signatures(self, request: Request, address: str, options: dict[str, Any]) -> Reply:
        before, until = (options.get(end) and find_transaction(self.world, options[end]) for end in ("before", "until"))
        if (options.get("before") and not before) or (options.get("until") and not until):
            return _failure(-32020, "Transaction not found")
        if address == MINT_AUTHORITY:
            last_ms = before.listing.created_ms if before else int(request.at * 1000)
            listed = history(self.world, 0, last_ms, newest_first=True)
        else:
            listing = find_token(self.world, self.name, address)
            listed = iter(transactions_of(self.world, listing)[:1] if listing else ())
        if before:
            listed = islice(dropwhile(lambda each: each.signature != before.signature, listed), 1, None)
        page = islice(
            takewhile(lambda each: not until or each.signature != until.signature, listed), options.get("limit", 1000)
        )
        return _result(
            [
                {"signature": each.signature, "slot": each.slot, "err": each.error, "blockTime": _seconds(each)}
                for each in page
            ]
        )

    def _transaction(self, signature: str, version: int) -> Reply:
        if (found := find_transaction(self.world, signature)) is None:
            return _result(None)
        if version < 1:
            return _failure(-32015, "Transaction version (1) is not supported by the requesting client")
        event = found.event(self.world)
        logs = found.logs(event)
        inner = {
            "programId": logs[0].split()[1],
            "data": chain_bytes.to_text(bytes.fromhex("e445a52e51cb9a1d") + event),
        }
        meta = {"err": found.error, "logMessages": logs, "innerInstructions": [{"index": 0, "instructions": [inner]}]}
        return _result(
            {"slot": found.slot, "blockTime": _seconds(found), "meta": meta, "transaction": {"signatures": [signature]}}
        )


def _seconds(transaction: Transaction) -> int:
    return transaction.listing.created_ms // 1000


def _accounts_of(coin: Coin) -> dict[str, tuple[str, bytes]]:
    mint = coin.listing.address
    texts = mint, coin.name, coin.listing.symbol, coin.uri
    accounts = {chain_bytes.curve_address(mint): (PUMP, chain_bytes.curve_account(coin.fee_recipient, coin.graduated))}
    if coin.is_token_2022:
        return accounts | {mint: (TOKEN_2022, chain_bytes.mint_2022(*texts))}
    metadata = METAPLEX, chain_bytes.metaplex_account(*texts)
    return accounts | {mint: (TOKEN, chain_bytes.plain_mint()), chain_bytes.metaplex_address(mint): metadata}


def _result(result: object) -> Reply:
    return json_reply({"jsonrpc": "2.0", "result": result, "id": 1})


def _failure(code: int, message: str, status: int = 200) -> Reply:
    return json_reply({"jsonrpc": "2.0", "error": {"code": code, "message": message}, "id": 1}, status)
