"""The one way out to the web. It is safe by default, because token launchers choose the URLs."""

from socialrec.net.body import LARGE_BYTES
from socialrec.net.client import Http, open_http
from socialrec.net.descriptors import MAX_CONNECTIONS, overdue_allowed, raise_file_limit
from socialrec.net.errors import (
    BadCertificate,
    BadJson,
    BrokenReply,
    ForbiddenAnswer,
    LocalFailure,
    NetError,
    NoSuchHost,
    ProxyFailed,
    Refused,
    TimedOut,
    TooLarge,
    TooManyRedirects,
    Unreachable,
)
from socialrec.net.origins import is_web_url
from socialrec.net.response import Response

__all__ = [
    "LARGE_BYTES",
    "MAX_CONNECTIONS",
    "BadCertificate",
    "BadJson",
    "BrokenReply",
    "ForbiddenAnswer",
    "Http",
    "LocalFailure",
    "NetError",
    "NoSuchHost",
    "ProxyFailed",
    "Refused",
    "Response",
    "TimedOut",
    "TooLarge",
    "TooManyRedirects",
    "Unreachable",
    "is_web_url",
    "open_http",
    "overdue_allowed",
    "raise_file_limit",
]
