"""Reads the proxy variables, and says which proxy a connection takes."""

import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import unquote_to_bytes, urlsplit

import ada_url
import attrs

from socialrec.errors import SettingsError
from socialrec.net.origins import HOST_NAME, literal_address

_PORTS = {"http": 80, "https": 443, "socks5": 1080}
_MAX_SOCKS_CREDENTIAL = 255
_WITH_PORT = re.compile(r"(\[.*\]|[^:]*):([0-9]{1,5})")


@attrs.frozen(repr=False)
class Proxy:
    scheme: str
    host: str
    port: int
    credentials: tuple[bytes, bytes] | None


@attrs.frozen
class _Bypass:
    """One entry of NO_PROXY."""

    hosts: str | IPv4Network | IPv6Network
    port: int | None

    def covers(self, host: str, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if isinstance(self.hosts, str):
            return self.hosts == "*" or f".{host.removesuffix('.')}".endswith(f".{self.hosts}")
        address = literal_address(host)
        return address is not None and address in self.hosts


class Proxies:
    """Raises `SettingsError` for a variable that cannot be used, since ignoring it would show the user's address."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._bypasses = [_bypass(entry) for entry in _read(environ, "no_proxy")[1].replace(",", " ").split()]
        self._by_scheme: dict[str, Proxy] = {}
        if _Bypass("*", None) in self._bypasses:
            return
        for scheme in ("http", "https"):
            for name in (f"{scheme}_proxy", "all_proxy"):
                variable, value = _read(environ, name)
                if value:
                    self._by_scheme[scheme] = _proxy(variable, value)
                    break

    def choose(self, scheme: str, host: str, port: int) -> Proxy | None:
        proxy = self._by_scheme.get(scheme)
        return None if proxy is None or any(entry.covers(host, port) for entry in self._bypasses) else proxy


def _read(environ: Mapping[str, str], name: str) -> tuple[str, str]:
    """The variable that counts, and its value. As in curl, lower case comes first."""
    variable = name if environ.get(name, "").strip() else name.upper()
    return variable, environ.get(variable, "").strip()


def _proxy(variable: str, value: str) -> Proxy:
    """No error quotes the value, or has a cause that does: it can hold a password."""
    if value.lower().startswith("socks5h://"):
        raise SettingsError(
            f"{variable} asks the proxy to resolve names, but socialrec must resolve them itself "
            "to refuse private addresses; write socks5:// to allow that"
        )
    proxy = None
    with suppress(ValueError):
        proxy = _parse(value if "://" in value else f"http://{value}")
    if proxy is None:
        raise SettingsError(
            f"{variable} must be written like http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT, "
            "with a percent-encoded USER:PASSWORD@ before the host if the proxy needs one"
        )
    return proxy


def _parse(value: str) -> Proxy | None:
    url = urlsplit(value)
    host = url.hostname or ""
    if url.scheme not in _PORTS or url.port == 0 or url.path not in ("", "/") or url.query or url.fragment:
        return None
    if not (literal_address(host) or (host.isascii() and HOST_NAME.fullmatch(host))):
        return None
    credentials = unquote_to_bytes(url.username or ""), unquote_to_bytes(url.password or "")
    if url.scheme == "socks5" and max(map(len, credentials)) > _MAX_SOCKS_CREDENTIAL:
        return None
    return Proxy(url.scheme, host, url.port or _PORTS[url.scheme], credentials if any(credentials) else None)


def _bypass(entry: str) -> _Bypass:
    host, port = (match[1], int(match[2])) if (match := _WITH_PORT.fullmatch(entry)) else (entry, None)
    with suppress(ValueError):
        return _Bypass(ip_network(host.strip("[]"), strict=False), port)
    name = host.lower().removeprefix("*.").strip(".")
    with suppress(ValueError):
        name = name if name.isascii() else ada_url.idna_to_ascii(name).decode()
    return _Bypass(name, port)
