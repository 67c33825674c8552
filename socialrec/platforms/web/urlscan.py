"""What others' scans on urlscan.io say about a domain. We only search, and never submit a scan."""

from urllib.parse import quote

from socialrec.model import Document, Result, Status, Target
from socialrec.platforms import rows
from socialrec.platforms.replies import dig, flag, invalid, string_at

_SCANS = 10


def search_url(target: Target) -> str:
    query = quote(f'page.domain:"{target.key}"')
    return f"https://urlscan.io/api/v1/search/?q={query}&size={_SCANS}"


def read_search(domain: str, reply: object, body: bytes) -> Result:
    """The search also finds scans of other sites that redirected to the domain. They are kept apart."""
    scans = dig(reply, "results")
    if not isinstance(scans, list):
        return invalid("no_results", body)
    ended_here = [scan for scan in scans[:_SCANS] if _is_within(string_at(scan, "page", "domain"), domain)]
    starts = [string_at(scan, "task", "domain") or domain for scan in ended_here]
    own = [scan for scan, start in zip(ended_here, starts, strict=True) if _is_within(start, domain)]
    facts = {
        "total": rows.count(dig(reply, "total")),
        "windowDays": rows.count(dig(reply, "search_date_limit_days")),
        "latest": _scan(own[0]) if own else None,
        "redirectedFrom": [rows.text(start) for start in dict.fromkeys(starts) if not _is_within(start, domain)],
    }
    return Result(Status.OK, facts=rows.plain(facts))


def _is_within(host: str, domain: str) -> bool:
    return f".{host.lower()}".endswith(f".{domain}")


def _scan(scan: object) -> Document:
    page = ("title", "ip", "asn", "asnname", "country", "server", "tlsIssuer")
    return {
        "id": rows.text(dig(scan, "_id") or dig(scan, "task", "uuid")),
        "time": rows.when(dig(scan, "task", "time")),
        "status": rows.count(dig(scan, "page", "status")),
        "malicious": flag(dig(scan, "verdicts", "malicious")),
        **{name: rows.text(dig(scan, "page", name)) for name in page},
    }
