"""Builds a website's one row from its separate targets: the page, the registration, urlscan and the feed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

from socialrec.model import Answer, Bundle, Document, Hold, Placed, Result, Row, Status, Target
from socialrec.model.status import UNSETTLED
from socialrec.platforms import rows
from socialrec.platforms.contract import Ask, Link
from socialrec.platforms.gather import bundle_without_rows, follow
from socialrec.platforms.web import rdap
from socialrec.platforms.web.hosts import SITE, UNREAD, kind_of
from socialrec.platforms.web.sites import host_of, own_domain
from socialrec.platforms.web.urls import NAME

if TYPE_CHECKING:
    from socialrec.settings import Settings

_NO_SERVER = Result(Status.NOT_FOUND, "no_rdap_server")


def gather(link: Link, ask: Ask, settings: Settings) -> Bundle | None:
    target = link.target
    if target is None or target.kind != "page":
        return follow(link, ask)
    host = host_of(target)
    kind = kind_of(host, settings.web_hosts)
    if kind in UNREAD:
        return Bundle(Status.UNSUPPORTED, kind)

    # The page comes first: if it leads elsewhere, this domain is not the site's.
    page = ask(target)
    if page is None:
        return None
    if page.result.redirect or (page.result.status is Status.PENDING and page.result.reason == Hold.OUTAGE):
        return bundle_without_rows(page)

    domain = own_domain(host) if kind == SITE else None
    asked: dict[str, Answer | None] = {"page": page}
    if domain:
        asked["rdap"] = _registration(domain, ask, page)
    is_read = _is_ok(page) or _is_ok(asked.get("rdap"))
    if domain and is_read:  # Searches are scarce, so none is spent on a site that gets no row.
        asked["urlscan"] = ask(Target("urlscan", domain))
    if wanted := page.result.facts:
        asked["feed"] = ask(Target("feed", wanted["feed_key"], wanted["feed_url"]))

    parts = {name: answer for name, answer in asked.items() if answer is not None}
    if len(parts) < len(asked):
        return None
    owed = [name for name, answer in parts.items() if answer.result.status in UNSETTLED]
    if not is_read:
        return bundle_without_rows(parts[owed[0]] if owed else page)
    row = page.result.rows[0] if _is_ok(page) else rows.content(NAME, target.key, kind, url=link.url)
    observed_at = max(answer.observed_at for name, answer in parts.items() if name not in owed)
    fields = {
        **_from_feed(parts),
        **row.fields,
        "subtype": kind,
        "data": _data(row, domain, parts),
        "owed": owed,
    }
    return Bundle(Status.OK, rows=(Placed(Row(row.type, row.id, fields), 0, observed_at),))


def _is_ok(answer: Answer | None) -> bool:
    return answer is not None and answer.result.status is Status.OK


def _facts(answer: Answer | None) -> Document:
    return (answer and answer.result.facts) or {}


def _registration(domain: str, ask: Ask, page: Answer) -> Answer | None:
    tld = domain.rpartition(".")[2]
    server = rdap.KNOWN_SERVERS.get(tld)
    if server is None:
        bootstrap = ask(rdap.BOOTSTRAP)
        if not _is_ok(bootstrap):
            return bootstrap
        server = rdap.server_in(_facts(bootstrap), tld)
    return ask(rdap.target_at(server, domain)) if server else attrs.evolve(page, result=_NO_SERVER)


def _data(row: Row, domain: str | None, parts: dict[str, Answer]) -> Document:
    data = {**row.fields.get("data", {}), "pageStatus": parts["page"].result.status.value}
    if domain:
        data |= {"domain": domain, **_facts(parts["rdap"])}
        if scans := _facts(parts["urlscan"]):
            data["urlscan"] = scans
    return data


def _from_feed(parts: dict[str, Answer]) -> Document:
    """The title and date that the feed gives for this page."""
    for item in _facts(parts.get("feed")).get("items", ()):
        if item["key"] in _facts(parts["page"])["page_keys"]:
            return {name: value for name, value in item.items() if name != "key"}
    return {}
