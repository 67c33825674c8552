"""Solana's and IPFS's encodings. The clients have their own decoders, so that a mistake in either shows."""

import base64
import hashlib
import struct
from functools import lru_cache

from socialrec.sandbox.invent import BASE58, base58

METAPLEX = "metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s"
TOKEN = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"
TOKEN_2022 = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"
PUMP = "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P"
MINT_AUTHORITY = "TSLvdd1pWpHVjahSpsvCXUbgwsL3JAcvokwaKt1eokM"

_PRIME = 2**255 - 19
_D = 37095705934669439343138083508754565189542113879843219016388785533085940283555
_RESERVES = (1_073_000_000_000_000, 30_000_000_000, 793_100_000_000_000)
_SUPPLY = 10**15


def to_text(data: bytes) -> str:
    return "1" * (len(data) - len(data.lstrip(b"\0"))) + base58(int.from_bytes(data))


def to_bytes(text: str, length: int = 32) -> bytes:
    """Raises ValueError or OverflowError."""
    number = 0
    for digit in text:
        number = number * 58 + BASE58.index(digit)
    return number.to_bytes(length)


def is_point(key: bytes) -> bool:
    y = int.from_bytes(key, "little") % 2**255
    return pow((y * y - 1) * (_D * y * y + 1), (_PRIME - 1) // 2, _PRIME) != _PRIME - 1


@lru_cache(maxsize=100_000)
def derived(program: str, *seeds: bytes) -> str:
    for bump in range(255, 0, -1):
        key = hashlib.sha256(b"".join((*seeds, bytes([bump]), to_bytes(program), b"ProgramDerivedAddress"))).digest()
        if not is_point(key):
            break
    return to_text(key)


def metaplex_address(mint: str) -> str:
    return derived(METAPLEX, b"metadata", to_bytes(METAPLEX), to_bytes(mint))


def curve_address(mint: str) -> str:
    return derived(PUMP, b"bonding-curve", to_bytes(mint))


@lru_cache(maxsize=4096)
def wallet(name: str) -> str:
    key = hashlib.sha256(name.encode(errors="replace")).digest()
    while not is_point(key):
        key = hashlib.sha256(key).digest()
    return to_text(key)


def _string(text: str, padded_to: int = 0) -> bytes:
    data = text.encode(errors="replace").ljust(padded_to, b"\0")
    return struct.pack("<I", len(data)) + data


def plain_mint() -> bytes:
    return struct.pack("<36xQB?36x", _SUPPLY, 6, True)


def mint_2022(mint: str, name: str, symbol: str, uri: str) -> bytes:
    own = bytes(32) + to_bytes(mint)
    metadata = own + _string(name) + _string(symbol) + _string(uri) + bytes(4)
    extensions = struct.pack("<HH", 18, 64) + own + struct.pack("<HH", 19, len(metadata)) + metadata
    return plain_mint().ljust(165, b"\0") + b"\x01" + extensions


def metaplex_account(mint: str, name: str, symbol: str, uri: str) -> bytes:
    texts = _string(name, 32) + _string(symbol, 10) + _string(uri, 200)
    return (b"\x04" + to_bytes(MINT_AUTHORITY) + to_bytes(mint) + texts).ljust(607, b"\0")


def curve_account(creator: str, complete: bool) -> bytes:
    reserves = (0, 0, 0) if complete else _RESERVES
    head = bytes.fromhex("17b7f83760d8ac60") + struct.pack("<5Q?", *reserves, 0, _SUPPLY, complete)
    return (head + to_bytes(creator)).ljust(151, b"\0")


def create_event(mint: str, name: str, symbol: str, uri: str, user: str, creator: str, seconds: int) -> bytes:
    texts = _string(name) + _string(symbol) + _string(uri)
    keys = b"".join(map(to_bytes, (mint, curve_address(mint), user, creator)))
    tail = struct.pack("<q4Q", seconds, *_RESERVES, _SUPPLY) + to_bytes(TOKEN_2022) + bytes(51)
    return bytes.fromhex("1b72a94ddeeb6376") + texts + keys + tail


def content_id(body: bytes, *, older: bool) -> str:
    """The body is one block of 256 kB at most."""
    if not older:
        return "b" + base64.b32encode(b"\x01\x55\x12\x20" + hashlib.sha256(body).digest()).decode().lower().rstrip("=")

    def length(data: bytes) -> bytes:
        *low, high = [len(data) >> shift & 127 for shift in range(0, len(data).bit_length() or 1, 7)]
        return bytes([*(each + 128 for each in low), high])

    file = b"\x08\x02\x12" + length(body) + body + b"\x18" + length(body)
    return to_text(b"\x12\x20" + hashlib.sha256(b"\x0a" + length(file) + file).digest())
