"""What can be said of an entry or a target."""

import re
from enum import StrEnum


class Status(StrEnum):
    PENDING = "pending"
    OK = "ok"
    NOT_FOUND = "not_found"
    SUSPENDED = "suspended"
    BLOCKED = "blocked"
    ERROR = "error"
    INVALID = "invalid"
    EXHAUSTED = "exhausted"
    UNSUPPORTED = "unsupported"
    SKIPPED_PAID = "skipped_paid"


class Hold(StrEnum):
    """Why an entry is left `pending`. It is our trouble, never the link's, and costs no attempt."""

    BUDGET = "budget"
    QUOTA = "quota"
    CREDENTIALS = "credentials"
    OUTAGE = "outage"


UNSETTLED = frozenset({Status.PENDING, Status.ERROR})
FAILED = frozenset({Status.ERROR, Status.INVALID})
CONCLUSIVE = frozenset({Status.OK, Status.NOT_FOUND, Status.SUSPENDED, Status.BLOCKED})
NOT_TRIED = frozenset({Status.UNSUPPORTED, Status.SKIPPED_PAID})


DEAD_SITE = re.compile(
    r"http_(?:404|410|5\d\d)|no_such_host|timeout|connect\w+|tls_failed|bad_certificate|not_found|hosting"
)
"""The reasons for a site's failure that say that it is down, and not that it dislikes us."""
