"""The cookies of one chain of redirects. Some sites redirect to themselves until their cookie comes back."""

import re
import warnings
from email.message import Message
from http.client import HTTPResponse
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import cast
from urllib.request import Request

import httpx

from socialrec.net.origins import Origin

MAX_COOKIE_BYTES = 4096
MAX_COOKIES_A_REPLY = 50
MAX_BYTES_A_REPLY = 16 * 1024
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")


class Cookies:
    def __init__(self) -> None:
        # By default the jar sends a host's own cookie to its subdomains, and takes one for all of co.uk.
        policy = DefaultCookiePolicy(strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
        self._jar = CookieJar(policy)

    def keep(self, origin: Origin, target: bytes, headers: httpx.Headers) -> None:
        request, room = _request(origin, target), MAX_BYTES_A_REPLY
        lines = [value for name, value in headers.raw if name.lower() == b"set-cookie"]
        for line in lines[:MAX_COOKIES_A_REPLY]:
            if len(line) <= min(room, MAX_COOKIE_BYTES) and not _CONTROL.search(line):
                room -= len(line)
                with warnings.catch_warnings(action="ignore"):  # The jar prints a traceback for an absurd date.
                    self._jar.extract_cookies(cast(HTTPResponse, _Reply(line)), request)

    def header(self, origin: Origin, target: bytes) -> bytes:
        """The value of the Cookie header, which may be empty."""
        request = _request(origin, target)
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie", "").encode("latin-1")


class _Reply:
    """As much of urllib's reply as the jar reads. Latin-1 gives the site its own bytes back."""

    def __init__(self, line: bytes) -> None:
        self._headers = Message()
        self._headers["Set-Cookie"] = line.decode("latin-1")

    def info(self) -> Message:
        return self._headers


def _request(origin: Origin, target: bytes) -> Request:
    return Request(f"{origin.url.scheme}://{origin.host_header.decode()}{target.decode()}")
