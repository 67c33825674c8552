"""Splits a URL into where to connect and what to ask for, and refuses what its text alone condemns."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import ada_url
import attrs
import httpx

from socialrec.errors import SettingsError
from socialrec.net.addresses import is_public
from socialrec.net.errors import Refused

MAX_URL_LENGTH = 16_384
HOST_NAME = re.compile(r"(?=.{,254}$)(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?")
_GATEWAY = re.compile(r"http://([^/@]+)/")


@attrs.frozen
class Origin:
    url: httpx.URL
    """The scheme, host and port alone."""
    host_header: bytes


def split(url: str, *, guarded: bool = True) -> tuple[Origin, bytes]:
    """The origin and the request target. A user name, password or fragment is never sent."""
    if len(url) > MAX_URL_LENGTH:
        raise Refused("url_too_long")
    try:
        # Parsing as browsers do also turns each odd spelling of an address, like 0x7f.1, into the plain one.
        scheme, _, rest = ada_url.normalize_url(url).partition("://")
    except ValueError:
        raise Refused("bad_url") from None
    if scheme not in ("https", "http"):
        raise Refused("bad_scheme")
    authority, _, target = rest.partition("/")
    return _origin(scheme, authority.rpartition("@")[2], guarded), f"/{target.partition('#')[0]}".encode()


@lru_cache(maxsize=1024)
def _origin(scheme: str, authority: str, guarded: bool) -> Origin:
    url = httpx.URL(f"{scheme}://{authority}")
    host = url.raw_host.decode()
    if address := literal_address(host):
        if guarded and not is_public(address):
            raise Refused("private_address")
    elif not HOST_NAME.fullmatch(host):
        raise Refused("bad_url")
    elif guarded and host.removesuffix(".").rpartition(".")[2] == "localhost":
        raise Refused("private_address")
    return Origin(url, authority.encode())


def literal_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def parse_gateway(setting: str) -> httpx.URL:
    """The URL of the gateway, with an address for its host."""
    if ada_url.check_url(setting) and (match := _GATEWAY.fullmatch(ada_url.normalize_url(setting))):
        url = httpx.URL(match[0])
        if url.raw_host == b"localhost":
            return url.copy_with(host="127.0.0.1")
        if (address := literal_address(url.raw_host.decode())) and address.is_loopback:
            return url
    raise SettingsError(
        "the gateway must be written like http://127.0.0.1:8080, with no path; "
        "it gets keys in plain HTTP, so it must be on this machine's loopback address"
    )


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host == "localhost" or bool((address := literal_address(host)) and address.is_loopback)


def is_web_url(url: str) -> bool:
    try:
        return bool(split(url, guarded=False))
    except Refused:
        return False
