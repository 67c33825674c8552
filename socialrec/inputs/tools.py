"""Links to trading tools, which exports add to every row and launchers name in passing."""

import re

from socialrec.platforms.links import classify_raw
from socialrec.platforms.web.hosts import kind_of
from socialrec.urls.url import parse

# DexScreener writes the address in lower case, which is no longer base58.
_ANY_ADDRESS = re.compile(r"(?<![A-Za-z0-9])[A-Za-z1-9]{32,44}(?![A-Za-z0-9])")


def is_tool(host: str) -> bool:
    return kind_of(host, {}) == "tool"


def is_own_page(value: object, address: str) -> bool:
    """Whether a cell is the page of the token or its pool on a known tool, or of the token on any other site."""
    if not isinstance(value, str) or not _ANY_ADDRESS.search(value) or value.lstrip()[:1] in "[{":
        return False
    link = classify_raw(value)
    url = parse(link.url) if link and link.kind == "website" else None
    return url is not None and (is_tool(url.host) or address.lower() in url.path.lower())
