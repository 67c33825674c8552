"""Which site a page belongs to."""

import functools
import re

from socialrec.model import Target
from socialrec.platforms.links import classify_raw
from socialrec.urls import resolve
from socialrec.urls.domains import is_on_shared_host, registrable_domain

_HOST = re.compile(r"\[[^\]]*\]|[^/?#:]+")
_SHORT_LABEL = 3
_SECTION_NAMES = """
    about airdrop alpha beta blog bridge chart chat claim coin community dapp dashboard demo docs forum game games help
    home info launch link links live main media meme memes merch mint mobile news official play portal presale shop
    site solana stake staking store swap terminal test token trade whitepaper wiki
"""
_SECTIONS = frozenset(_SECTION_NAMES.split())


def page_at(base: str, reference: str) -> Target | None:
    """The page that a stranger's link names. None for junk, a short link and a platform's URL."""
    link = classify_raw(resolve(base, reference) or "")
    return link.target if link and link.target and link.target.kind == "page" else None


def host_of(page: Target) -> str:
    """Without `www.`. It is read from the key, which spares parsing the URL again."""
    return next(_HOST.finditer(page.key))[0]


@functools.lru_cache(maxsize=4096)
def own_domain(host: str) -> str | None:
    """The domain that the site's owner registered. A shared host's tenant and an IP address have none.

    No list holds every shared host, so a subdomain with a name of its own is taken for a tenant too.
    """
    domain = None if is_on_shared_host(host) else registrable_domain(host)
    labels = host.removesuffix(domain or "").split(".")
    return domain if all(len(label) <= _SHORT_LABEL or label in _SECTIONS for label in labels) else None


def site_of(page: Target) -> str:
    host = host_of(page)
    return own_domain(host) or host


def is_on_site(page: Target, site: str) -> bool:
    host = host_of(page)
    return site_of(page) == site or (host.endswith(f".{site}") and not is_on_shared_host(host))
