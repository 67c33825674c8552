"""Decodes accounts and events. Anybody can put bytes on the chain, so what does not fit its layout gives None."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from socialrec import base58

_METAPLEX_KEY = b"\x04"
_MINT_TYPE_AT = 165
_TOKEN_METADATA = 19
_CURVE = bytes.fromhex("17b7f83760d8ac60")
_CREATE_EVENT = bytes.fromhex("1b72a94ddeeb6376")
_POOL_STATUS_AT, _POOL_CREATOR_AT, _MIGRATED = 17, 333, 2


class Metadata(NamedTuple):
    update_authority: str
    mint: str
    name: str
    symbol: str
    uri: str


class Curve(NamedTuple):
    complete: bool
    creator: bytes | None
    """Who gets its fees, which may have changed since the launch."""


class Creation(NamedTuple):
    name: str
    symbol: str
    uri: str
    mint: str
    bonding_curve: str
    user: str
    """The wallet that signed and paid. The event's `creator` may name anyone."""
    timestamp: int | None


class _Reader:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self._data, self._at = data, at

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def take(self, length: int) -> bytes:
        if length > self.left:
            raise EOFError
        self._at += length
        return self._data[self._at - length : self._at]

    def number(self, length: int) -> int:
        return int.from_bytes(self.take(length), "little")

    def key(self) -> str:
        return base58.encode(self.take(32))

    def text(self) -> str:
        return self.take(self.number(4)).rstrip(b"\0").decode(errors="replace")


def _or_none[T](decode: Callable[[bytes], T | None]) -> Callable[[bytes], T | None]:
    @functools.wraps(decode)
    def checked(data: bytes) -> T | None:
        try:
            return decode(data)
        except EOFError:
            return None

    return checked


def _metadata(reader: _Reader) -> Metadata:
    return Metadata(reader.key(), reader.key(), reader.text(), reader.text(), reader.text())


@_or_none
def metaplex_metadata(data: bytes) -> Metadata | None:
    return _metadata(_Reader(data, 1)) if data.startswith(_METAPLEX_KEY) else None


@_or_none
def mint_metadata(data: bytes) -> Metadata | None:
    """Of a Token-2022 mint, which has it among its extensions."""
    reader = _Reader(data, _MINT_TYPE_AT)
    if reader.number(1) != 1:
        return None
    while kind := reader.number(2):
        value = reader.take(reader.number(2))
        if kind == _TOKEN_METADATA:
            return _metadata(_Reader(value))
    return None


@_or_none
def pump_curve(data: bytes) -> Curve | None:
    if not data.startswith(_CURVE):
        return None
    reader = _Reader(data, 48)
    return Curve(bool(reader.number(1)), _wallet(reader.take(32)) if reader.left >= 32 else None)


@_or_none
def launchlab_pool(data: bytes) -> Curve | None:
    creator = _Reader(data, _POOL_CREATOR_AT).take(32)
    return Curve(data[_POOL_STATUS_AT] == _MIGRATED, _wallet(creator))


def _wallet(key: bytes) -> bytes | None:
    return key if any(key) else None


@_or_none
def create_event(data: bytes) -> Creation | None:
    """Its tail has grown over the years, and only what is there is read."""
    if not data.startswith(_CREATE_EVENT):
        return None
    reader = _Reader(data, len(_CREATE_EVENT))
    head = reader.text(), reader.text(), reader.text(), reader.key(), reader.key(), reader.key()
    return Creation(*head, int.from_bytes(reader.take(40)[32:], "little", signed=True) if reader.left >= 40 else None)
