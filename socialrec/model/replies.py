"""What a provider, an upstream or a site sent, before anything is read into it."""

import os
from datetime import datetime

import attrs

from socialrec.model.observations import Target
from socialrec.model.rows import Document

_TIME_DIGITS, _OTHER_DIGITS = 11, 10


@attrs.frozen(repr=False)
class Exchange:
    """One HTTP request and its response, with no secret in either."""

    method: str
    url: str
    status: int
    headers: bytes
    """As on the wire, a line for each."""
    body: bytes
    """Inflated."""
    at: datetime
    truncated: bool = False
    followed: bool = False
    """It is a redirect that was followed to the next exchange."""


@attrs.frozen(kw_only=True)
class Reply:
    """All that one call was sent. Reading it again needs nothing else."""

    id: str
    provider: str
    kind: str
    """Of the route that reads it."""
    targets: tuple[Target, ...]
    exchanges: tuple[Exchange, ...]
    paid: bool = False
    note: Document | None = None
    """What the call had journalled before these exchanges, such as the id of an Apify run."""
    seen_by: datetime | None = None
    """When its facts were gathered, if that was well before they were fetched."""

    @property
    def at(self) -> datetime:
        return self.seen_by or self.exchanges[-1].at


def first_reply_id(at: datetime) -> str:
    """Ids sort by the time at which their call began, and this is the lowest of that millisecond."""
    return f"{max(0, round(at.timestamp() * 1000)):0{_TIME_DIGITS}x}" + "0" * _OTHER_DIGITS


def new_reply_id(at: datetime) -> str:
    return first_reply_id(at)[:_TIME_DIGITS] + os.urandom(_OTHER_DIGITS // 2).hex()
