"""Which site a page belongs to."""

import functools
import re

from socialrec.model import Target
from socialrec.platforms.links import classify_raw
from socialrec.urls import resolve
from socialrec.urls.domains import is_on_shared_host, registrable_domain

_HOST = re.compile(r"\[[^\]]*\]|[^/?#:]+")


def page_at(base: str, reference: str) -> Target | None:
    """The page that a stranger's link names. None for junk, a short link and a platform's URL."""
    link = classify_raw(resolve(base, reference) or "")
    return link.target if link and link.target and link.target.kind == "page" else None


def host_of(page: Target) -> str:
    """Without `www.`. It is read from the key, which spares parsing the URL again."""
    return next(_HOST.finditer(page.key))[0]


@functools.lru_cache(maxsize=4096)
def own_domain(host: str) -> str | None:
    """The domain that the site's owner registered. A shared host's tenant and an IP address have none."""
    return None if is_on_shared_host(host) else registrable_domain(host)


def site_of(page: Target) -> str:
    host = host_of(page)
    return own_domain(host) or host
