"""From what a stranger wrote to a canonical URL, and from that to its platform, kind and target."""

import functools
import re
from collections.abc import Callable, Iterable

import attrs

from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Link, Platform, Role
from socialrec.urls import MAX_URL_LENGTH, Url
from socialrec.urls.typed import MAX_FIELD_LENGTH, urls_in_prose, urls_in_value

_DEFAULT_PLATFORM = "web"
_MAX_ROUNDS = 10
_SCHEME_ADDED_BY_LAUNCH_SITE = r"\s*(?:https?://\s*)?"
_HANDLE = re.compile(_SCHEME_ADDED_BY_LAUNCH_SITE + r"@(\w+)/?\s*", re.ASCII | re.IGNORECASE)
_APP_LINK = re.compile(_SCHEME_ADDED_BY_LAUNCH_SITE + r"([a-z]+):(?://)?(\S+)\s*", re.ASCII | re.IGNORECASE)


class NotCanonical(ValueError):
    """A URL that never went through `to_canonical` was used as if it had. That is a bug in the caller."""


def to_canonical(raw: str) -> str | None:
    """The first URL in a value from outside, or None for junk. Its own results pass unchanged."""
    found = _clean(raw)
    return found[0].text if found else None


def to_canonical_all(raws: Iterable[str]) -> list[str]:
    """In order, without junk and without repeats."""
    return list(dict.fromkeys(filter(None, map(to_canonical, raws))))


def urls_in_field(field_name: str, raw: str) -> list[str]:
    """The canonical URLs in one of a token's link fields. None at all means junk."""
    if len(raw) > MAX_FIELD_LENGTH:
        return []
    if handle := _HANDLE.fullmatch(raw):
        profile = _index().handle_fields.get(field_name.lower())
        link = classify_raw(profile + handle[1]) if profile else None
        return [link.url] if link and link.target else []
    urls = _read(raw)
    return list(dict.fromkeys([found[0].text for url in urls if (found := _settle(url, raw))]))


def urls_in_text(text: str) -> list[str]:
    """The URLs written in a bio or a post, not yet canonical."""
    return urls_in_prose(text, _is_platform_host)


def parse_canonical(url: str) -> Url:
    """Takes a canonical URL apart. Raises `NotCanonical` for any other."""
    found = _clean(url)
    if found is None or found[0].text != url:
        # The URL is left out of the message, since one that was never cleaned may hold a password.
        raise NotCanonical("this URL is not canonical; pass it through to_canonical where it enters")
    return found[0]


def platform_of(url: str) -> str:
    """The platform's name for a stored URL."""
    return classify(url).platform


@functools.lru_cache(maxsize=4096)  # An entry is classified at each step of its pass.
def classify(url: str) -> Link:
    """What a stored URL names today. It outlives the rules that cleaned it, so today's are applied first."""
    return classify_raw(url) or Link(url, _DEFAULT_PLATFORM, "unsupported")


def role_of(link: Link) -> Role | None:
    return all_platforms()[link.platform].roles.get(link.kind)


def classify_raw(raw: str) -> Link | None:
    """`to_canonical` and `classify` in one step."""
    found = _clean(raw)
    return found[1].classify(found[0]) if found else None


def _clean(raw: str) -> tuple[Url, Platform] | None:
    urls = _read(raw)
    return _settle(urls[0], raw) if urls else None


def _settle(url: Url, source: str) -> tuple[Url, Platform] | None:
    """Cleans a URL until it reads as itself, which unwraps wrappers and makes every result a fixed point."""
    for _ in range(_MAX_ROUNDS):
        platform = _owner(url.host)
        text = platform.canonical(url)
        if text == source == url.text:
            return url, platform
        urls = _read(text)
        if not urls:
            break
        url, source = urls[0], text
    return None


def _read(raw: str) -> list[Url]:
    urls = urls_in_value(raw, _is_platform_host)
    if not urls and len(raw) <= MAX_URL_LENGTH and (app_link := _APP_LINK.fullmatch(raw)):
        to_web = _index().app_links.get(app_link[1].lower())
        if to_web and (text := to_web(app_link[2])):
            return urls_in_value(text, _is_platform_host)
    return urls


@attrs.frozen
class _Index:
    hosts: dict[str, Platform]
    suffixes: tuple[str, ...]
    default: Platform
    handle_fields: dict[str, str]
    app_links: dict[str, Callable[[str], str | None]]


@functools.cache
def _index() -> _Index:
    platforms = all_platforms()
    hosts = {host: platform for platform in platforms.values() for host in platform.hosts}
    return _Index(
        hosts,
        tuple(host for host in hosts if host.startswith(".")),
        platforms[_DEFAULT_PLATFORM],
        {name: url for platform in platforms.values() for name, url in platform.handle_fields.items()},
        {name: to_web for platform in platforms.values() for name, to_web in platform.app_links.items()},
    )


def _owner(host: str) -> Platform:
    index = _index()
    if platform := index.hosts.get(host):
        return platform
    if host.endswith(index.suffixes):
        return index.hosts[max(filter(host.endswith, index.suffixes), key=len)]
    return index.default


def _is_platform_host(host: str) -> bool:
    return _owner(host) is not _index().default
