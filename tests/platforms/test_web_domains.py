"""RDAP and urlscan.io. Replies are synthetic unless a test's name says that they are recorded."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings

from socialrec.model import Hold, Status, Target
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.web import rdap, urlscan
from socialrec.platforms.web.client import providers
from socialrec.settings import Settings
from tests.net.world import reply
from tests.support.scripted import Script, assert_storable, damaged, json_reply
from tests.support.shared import sample

RECORD = {
    "ldhName": "FROG.COM",
    "status": ["client hold"],
    "nameservers": [{"ldhName": "NS1.HOST.EXAMPLE"}],
    "events": [
        {"eventAction": "expiration", "eventDate": "2027-01-02T00:00:00Z"},
        {"eventAction": "registration", "eventDate": "2026-01-02T00:00:00.0Z"},
    ],
    "entities": [
        {"roles": ["abuse"], "vcardArray": ["vcard", [["fn", {}, "text", "Somebody else"]]]},
        {
            "roles": ["registrar"],
            "publicIds": [{"type": "IANA Registrar ID", "identifier": "1479"}],
            "vcardArray": ["vcard", [["fn", {}, "text", ""], ["org", {}, "text", "NameSilo, LLC"]]],
        },
    ],
}
SERVICES = {"services": [[["xyz", "lol", "$a.b"], ["http://a.example/", "https://a.example/rdap"]], [["fun"], []]]}
SEARCH = {
    "total": 3,
    "results": [
        {"_id": "a", "task": {"domain": "bait.example"}, "page": {"domain": "frog.com"}},
        {"_id": "b", "task": {"domain": "notfrog.com"}, "page": {"domain": "notfrog.com"}},
        {"_id": "c", "task": {"domain": "frog.com"}, "page": {"domain": "www.frog.com", "status": "200"}},
    ],
}


async def registration(answer, domain="frog.com"):
    script = Script(providers(Settings()), {f"/domain/{domain}": answer})
    return await script.look_up(rdap.target_at("https://rdap.example/", domain))


async def bootstrap(value):
    return await Script(providers(Settings()), {"/rdap/dns.json": json_reply(value)}).look_up(rdap.BOOTSTRAP)


async def search(answer, key=None, domain="frog.com"):
    script = Script(providers(Settings(urlscan_api_key=key)), {"/api/v1/search/": answer})
    return await script.look_up(Target("urlscan", domain)), script.world.seen[0]


def recorded(name):
    return json.loads(sample(name).read_bytes())


async def test_a_record_gives_the_registrar_and_the_dates():
    assert (await registration(json_reply(RECORD))).facts == {
        "registrar": "NameSilo, LLC",
        "registrarId": "1479",
        "domainCreatedDate": datetime(2026, 1, 2, tzinfo=UTC),
        "domainExpiresDate": datetime(2027, 1, 2, tzinfo=UTC),
        "domainStatus": ["client hold"],
        "nameservers": ["ns1.host.example"],
    }


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (json_reply({"ldhName": "frog.com"}), Status.OK),
        (reply(b"<html>", 404), Status.NOT_FOUND),
        (json_reply(RECORD | {"ldhName": "toad.com"}), Status.INVALID),
        (json_reply({}), Status.INVALID),
    ],
)
async def test_the_outcomes_of_a_registration(answer, status):
    assert (await registration(answer)).status is status


def test_each_registry_has_its_own_gate():
    gate = next(one for one in providers(Settings()) if one.name == "rdap").gate
    gates = [gate(rdap.target_at(rdap.KNOWN_SERVERS[tld], f"frog.{tld}")) for tld in ("com", "net", "us")]
    assert gates == ["rdap.verisign.com", "rdap.verisign.com", "rdap.nic.us"]


async def test_the_list_of_servers_keeps_each_once_and_prefers_https():
    facts = (await bootstrap(SERVICES)).facts
    assert facts == {"servers": ["https://a.example/rdap/"], "tlds": {"xyz": 0, "lol": 0}}


async def test_an_empty_list_of_servers_is_a_passing_failure():
    with pytest.raises(Doubt) as caught:
        await bootstrap({"services": []})
    assert caught.value.result.status is Status.ERROR


async def test_a_search_keeps_other_sites_scans_apart():
    result, request = await search(json_reply(SEARCH))
    assert result.facts == {
        "total": 3,
        "latest": {"id": "c", "status": 200},
        "redirectedFrom": ["bait.example"],
    }
    assert request.target == "/api/v1/search/?q=page.domain%3A%22frog.com%22&size=10"
    assert "api-key" not in request.headers
    assert (await search(json_reply(SEARCH), "k"))[1].headers["api-key"] == "k"


async def test_a_spent_quota_pauses_searches_until_it_reopens():
    with pytest.raises(Paused) as caught:
        await search(reply(status=429, x_rate_limit_reset_after=3417))
    assert (caught.value.hold, caught.value.retry_after) == (Hold.QUOTA, 3417)


@pytest.mark.parametrize(("status", "key", "error"), [(400, "k", Paused), (400, None, Doubt), (403, "k", Doubt)])
async def test_a_bad_key_is_told_from_a_refused_search(status, key, error):
    with pytest.raises(error):
        await search(reply(status=status), key)


@settings(deadline=None, max_examples=200)
@given(damaged(RECORD), damaged(SEARCH), damaged(SERVICES))
def test_a_damaged_reply_gives_a_storable_result(record, scans, services):
    assert_storable(rdap.read_record("frog.com", record, b""))
    assert_storable(urlscan.read_search("frog.com", scans, b""))
    if listed := rdap.read_bootstrap(services):
        assert_storable(listed)


@pytest.mark.parametrize(
    ("name", "domain", "registrar", "id", "created"),
    [
        (
            "com_registry",
            "themarquetry.com",
            "Hosting Concepts B.V. d/b/a Registrar.eu",
            "1647",
            "2021-03-16T17:07:37Z",
        ),
        ("org_registrar_naive_dates", "bitcoin.org", "NAMECHEAP INC", None, "2008-08-18T13:19:55Z"),
        ("xyz_registrar_org_only", "abc.xyz", "MarkMonitor Inc.", "292", "2014-03-20T12:59:17Z"),
    ],
)
async def test_the_recorded_registrations(name, domain, registrar, id, created):
    facts = (await registration(json_reply(recorded(f"rdap/{name}.json")), domain)).facts
    assert (facts["registrar"], facts.get("registrarId")) == (registrar, id)
    assert facts["domainCreatedDate"] == datetime.fromisoformat(created)


async def test_the_recorded_list_of_servers():
    facts = (await bootstrap(recorded("rdap/iana_dns_bootstrap.json"))).facts
    assert len(facts["tlds"]) == 1200
    assert rdap.server_in(facts, "xyz") == "https://rdap.centralnic.com/xyz/"
    assert [rdap.server_in(facts, tld) for tld in ("com", "gg")] == [rdap.KNOWN_SERVERS["com"], None]


async def test_the_recorded_searches():
    empty, _ = await search(json_reply(recorded("urlscan/search_empty.http.json")["body"]))
    assert empty.facts == {"total": 0, "redirectedFrom": []}
    hits, _ = await search(json_reply(recorded("urlscan/search_hits.http.json")["body"]), domain="example.com")
    assert (hits.facts["total"], hits.facts["redirectedFrom"]) == (1511, ["proquwy.cloud"])
    latest = hits.facts["latest"]
    assert (latest["id"], latest["asn"], latest["malicious"]) == (
        "6111bcd0-9b14-4a79-994b-84e88df597ef",
        "AS15133",
        False,
    )
    assert latest["time"] == datetime(2023, 2, 1, 20, 53, 20, 193000, tzinfo=UTC)
