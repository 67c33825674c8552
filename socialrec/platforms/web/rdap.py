"""A domain's registration: which server holds it, and what its record says."""

import re

from socialrec.model import Document, Result, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.replies import dig, invalid, list_at, numeric_id, string_at

BOOTSTRAP = Target("rdap_bootstrap", "dns", "https://data.iana.org/rdap/dns.json")
KNOWN_SERVERS = {
    "com": "https://rdap.verisign.com/com/v1/",
    "net": "https://rdap.verisign.com/net/v1/",
    # These are missing from IANA's list.
    **dict.fromkeys(("io", "me", "sh", "ac"), "https://rdap.identitydigital.services/rdap/"),
    "co": "https://rdap.registry.co/co/",
    "us": "https://rdap.nic.us/",
}

_TLD = re.compile(r"[a-z0-9-]{2,63}")
_SERVER = re.compile(r"https?://[a-z0-9.-]{4,100}(?::\d{2,5})?(?:/[\w./-]{0,100})?", re.ASCII)
_MAX_LISTED = 10


def target_at(server: str, domain: str) -> Target:
    return Target("rdap", domain, f"{server}domain/{domain}")


def read_bootstrap(reply: object) -> Result | None:
    """Each server is stored once, and the TLDs hold its index. None means that the reply lists none."""
    servers: list[str] = []
    tlds: dict[str, int] = {}
    for service in list_at(reply, "services"):
        match service:
            case [list(names), list(urls)] if usable := _matching(_SERVER, urls):
                tlds |= dict.fromkeys(_matching(_TLD, names), len(servers))
                servers.append(max(usable, key=lambda url: url.startswith("https")).rstrip("/") + "/")
    return Result(Status.OK, facts={"servers": servers, "tlds": tlds}) if tlds else None


def _matching(pattern: re.Pattern[str], values: list[object]) -> list[str]:
    return [value for value in values if isinstance(value, str) and pattern.fullmatch(value)]


def server_in(bootstrap: Document, tld: str) -> str | None:
    index = bootstrap["tlds"].get(tld)
    return None if index is None else str(bootstrap["servers"][index])


def read_record(domain: str, record: object, body: bytes) -> Result:
    """The facts have the names that they get in a row's `data`."""
    if _name(record) != domain:
        return invalid("other_domain", body)
    dates = {string_at(event, "eventAction"): dig(event, "eventDate") for event in list_at(record, "events")}
    registrar = next((one for one in list_at(record, "entities") if "registrar" in list_at(one, "roles")), None)
    facts = {
        "registrar": _card_value(registrar, "fn") or _card_value(registrar, "org"),
        "registrarId": _iana_id(registrar),
        "domainCreatedDate": rows.when(dates.get("registration")),
        "domainExpiresDate": rows.when(dates.get("expiration")),
        "domainStatus": [rows.text(status) for status in list_at(record, "status")[:_MAX_LISTED]],
        "nameservers": [rows.text(_name(one)) for one in list_at(record, "nameservers")[:_MAX_LISTED]],
    }
    return Result(Status.OK, facts=rows.plain(facts))


def _name(record: object) -> str:
    return string_at(record, "ldhName").lower().removesuffix(".")


def _card_value(entity: object, wanted: str) -> str | None:
    match dig(entity, "vcardArray"):
        case [_, list(lines)]:
            for line in lines:
                match line:
                    case [name, _, _, value] if name == wanted:
                        return rows.text(value)
    return None


def _iana_id(registrar: object) -> str | None:
    ids = (one for one in list_at(registrar, "publicIds") if dig(one, "type") == "IANA Registrar ID")
    return numeric_id(dig(next(ids, None), "identifier"))
