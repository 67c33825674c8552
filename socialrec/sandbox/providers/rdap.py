"""IANA's list of RDAP servers, and the registries."""

from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit

from socialrec.sandbox.facts import Domain
from socialrec.sandbox.invent import DAY, PRESENT, Dice, iso
from socialrec.sandbox.provider import Errand, Provider, phrase
from socialrec.sandbox.wire import Reply, Request, json_reply, redirect, text_reply, to_json
from socialrec.sandbox.world import World, given, given_time

_RDAP_JSON = "application/rdap+json"
# As in IANA's own list, io, me, co and us are absent although their registries answer.
_SERVERS = {
    "https://rdap.verisign.com/com/v1/": "com",
    "https://rdap.verisign.com/net/v1/": "net",
    "https://tld-rdap.verisign.com/cc/v1/": "cc",
    "https://rdap.publicinterestregistry.org/rdap/": "org foundation",
    "https://rdap.radix.host/rdap/": "fun site online store space tech website",
    "https://rdap.identitydigital.services/rdap/": "ai live world wtf cash money finance pro info global "
    "news life run today network chat dog",
    "https://pubapi.registry.google/rdap/": "app dev meme",
    "https://rdap.zdnsgtld.com/top/": "top",
    "https://rdap.nominet.uk/uk/": "uk",
    "https://rdap.nic.gov/rdap/": "gov",
    **{f"https://rdap.centralnic.com/{tld}/": tld for tld in ("xyz", "lol", "icu", "cfd", "sbs", "art", "cyou")},
    **{f"https://rdap.nic.{tld}/": tld for tld in ("tv", "vip", "club", "wiki", "one", "science")},
}
_BOOTSTRAP = {
    "description": "RDAP bootstrap file for Domain Name System registrations",
    "publication": iso(PRESENT),
    "services": [[tlds.split(), [base]] for base, tlds in _SERVERS.items()],
    "version": "1.0",
}
_NAMESILO = "NameSilo, LLC"
_REGISTRARS = {"NameCheap, Inc.": "1068", "GoDaddy.com, LLC": "146", "Porkbun LLC": "1861"}
_ORDINARY = tuple(_REGISTRARS)


def find_domain(world: World, name: str) -> Domain:
    return world.find(Domain, name, _varied)


def registered_at(world: World, domain: Domain) -> int:
    return given_time(domain.created_at, world.dice("registration", domain.id).past(15))


class Rdap(Provider):
    name = "rdap"
    hosts = ("data.iana.org", *{urlsplit(base).netloc for base in _SERVERS})
    per_second = 1

    def read(self, request: Request) -> Errand:
        if request.host == "data.iana.org" and request.path == "/rdap/dns.json":
            return Errand(partial(json_reply, _BOOTSTRAP), is_call=False)
        name = request.path.partition("/domain/")[2].lower()
        if not name:
            return self.unknown_path(request)
        if request.host == "rdap.org":
            return Errand(partial(self._refer, request, name), is_call=False)
        return Errand(partial(self._domain, request, name), "domain", [name], ("ldhName", "objectClassName"))

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        body = "" if "verisign" in request.host else to_json({"errorCode": status, "title": phrase(status)})
        return text_reply(body, status, _RDAP_JSON)

    def _refer(self, request: Request, name: str) -> Reply:
        for base, tlds in _SERVERS.items():
            if name.rpartition(".")[2] in tlds.split():
                return redirect(f"{base}domain/{name}", 302)
        return self.error(request, 404)

    def _domain(self, request: Request, name: str) -> Reply:
        domain = find_domain(self.world, name)
        if domain.state == "gone":
            return self.error(request, 404)
        dice = self.world.dice("rdap", name)
        registrar = given(domain.registrar, dice.pick(_ORDINARY))
        number = "1479" if "namesilo" in registrar.lower() else _REGISTRARS.get(registrar, "9999")
        verisign = "verisign" in request.host
        created, ending = registered_at(self.world, domain), "Z" if verisign else ".0Z"
        name_field = "org" if "centralnic" in request.host else "fn"
        body = f"""{{"objectClassName":"domain","handle":"{dice.below(10**10)}_DOMAIN",\
"ldhName":{to_json(name.upper() if verisign else name)},\
"status":["{"client hold" if domain.state == "suspended" else "client transfer prohibited"}"],\
"entities":[{{"objectClassName":"entity","roles":["technical"],\
"vcardArray":["vcard",[["version",{{}},"text","4.0"],["fn",{{}},"text",""]]]}},\
{{"objectClassName":"entity","handle":"{number}","roles":["registrar"],\
"publicIds":[{{"type":"IANA Registrar ID","identifier":"{number}"}}],\
"vcardArray":["vcard",[["version",{{}},"text","4.0"],["{name_field}",{{}},"text",{to_json(registrar)}]]]}}],\
"events":[{{"eventAction":"expiration","eventDate":"{iso(max(created, PRESENT) + 3650 * DAY, ending)}"}},\
{{"eventAction":"registration","eventDate":"{iso(created, ending)}"}},\
{{"eventAction":"last update of RDAP database","eventDate":"{iso(max(created, PRESENT), ending)}"}}],\
"secureDNS":{{"delegationSigned":false}},\
"nameservers":[{{"objectClassName":"nameserver","ldhName":"ns1.example.net"}},\
{{"objectClassName":"nameserver","ldhName":"ns2.example.net"}}],\
"rdapConformance":["rdap_level_0"],\
"notices":[{{"title":"Terms of Use","description":["This record is invented."]}}]}}"""
        return text_reply(body, 200, _RDAP_JSON)


def _varied(name: str, dice: Dice) -> Domain:
    young = dice.percent(30)
    return Domain(
        name,
        registrar=_NAMESILO if dice.percent(30 if young else 5) else None,
        created_at=datetime.fromtimestamp(PRESENT - dice.below(6 * DAY), UTC) if young else None,
        scans=0 if dice.percent(80 if young else 30) else 1 + dice.below(3),
    )
