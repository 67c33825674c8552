"""Rewrites headers that browsers read and httptools refuses."""

import re

_END_OF_HEADERS = re.compile(rb"\r?\n\r?\n")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_INTERIM = re.compile(rb"HTTP/\S+ 1(?!01)\d\d")
_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")


def mended(start: bytes) -> bytes | None:
    """The start of a reply, mended, or None until the headers of the final reply are all in."""
    position = 0
    while end := _END_OF_HEADERS.search(start, position):
        head = start[position : end.start()].lstrip()
        position = end.end()
        if head and not _INTERIM.match(head):
            return _mended_head(head) + start[position:]
    return None


def is_idle_coding(name: bytes, value: bytes) -> bool:
    """Browsers ignore a Transfer-Encoding other than chunked, such as `identity`."""
    return name.lower() == b"transfer-encoding" and not value.rstrip().lower().endswith(b"chunked")


def _mended_head(head: bytes) -> bytes:
    status, *lines = _FOLD.sub(b" ", head).splitlines()
    kept, lengths = [status], set[bytes]()
    for line in lines:
        name, colon, value = line.partition(b":")
        name = name.rstrip()
        if name.lower() == b"content-length":
            lengths.update(length.strip() for length in value.split(b","))
        elif colon and _NAME.fullmatch(name) and not is_idle_coding(name, value):
            kept.append(b"%s:%s" % (name, value))
    if lengths:
        # RFC 9110 lets us read a length that is repeated. Lengths that differ still fail to parse.
        kept.append(b"content-length: " + b",".join(lengths))
    return b"\r\n".join([*kept, b"", b""])
