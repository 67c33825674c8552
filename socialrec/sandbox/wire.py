"""Requests and replies, as the providers see them."""

import json
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any
from urllib.parse import parse_qsl

import attrs

JSON = "application/json; charset=utf-8"
HTML = "text/html; charset=utf-8"
to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class BadRequest(Exception):
    """The provider answers with its own form of 400."""


@attrs.define
class Request:
    method: str
    host: str
    target: str
    """The path and the query."""
    path: str
    headers: dict[str, str]
    """Names are in lower case."""
    body: bytes
    at: float
    retry_after: float | None = None
    """Set by a fault, for the providers that say in their own way how long to wait."""
    _query: dict[str, str] | None = None

    @property
    def query(self) -> dict[str, str]:
        if self._query is None:
            self._query = dict(parse_qsl(self.target.partition("?")[2]))
        return self._query

    def required(self, name: str) -> str:
        if name not in self.query:
            raise BadRequest(f"{name} is required")
        return self.query[name]

    def listed(self, name: str) -> list[str]:
        return [part.strip() for part in self.required(name).split(",") if part]

    def number(self, name: str, default: float) -> float:
        try:
            value = float(self.query.get(name, default))
        except ValueError:
            value = -1
        if not 0 <= value < 1e18:
            raise BadRequest(f"{name} must be a number, 0 or more")
        return value

    def json(self) -> dict[str, Any]:
        try:
            value = json.loads(self.body)
        except ValueError:
            value = None
        if not isinstance(value, dict):
            raise BadRequest("the body must be a JSON object")
        return value


@attrs.define
class Reply:
    status: int
    body: bytes = b""
    content_type: str = HTML
    headers: Mapping[str, object] | None = None

    items: int = 0
    micros: int = 0
    """The price, in millionths of a dollar."""
    unanswered: Collection[str] | None = ()
    """The ids that this reply says nothing about. None stands for all."""
    starts_run: bool = False
    """The run is billed, and its targets counted, as it goes."""
    next_hop: str | None = None
    """Host and target of a request that would only continue this call."""
    later: Callable[[], Awaitable[Reply]] | None = None
    """Gives the reply to send, when that has to be waited for."""

    def with_headers(self, headers: Mapping[str, object]) -> Reply:
        self.headers = {**headers, **(self.headers or {})}
        return self


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(status, to_json(value).encode(), JSON)


def text_reply(text: str, status: int = 200, content_type: str = HTML) -> Reply:
    return Reply(status, text.encode(errors="surrogatepass"), content_type)


def redirect(location: str, status: int = 301, *, next_hop: str | None = None) -> Reply:
    return Reply(status, headers={"Location": location}, next_hop=next_hop)
