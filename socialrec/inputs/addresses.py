"""Solana addresses: base58, 32 to 44 characters, in their own letter case."""

import re

from socialrec.errors import InputError
from socialrec.inputs.limits import shown

_BASE58 = "1-9A-HJ-NP-Za-km-z"
ADDRESS = re.compile(f"[{_BASE58}]{{32,44}}")
_FOREIGN = re.compile(f"[^{_BASE58}]")
# Copying from a web page or a chat brings the invisible ones along.
_PADDING = " \t\r\n\0\xa0\u200b\u200e\u200f\u2060\ufeff"


def to_address(value: object) -> str:
    if value is None:
        raise InputError("the address is empty")
    if not isinstance(value, str):
        raise InputError(f"the address must be text, not {shown(value)}")
    address = value.strip(_PADDING)
    if ADDRESS.fullmatch(address):
        return address
    if not address:
        raise InputError("the address is empty")
    raise InputError(f"{shown(address)} is not a Solana address: {_fault(address)}")


def _fault(address: str) -> str:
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
