"""urlscan.io's search, with its quota headers."""

import math
import re
from functools import partial

from socialrec.sandbox.invent import DAY, iso
from socialrec.sandbox.limits import Quota
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.providers.rdap import find_domain, registered_at
from socialrec.sandbox.wire import JSON, BadRequest, Reply, Request, json_reply, text_reply

_DOMAIN = re.compile(r'[dD]omain(?:\.keyword)?:"?([\w.\\-]+)', re.ASCII)


class Urlscan(Provider):
    name = "urlscan"
    hosts = ("urlscan.io",)

    def read(self, request: Request) -> Errand:
        if request.path.removesuffix("/") != "/api/v1/search":
            return self.unknown_path(request)
        if not (named := _DOMAIN.search(request.required("q"))):
            raise BadRequest("the sandbox searches only by domain")
        name = named[1].replace("\\", "").lower()
        return Errand(partial(self._search, request, name), "domain", [name], ("results", "_id"))

    def key(self, request: Request) -> str | None:
        return request.headers.get("api-key")

    def deny(self, request: Request) -> Reply | None:
        return self.error(request, 400, "Invalid API key format") if self.key(request) == "" else None

    def throttle(self, request: Request) -> Reply | None:
        spent = any(quota.remaining(request.at) <= 0 for quota in self._windows(request).values())
        return self.error(request, 429) if spent else None

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        reply = json_reply({"message": detail or phrase(status), "status": status}, status)
        if status != 429:
            return reply
        return reply.with_headers(self._headers(request, self._windows(request)) | {"X-Rate-Limit-Remaining": 0})

    def _windows(self, request: Request) -> dict[str, Quota]:
        """The day comes first, so that it is the one reported when both are spent."""
        scope, day, minute = ("user", 1000, 120) if self.key(request) else ("ip", 500, 30)
        return {"day": self.quota(scope, day, DAY), "minute": self.quota(scope, minute, 60)}

    def _headers(self, request: Request, windows: dict[str, Quota]) -> dict[str, object]:
        window = min(windows, key=lambda name: windows[name].remaining(request.at))
        quota = windows[window]
        wait = quota.resets_at - request.at if request.retry_after is None else request.retry_after
        return {
            "X-Rate-Limit-Scope": "user" if self.key(request) else "ip-address",
            "X-Rate-Limit-Action": "search",
            "X-Rate-Limit-Window": window,
            "X-Rate-Limit-Limit": quota.size,
            "X-Rate-Limit-Remaining": quota.size - quota.used,
            "X-Rate-Limit-Reset": iso(math.ceil(request.at + wait), ".000Z"),
            "X-Rate-Limit-Reset-After": math.ceil(wait),
        }

    def _search(self, request: Request, name: str) -> Reply:
        size = int(min(request.number("size", 100), 100))
        domain = find_domain(self.world, name)
        scans = 0 if domain.state == "gone" else domain.scans
        first = registered_at(self.world, domain) if scans else 0
        rows = ",".join([self._row(name, first + n * 3600) for n in range(scans, max(scans - size, 0), -1)])
        windows = self._windows(request)
        for quota in windows.values():
            quota.admits(request.at)
        body = f'{{"results":[{rows}],"total":{scans},"took":18,"has_more":false}}'
        return text_reply(body, 200, JSON).with_headers(self._headers(request, windows))

    def _row(self, name: str, scanned: int) -> str:
        dice = self.world.dice("scan", f"{name} {scanned}")
        uuid = f"{dice.below(2**32):08x}-0000-4000-8000-{dice.below(2**48):012x}"
        site = f'"domain":"{name}","apexDomain":"{name}","url":"https://{name}/"'
        return f"""{{"task":{{"visibility":"public","method":"api",{site},"time":"{iso(scanned, ".000Z")}",\
"uuid":"{uuid}"}},"stats":{{"uniqIPs":2,"uniqCountries":1,"dataLength":48210,"encodedDataLength":16070,\
"requests":12}},"page":{{"country":"US","server":"nginx","ip":"203.0.113.{dice.below(255)}",\
"mimeType":"text/html","title":"{dice.title()}",{site},"tlsValidDays":89,"tlsAgeDays":0,\
"tlsValidFrom":"{iso(scanned - 600, ".000Z")}","asnname":"EXAMPLE-NET, US","asn":"AS64500","tlsIssuer":"R11",\
"status":"200"}},"_id":"{uuid}","_score":null,"sort":[{scanned * 1000},"{uuid}"],\
"result":"https://urlscan.io/api/v1/result/{uuid}/","screenshot":"https://urlscan.io/screenshots/{uuid}.png"}}"""
