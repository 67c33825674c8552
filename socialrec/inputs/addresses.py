"""Solana addresses: 32 bytes in base58, in their own letter case."""

import re

from socialrec import base58
from socialrec.errors import InputError
from socialrec.inputs.limits import shown

_BASE58 = "1-9A-HJ-NP-Za-km-z"
ADDRESS = re.compile(f"[{_BASE58}]{{32,44}}")
"""How one looks. So do those of some other chains, which `is_address` tells apart."""
# 2**248 and 2**256 - 1. The digits are in ASCII order, so numbers of one length compare as text.
_LEAST = "4uQeVj5tqViQh7yWWGStvkEG1Zmhx6uasJtWCJziofM"
_MOST = "JEKNVnkbo3jma5nREBBJCDoXFVeKkD56V3xKrvRmWxFG"
_CHAIN = re.compile("^solana[_:]")
_FOREIGN = re.compile(f"[^{_BASE58}]")
# Copying from a web page or a chat brings the invisible ones along.
_PADDING = " \t\r\n\0\xa0\u200b\u200e\u200f\u2060\ufeff"


def is_address(text: str) -> bool:
    if not ADDRESS.fullmatch(text):
        return False
    if text[0] == "1":
        return len(base58.decode(text)) == 32
    return text <= _MOST if len(text) == len(_MOST) else len(text) == len(_LEAST) and text >= _LEAST


def to_address(value: object) -> str:
    if type(value) is str and is_address(value):
        return value
    if value is None:
        raise InputError("the address is empty")
    if not isinstance(value, str):
        raise InputError(f"the address must be text, not {shown(value)}")
    address = _CHAIN.sub("", value.strip(_PADDING))
    if is_address(address):
        return address
    if not address:
        raise InputError("the address is empty")
    raise InputError(f"{shown(address)} is not a Solana address: {_fault(address)}")


def _fault(address: str) -> str:
    if ADDRESS.fullmatch(address):
        length = len(base58.decode(address))
        return f"it holds {length} bytes, not 32; it is of another chain, cut short, or in changed case"
    if address.startswith("0x"):
        return "it looks like an address on another chain"
    if "://" in address:
        return "it is a URL; give the mint address alone"
    if "..." in address or "…" in address:
        return "it was shortened for display; give all of it"
    if ADDRESS.match(address) and re.search(r"[\s,;]", address):
        return "more follows it; give one address to a line, or add a header row that names the columns"
    if foreign := _FOREIGN.search(address):
        return f"base58 has no {shown(foreign[0])}"
    return f"it has {len(address)} characters, not 32 to 44"
