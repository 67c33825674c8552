"""Reads Content-Type as the Fetch standard does, which matters when a server sends several."""

import re

_VALUE = re.compile(r'(?:[^",]|"(?:[^"\\]|\\.)*"?)+')
_TYPE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)(?:[\s;]|$)", re.ASCII)
_PARAMETER = re.compile(r';\s*([^;=]*)(?:=(?:"((?:[^"\\]|\\.)*)|([^;]*)))?')


def parse_content_type(header: str) -> tuple[str | None, str | None]:
    """The media type and the charset's label. The last valid type wins, and inherits a charset only from its like."""
    media_type: str | None = None
    label: str | None = None
    for value in _VALUE.findall(header):
        if (match := _TYPE.match(value)) and match[1] != "*/*":
            inherited = label if match[1].lower() == media_type else None
            media_type, label = match[1].lower(), _label(value) or inherited
    return media_type, label


def _label(value: str) -> str | None:
    for name, quoted, bare in _PARAMETER.findall(value):
        if name.lower() == "charset" and (label := quoted or bare.strip("' \t")):
            return str(label)
    return None
