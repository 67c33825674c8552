"""Whose name a host is, by the Public Suffix List."""

import functools

lazy from publicsuffixlist import PublicSuffixList

# Services that give out subdomains and are missing from the list's private section.
_MORE_SHARED_HOSTS = """
    000webhostapp.com 42web.io bandcamp.com beehiiv.com builder-preview.com canva.site dorik.io durable.co
    durablesites.com eth.limo gamma.site hocoos.com itch.io univer.se
    glitch.me godaddysites.com hostingersite.com jimdosite.com medium.com mystrikingly.com neocities.org
    odoo.com onepage.me renderforestsites.com site123.me sol.best squarespace.com substack.com tiiny.site
    tilda.ws tumblr.com webby.fun webnode.page weebly.com wordpress.com
"""
_SHARED_HOSTS = frozenset(_MORE_SHARED_HOSTS.split())
_RESERVED_FOR_EXAMPLES = ("example", "test")


@functools.cache
def _suffixes(*, only_icann: bool) -> PublicSuffixList:

    return PublicSuffixList(only_icann=only_icann)


def registrable_domain(host: str) -> str | None:
    """The name that was bought from a registrar: `vercel.app` for `x.vercel.app`. None for an IP address."""
    if host[-1:].isdigit() or host.startswith("["):
        return None
    domain: str | None = _suffixes(only_icann=True).privatesuffix(host)
    return domain


def is_on_shared_host(host: str) -> bool:
    """Whether the host is one customer's corner of a service, so that the domain says nothing about it."""
    domain = registrable_domain(host)
    if domain is None or host.removeprefix("www.") == domain:
        return False
    return domain in _SHARED_HOSTS or _suffixes(only_icann=False).privatesuffix(host) != domain


def has_known_suffix(host: str) -> bool:
    """Tells `frog.xyz` from `frog.png`."""
    return (
        host.rpartition(".")[2] in _RESERVED_FOR_EXAMPLES
        or _suffixes(only_icann=True).publicsuffix(host, accept_unknown=False) is not None
    )
