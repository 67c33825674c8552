"""Something that is no longer as it was observed before."""

from datetime import datetime
from enum import StrEnum, auto

import attrs

from socialrec.model.rows import Document

MAX_ADDRESSES = 100


class ChangeKind(StrEnum):
    LINK_ADDED = auto()
    LINK_LIVE = auto()
    POST_DELETED = auto()
    ACCOUNT_SUSPENDED = auto()
    ACCOUNT_GONE = auto()
    ACCOUNT_RENAMED = auto()
    HANDLE_CHANGED_OWNER = auto()
    PROFILE_CHANGED = auto()
    SITE_CHANGED = auto()
    SITE_GONE = auto()
    GRADUATED = auto()


Value = Document | str | bool | None


@attrs.frozen(kw_only=True)
class Change:
    id: int
    """Its place among all changes, in the order in which they were noticed."""
    kind: ChangeKind
    at: datetime
    """Of the first observation that showed it."""
    url: str | None
    before: Value
    after: Value
    token_count: int
    addresses: tuple[str, ...]
    """Of the tokens that it concerns: the latest launches, if they are more than 100."""


@attrs.frozen(kw_only=True)
class Noticed:
    """A change that another look may have reported already, or that may concern no token."""

    kind: ChangeKind
    subject: str
    """The id of what has changed."""
    since: datetime
    """When it was last seen as it was before."""
    at: datetime
    before: Value
    after: Value
    url: str | None = None
    traits: tuple[str, ...] = ()
    """It concerns the tokens that have any of these, or else the one with `address`."""
    address: str | None = None
