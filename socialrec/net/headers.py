"""The headers of a request."""

import re
from collections.abc import Mapping
from importlib.metadata import version

from socialrec.errors import SettingsError
from socialrec.net.errors import Refused

Headers = dict[bytes, bytes]
"""By name, in one letter case, so that a later value replaces an earlier one."""

_NAME = re.compile(r"[A-Za-z0-9_-]+")


def checked(headers: Mapping[str, str] | None) -> Headers:
    """Refuses any name or value that could end its line and start another."""
    encoded = {}
    for name, value in headers.items() if headers else ():
        if not (_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise Refused("bad_header")
        encoded[name.title().encode()] = value.strip().encode()
    return encoded


def agent_header(user_agent: str | None) -> bytes:
    if user_agent is None:
        # Not a browser's: short-link services answer that with a page in place of the redirect.
        return f"socialrec/{version('socialrec')}".encode()
    if not (user_agent.strip() and user_agent.isascii() and user_agent.isprintable()):
        raise SettingsError("user_agent must be one line of printable ASCII, such as 'socialrec (you@example.com)'")
    return user_agent.strip().encode()
