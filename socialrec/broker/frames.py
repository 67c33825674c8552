"""Takes out of a delivery's frames all that its publisher chose and we never read.

RabbitMQ passes on properties that the client library cannot decode, such as a timestamp in microseconds or text
that is not UTF-8, and the library then drops the whole connection. What it never sees cannot break it.
"""

import struct
from collections.abc import Iterator

OWN_PREFIX = "x-socialrec-"

METHOD, HEADER = 1, 2
_DELIVER, _GET_OK, _RETURN = (struct.pack(">HH", 60, method) for method in (60, 71, 50))
_TEXT_FLAGS, _TABLE_FLAG = (0x8000, 0x4000), 0x2000
_FLAGS_AT = 12
_INTEGER_SIZES = {b"b": 1, b"B": 1, b"s": 2, b"u": 2, b"I": 4, b"i": 4, b"l": 8, b"L": 8}
_FIXED_SIZES = _INTEGER_SIZES | {b"V": 0, b"t": 1, b"f": 4, b"D": 5, b"d": 8, b"T": 8}


def is_return(method: bytes) -> bool:
    return method.startswith(_RETURN)


def without_route(method: bytes) -> bytes:
    """A delivery with an empty exchange and routing key. Any other method stays as it is."""
    if method.startswith(_DELIVER):
        route = _after_text(method, 4) + 9  # The consumer's tag, the delivery's, and `redelivered`.
    elif method.startswith(_GET_OK):
        route = 4 + 9
    else:
        return method
    return method[:route] + b"\0\0" + method[_after_text(method, _after_text(method, route)) :]


def with_own_headers_only(header: bytes) -> bytes:
    """A content header whose one property is a table of those of our headers that are integers."""
    table = b"".join(
        field
        for name, kind, field in _fields(_table_in(header))
        if name.startswith(OWN_PREFIX.encode()) and name.isascii() and kind in _INTEGER_SIZES
    )
    return header[:_FLAGS_AT] + struct.pack(">HI", _TABLE_FLAG, len(table)) + table


def _table_in(header: bytes) -> bytes:
    flags, at = _number(header, _FLAGS_AT, 2), _FLAGS_AT + 2
    for flag in _TEXT_FLAGS:
        if flags & flag:
            at = _after_text(header, at)
    return header[at + 4 : at + 4 + _number(header, at, 4)] if flags & _TABLE_FLAG else b""


def _fields(table: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    """The name, type and bytes of each whole field. Values are stepped over, never decoded."""
    start = 0
    while start < len(table):
        kind_at = _after_text(table, start)
        kind = table[kind_at : kind_at + 1]
        end = kind_at + 1 + _FIXED_SIZES.get(kind, 4 + _number(table, kind_at + 1, 4))
        if end <= len(table):
            yield table[start + 1 : kind_at], kind, table[start:end]
        start = end


def _after_text(data: bytes, at: int) -> int:
    return at + 1 + _number(data, at, 1)


def _number(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size])
