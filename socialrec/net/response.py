"""A reply that has been read."""

import json
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import ada_url
import attrs
import httpx
import webencodings

from socialrec.net.content_type import parse_content_type
from socialrec.net.errors import BadJson

MAX_RETRY_AFTER = 24 * 3600.0
_REPLY_EXCERPT = 2000
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


@attrs.frozen(repr=False)
class Response:
    status: int
    headers: httpx.Headers
    body: bytes
    url: str
    """The URL as it was given, or the last one that a redirect led to."""
    truncated: bool = False
    method: str = "GET"
    """Of the request that this answers. A redirect can turn a POST into a GET."""
    hops: tuple[Response, ...] = ()
    """The redirects that were followed on the way here, in order, without their bodies."""

    def __repr__(self) -> str:
        return f"<Response {self.status}, {len(self.body)} bytes>"  # The URL can be a secret.

    @property
    def location(self) -> str | None:
        """The absolute URL that this redirects to. It can have any scheme."""
        return redirect_location(self.status, self.headers, self.url)

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait, a day at most."""
        value = self.headers.get("retry-after", "")
        if _SECONDS.fullmatch(value):
            return min(float(value), MAX_RETRY_AFTER)
        try:
            when = parsedate_to_datetime(value)
        except ValueError, OverflowError:
            return None
        wait = when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)
        return min(max(wait.total_seconds(), 0), MAX_RETRY_AFTER)

    @property
    def content_type(self) -> str | None:
        """The media type in lower case, such as `text/html`, without parameters. None if no valid one is given."""
        return parse_content_type(self.headers.get("content-type", ""))[0]

    @property
    def charset(self) -> str | None:
        """The web's name for the encoding in Content-Type, or None if browsers know no such encoding."""
        label = parse_content_type(self.headers.get("content-type", ""))[1]
        encoding = webencodings.lookup(label) if label else None
        return encoding.name if encoding else None

    def text(self) -> str:
        """The body in its charset, else UTF-8. Bytes that do not fit become U+FFFD."""
        text: str = webencodings.decode(self.body, self.charset or "utf-8")[0]
        return text

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except ValueError, RecursionError:
            pass  # Raised below, so that the whole body does not ride along in the cause.
        raise BadJson("bad_json", reply=self.body[:_REPLY_EXCERPT].decode(errors="replace"))


def redirect_location(status: int, headers: httpx.Headers, url: str) -> str | None:
    if status not in _REDIRECTS or not (locations := headers.get_list("location")):
        return None
    try:
        return ada_url.join_url(url, locations[0])
    except ValueError:
        return None
