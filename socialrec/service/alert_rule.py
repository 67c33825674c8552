"""Which sites deserve the NameSilo alert, and what it says."""

from collections.abc import Sequence
from datetime import datetime

from socialrec.alerts.conditions import Condition, all_hold
from socialrec.model import Token
from socialrec.reports.seen import Seen
from socialrec.settings import Settings

_DAY = 86400
_LONGEST_VALUE = 200
_MOST_SITES = 5


def is_suspect(site: Seen, launched_at: datetime, settings: Settings) -> bool:
    """A rule's conditions, which here must hold for one and the same site."""
    conditions = {
        "registrar": Condition(contains=settings.alert_registrar),
        "domain_age_seconds": Condition(most=settings.alert_domain_days * _DAY),
    }
    created_at = site.data.get("domainCreatedDate")
    age = created_at and (launched_at - created_at).total_seconds()
    values = {"registrar": site.data.get("registrar"), "domain_age_seconds": age}
    return all_hold(conditions, values) and site.data.get("pattern") not in settings.alert_skip_patterns


def lines_about(token: Token, sites: Sequence[Seen]) -> list[str]:
    return [
        f'Token "{(token.symbol or "")[:_LONGEST_VALUE]}" has a site on a new domain.',
        f"Address: {token.address}, launched {token.launched_at:%Y-%m-%d %H:%M} UTC",
        *map(_about_site, sites[:_MOST_SITES]),
    ]


def _about_site(site: Seen) -> str:
    data = site.data
    return (
        f"Site: {data['domain']}, registered {data['domainCreatedDate']:%Y-%m-%d %H:%M} UTC at "
        f"{data['registrar'][:_LONGEST_VALUE]}, pattern {data.get('pattern') or 'none'}"
        + (f', titled "{site.title[:_LONGEST_VALUE]}"' if site.title else "")
    )
