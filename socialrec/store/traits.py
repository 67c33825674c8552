"""What a link holds so that the tokens which share an account, a site or a tracker are found by index."""

import re

from socialrec.model import Document, Placed, Row
from socialrec.urls.domains import is_on_shared_host

LINKED, AUTHOR, QUOTED, RELATED = "linked", "author", "quoted", "related"
SITE, TRACKER = "site:", "tracker:"

_AFTER_HOST = re.compile(r"[/?#]")
_OWN_PATTERNS = ("landing", "app_shell", "parked")


def link_traits(placed: Placed, subject: Row) -> Document:
    """`subject` is what the entry's URL names: the first row of its bundle."""
    if placed.row.id == subject.id:
        marks = _site_marks(subject.fields) if subject.fields.get("subtype") == "site" else None
        return {"role": LINKED, "marks": marks} if marks else {"role": LINKED}
    if placed.row.id == subject.fields.get("creator_id"):
        return {"role": AUTHOR}
    return {"role": QUOTED if placed.depth else RELATED}


def _site_marks(page: Document) -> list[str] | None:
    """No list holds every newspaper, so an inner page speaks for its site only if it reads like a project's."""
    data = page["data"]
    host, *inner = _AFTER_HOST.split(page["platform_key"], maxsplit=1)
    if inner and inner[0] and data.get("pattern") not in _OWN_PATTERNS:
        return None
    if host == data.get("domain") and is_on_shared_host(f"tenant.{host}"):
        return None
    # The trackers of a parked page are the parking company's.
    trackers = () if data.get("pattern") == "parked" else data.get("trackers", ())
    return [SITE + data.get("domain", host), *(TRACKER + tracker for tracker in trackers)]
