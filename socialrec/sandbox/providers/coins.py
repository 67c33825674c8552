"""Tokens as the chain has them, and the transactions that name pump.fun's mint authority."""

import base64
import hashlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from socialrec.sandbox.facts import Token
from socialrec.sandbox.providers import chain_bytes
from socialrec.sandbox.providers.chain_bytes import PUMP, TOKEN_2022, to_bytes, to_text, wallet
from socialrec.sandbox.providers.launches import Listing, find_token, launches
from socialrec.sandbox.wire import to_json
from socialrec.sandbox.world import World, given

METADATA_HOST = "metadata.launch-service.example"

Kind = Literal["whole", "truncated", "failed", "forged"]
_KINDS: tuple[Kind, ...] = ("whole", "truncated", "failed", "forged")
_FORGER = "Forger1111111111111111111111111111111111111"
_SLOT_MS = 400


class Coin(NamedTuple):
    listing: Listing
    name: str
    creator: str
    uri: str
    metadata: bytes
    graduated: bool
    is_token_2022: bool
    fee_recipient: str


def coin_of(world: World, listing: Listing) -> Coin:
    address, plain = listing.address, world.options["plain"]
    fact = world.scripted(Token).get(f"solana:{address}") or world.scripted(Token).get(address)
    dice, fact, is_invented = world.dice("coin", address), fact or Token(address), not (fact or plain)
    # Of the tokens that share their links, some share their wallet too. Others come from busy wallets.
    owner = address
    if is_invented and (roll := dice.below(100)) < 45:
        owner = str(sorted(listing.links.items())[:1] or address) if roll < 25 else f"busy {dice.count(3)}"
    creator, name = fact.creator or wallet(owner), given(fact.name, listing.symbol.title())
    description = given(fact.description, world.dice("description", listing.symbol).sentence() if is_invented else "")
    document = {"name": name, "symbol": listing.symbol, "description": description, "image": listing.image}
    metadata = to_json(given(fact.metadata, document | listing.links)).encode()
    uri = fact.uri
    if uri is None and is_invented and dice.percent(50):
        uri = f"https://{METADATA_HOST}/{address}.json"
    elif uri is None:
        world.contents[id := chain_bytes.content_id(metadata, older=dice.percent(50))] = metadata
        uri = f"https://ipfs.io/ipfs/{id}"
    graduated = given(fact.graduated, is_invented and dice.percent(2))
    return Coin(listing, name, creator, uri, metadata, graduated, dice.percent(50), fact.fee_recipient or creator)


def find_coin(world: World, address: str) -> Coin | None:
    listing = find_token(world, "solana", address)
    return coin_of(world, listing) if listing else None


class Transaction(NamedTuple):
    """One that failed or was forged names a mint that does not exist. `listing` is then the launch beside it."""

    kind: Kind
    listing: Listing

    @property
    def signature(self) -> str:
        """It holds the mint and the kind, so that a transaction is found by it with no state."""
        head = bytes([1 + _KINDS.index(self.kind)]) + to_bytes(self.listing.address)
        return to_text(head + hashlib.sha256(head).digest()[1:])

    @property
    def slot(self) -> int:
        return self.listing.created_ms // _SLOT_MS

    @property
    def error(self) -> object:
        return {"InstructionError": [2, {"Custom": 6002}]} if self.kind == "failed" else None

    def event(self, world: World) -> bytes:
        coin, mint = coin_of(world, self.listing), self.listing.address
        if self.kind in ("failed", "forged"):
            mint = to_text(hashlib.sha256(self.signature.encode()).digest())
        texts, seconds = (coin.name, coin.listing.symbol, coin.uri), self.listing.created_ms // 1000
        return chain_bytes.create_event(mint, *texts, coin.creator, coin.fee_recipient, seconds)

    def logs(self, event: bytes) -> list[str]:
        program = _FORGER if self.kind == "forged" else PUMP
        start = [
            f"Program {program} invoke [1]",
            "Program log: Instruction: CreateV2",
            f"Program {TOKEN_2022} invoke [2]",
            f"Program log: Program {PUMP} invoke [2]",
            f"Program {TOKEN_2022} success",
        ]
        if self.kind == "truncated":
            return [*start, "Log truncated"]
        end = "failed: custom program error: 0x1772" if self.error else "success"
        return [*start, f"Program data: {base64.b64encode(event).decode()}", f"Program {program} {end}"]


def transactions_of(world: World, listing: Listing) -> list[Transaction]:
    """The launch, and then any that only look like one."""
    if fact := world.scripted(Token).get(listing.address):
        return [Transaction(kind, listing) for kind in fact.transactions]
    roll = 99 if world.options["plain"] else world.dice("transactions", listing.address).below(100)
    others: list[Kind] = ["failed"] if 1 <= roll < 6 else ["forged"] if 6 <= roll < 8 else []
    return [Transaction(kind, listing) for kind in ("truncated" if roll < 1 else "whole", *others)]


def history(world: World, first_ms: int, last_ms: int, *, newest_first: bool) -> Iterator[Transaction]:
    for listing in launches(world, "solana", first_ms, last_ms, newest_first):
        yield from transactions_of(world, listing)[:: -1 if newest_first else 1]


def find_transaction(world: World, signature: str) -> Transaction | None:
    try:
        data = to_bytes(signature, 64)
        listing = find_token(world, "solana", to_text(data[1:33]))
        found = Transaction(_KINDS[data[0] - 1], listing) if listing else None
    except ValueError, OverflowError, IndexError:
        return None
    return found if found and found.signature == signature else None
