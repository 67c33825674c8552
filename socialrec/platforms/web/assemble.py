"""Builds a website's one row from its separate targets: the page, the registration, urlscan and the feed."""

from datetime import datetime
from typing import TYPE_CHECKING

import attrs

from socialrec.model import Bundle, Document, Hold, Observation, Placed, Result, Row, Status, Target
from socialrec.model.status import NOT_TRIED, UNSETTLED
from socialrec.platforms import rows
from socialrec.platforms.contract import Ask, Link
from socialrec.platforms.gather import bundle_without_rows, follow
from socialrec.platforms.web import rdap
from socialrec.platforms.web.hosts import SITE, UNREAD, kind_of
from socialrec.platforms.web.sites import host_of, own_domain
from socialrec.platforms.web.urls import NAME

if TYPE_CHECKING:
    from socialrec.settings import Settings

_UNREAD = UNSETTLED | NOT_TRIED
_PASSING_BLOCKS = ("challenge", "wall", "http_401", "http_403")
_NO_PART = Bundle(Status.UNSUPPORTED)
_NO_SERVER = Result(Status.NOT_FOUND, "no_rdap_server")


def gather(link: Link, ask: Ask, settings: Settings) -> Bundle | None:
    target = link.target
    if target is None or target.kind != "page":
        return follow(link, ask)
    host = host_of(target)
    kind = link.subtype or kind_of(host, settings.web_hosts)
    if kind in UNREAD:
        return Bundle(Status.UNSUPPORTED, kind)

    page = ask(target)
    if page is None:
        return None
    if page.result.redirect or (page.result.status is Status.PENDING and page.result.reason == Hold.OUTAGE):
        return bundle_without_rows(page)

    domain = own_domain(host) if kind == SITE else None
    asked: dict[str, Observation | None] = {"page": page}
    if domain:
        asked["rdap"] = _registration(domain, ask, page.observed_at)
    is_read = _is_ok(page) or _is_ok(asked.get("rdap"))
    if domain and is_read:  # Searches are scarce, so none is spent on a site that gets no row.
        asked["urlscan"] = ask(Target("urlscan", domain))
    if wanted := page.result.facts:
        asked["feed"] = ask(Target("feed", wanted["feed_key"], wanted["feed_url"]))

    parts = {name: part for name, part in asked.items() if part is not None}
    if len(parts) < len(asked):
        return None
    unread = [name for name, part in parts.items() if part.result.status in _UNREAD]
    owed = [name for name, part in parts.items() if name in unread or (kind == SITE and _may_come(name, part, page))]
    if not is_read:
        bundle = bundle_without_rows(parts[unread[0]] if unread else page)
        return bundle if unread else attrs.evolve(bundle, owed=tuple([parts[name].target.id for name in owed]))
    row = page.result.rows[0] if _is_ok(page) else rows.content(NAME, target.key, kind, url=link.url)
    observed_at = max(part.observed_at for name, part in parts.items() if name not in unread)
    fields = {
        **row.fields,
        **{name: value for name, value in _from_feed(parts).items() if not row.fields.get(name)},
        "subtype": kind,
        "data": _data(row, domain, parts),
        "owed": owed,
    }
    return Bundle(
        Status.OK,
        rows=(Placed(Row(row.type, row.id, fields), 0, observed_at),),
        due_at=min(filter(None, (parts[name].due_at for name in owed)), default=None),
        owed=tuple([parts[name].target.id for name in owed]),
    )


def own_part(link: Link, to: str, at: datetime, ask: Ask, settings: Settings) -> Bundle | None:
    """A home page that leads elsewhere still has its domain's registration. A deeper URL may be a shortener's."""
    target = link.target
    if target is None or target.kind != "page" or target.key != (host := host_of(target)):
        return _NO_PART
    if kind_of(host, settings.web_hosts) != SITE or (domain := own_domain(host)) is None:
        return _NO_PART
    if (record := _registration(domain, ask, at)) is None:
        return None
    is_unread = record.result.status in _UNREAD
    is_owed = is_unread or _is_lagging(record)
    data = {"pattern": "forward", "finalUrl": to, "domain": domain, **_facts(record)}
    row = rows.content(NAME, target.key, SITE, url=link.url, data=data)
    placed = Placed(
        Row(row.type, row.id, {**row.fields, "owed": ["rdap"] if is_owed else []}),
        0,
        at if is_unread else max(at, record.observed_at),
    )
    owed = (record.target.id,) if is_owed else ()
    return Bundle(record.result.status, record.result.reason, (placed,), due_at=record.due_at, owed=owed)


def _may_come(name: str, part: Observation, page: Observation) -> bool:
    """Launch is when a site is least likely to be up, and a registry can lag a domain that is already in use."""
    if name == "rdap":
        return _is_lagging(part) and page.result.reason != "no_such_host"
    result = part.result
    return name == "page" and (result.status is Status.NOT_FOUND or result.reason in _PASSING_BLOCKS)


def _is_lagging(record: Observation) -> bool:
    return record.result.status is Status.NOT_FOUND and record.result is not _NO_SERVER


def _is_ok(part: Observation | None) -> bool:
    return part is not None and part.result.status is Status.OK


def _facts(part: Observation | None) -> Document:
    return (part and part.result.facts) or {}


def _registration(domain: str, ask: Ask, at: datetime) -> Observation | None:
    tld = domain.rpartition(".")[2]
    server = rdap.KNOWN_SERVERS.get(tld)
    if server is None:
        bootstrap = ask(rdap.BOOTSTRAP)
        if not _is_ok(bootstrap):
            return bootstrap
        server = rdap.server_in(_facts(bootstrap), tld)
    return ask(rdap.target_at(server, domain)) if server else Observation(Target("rdap", domain), _NO_SERVER, at)


def _data(row: Row, domain: str | None, parts: dict[str, Observation]) -> Document:
    status = parts["page"].result.status if parts["page"].id else Status.PENDING
    data = {**row.fields.get("data", {}), "pageStatus": status.value}
    if domain:
        data |= {"domain": domain, **_facts(parts["rdap"])}
        if scans := _facts(parts["urlscan"]):
            data["urlscan"] = scans
    return data


def _from_feed(parts: dict[str, Observation]) -> Document:
    """The title and date that the feed gives for this page."""
    for item in _facts(parts.get("feed")).get("items", ()):
        if item["key"] in _facts(parts["page"])["page_keys"]:
            return {name: value for name, value in item.items() if name != "key"}
    return {}
