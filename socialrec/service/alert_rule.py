"""Which tokens deserve an alert, and what it says."""

import html
from collections.abc import Iterator, Sequence
from datetime import datetime

from socialrec.model import Document, Token
from socialrec.reports.seen import Seen
from socialrec.settings import Settings

_HOUR, _DAY = 3600, 86400
_LONGEST_VALUE = 200
_MOST_SITES = 5


def is_recent(token: Token, settings: Settings, now: datetime) -> bool:
    """Backfills and replays bring old launches, which alert nobody. Nor does an unknown launch time."""
    launched_at = token.launched_at
    return launched_at is not None and (now - launched_at).total_seconds() < settings.alert_launch_hours * _HOUR


def is_suspect(site: Seen, launched_at: datetime, settings: Settings) -> bool:
    data = site.data
    registrar, created_at = data.get("registrar"), data.get("domainCreatedDate")
    return bool(
        registrar
        and created_at
        and settings.alert_registrar.casefold() in registrar.casefold()
        and (launched_at - created_at).total_seconds() <= settings.alert_domain_days * _DAY
        and data.get("pattern") not in settings.alert_skip_patterns
    )


def slack_payload(token: Token, sites: Sequence[Seen]) -> Document:
    """Plain text, in which nothing that a stranger wrote can ping, link, format or unfurl."""
    return {
        "text": "\n".join(_lines(token, sites)),
        "mrkdwn": False,
        "parse": "none",
        "link_names": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _lines(token: Token, sites: Sequence[Seen]) -> Iterator[str]:
    yield f'Token "{_inert(token.symbol or "")}" has a site on a new domain.'
    yield f"Address: {token.address}, launched {token.launched_at:%Y-%m-%d %H:%M} UTC"
    for site in sites[:_MOST_SITES]:
        data = site.data
        yield (
            f"Site: {_inert(data['domain'])}, registered {data['domainCreatedDate']:%Y-%m-%d %H:%M} UTC at "
            f"{_inert(data['registrar'])}, pattern {data.get('pattern') or 'none'}"
            + (f', titled "{_inert(site.title)}"' if site.title else "")
        )


def _inert(text: str) -> str:
    """On one line, so that it cannot pass for a line of ours."""
    line = "".join(character if character.isprintable() else " " for character in text[:_LONGEST_VALUE])
    return html.escape(line, quote=False)
