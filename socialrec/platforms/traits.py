"""What tokens can share. Each entry is stored with the keys of its traits, so that sharers are found by index."""

import re

from socialrec.model import Bundle, Document, Placed, Row
from socialrec.platforms.contract import Link, Role
from socialrec.platforms.links import role_of
from socialrec.platforms.web.hosts import SITE as SITE_KIND
from socialrec.platforms.web.hosts import kind_of
from socialrec.platforms.web.sites import host_of, own_domain, site_of
from socialrec.urls.domains import is_on_shared_host

LINKED, AUTHOR, QUOTED, RELATED = "linked", "author", "quoted", "related"
"""How an object stands to the entry that led to it."""

SITE, TRACKER, BY, UNREAD = "site:", "tracker:", "by:", "unread:"
"""The other keys are the ids of targets and of objects."""

_AFTER_HOST = re.compile(r"[/?#]")
_OWN_PATTERNS = ("landing", "app_shell", "parked")


def target_trait(link: Link) -> str | None:
    """One name for what a URL names, however it is spelled."""
    return link.target.id if link.target else link.key and f"{link.kind}:{link.key}"


def traits_of(links: list[Link], bundle: Bundle | None = None) -> list[str]:
    """`links` are the entry's own and where it leads. One that was not read still has what its URL shows."""
    link = links[-1]
    traits = [trait for each in links if (trait := target_trait(each))]
    role = role_of(link)
    if bundle and bundle.rows:
        subject = bundle.rows[0].row
        # An account, or a repository, is the same under any name.
        if role is Role.PROFILE or (role is Role.POST and subject.fields["platform_key"] != link.key):
            traits.append(subject.id)
        if author := subject.fields.get("creator_id"):
            traits.append(BY + author)
        traits += [mark for placed in bundle.rows for mark in marks_of(placed.row)]
    elif link.target and role is Role.PROFILE:
        traits.append(UNREAD + link.target.id)
    elif link.target and role is Role.WEBSITE and not (bundle and bundle.reason in ("tool", "social")):
        host = host_of(link.target)
        if link.target.key == host and kind_of(host, {}) == SITE_KIND and not _is_hosts_own(host, own_domain(host)):
            traits.append(SITE + site_of(link.target))
    return list(dict.fromkeys(traits))


def relation(placed: Placed, subject: Row) -> str:
    """`subject` is what the entry's URL names: the first row of its bundle."""
    if placed.row.id == subject.id:
        return LINKED
    if placed.row.id == subject.fields.get("creator_id"):
        return AUTHOR
    return QUOTED if placed.depth else RELATED


def marks_of(page: Row) -> list[str]:
    """The site and its trackers, if this is somebody's own site.

    No list holds every newspaper, so an inner page speaks for its site only if it reads like a project's.
    """
    if page.fields.get("subtype") != SITE_KIND:
        return []
    data: Document = page.fields["data"]
    host, *inner = _AFTER_HOST.split(page.fields["platform_key"], maxsplit=1)
    if (inner and inner[0] and data.get("pattern") not in _OWN_PATTERNS) or _is_hosts_own(host, data.get("domain")):
        return []
    # The trackers of a parked page are the parking company's.
    trackers = () if data.get("pattern") == "parked" else data.get("trackers", ())
    return [SITE + (data.get("domain") or host), *(TRACKER + tracker for tracker in trackers)]


def _is_hosts_own(host: str, domain: str | None) -> bool:
    """Whether this is the home of a host such as vercel.app, and not one of its tenants."""
    return host == domain and is_on_shared_host(f"tenant.{host}")
