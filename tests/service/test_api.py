"""The HTTP API of a worker with no broker."""

import base64
import json
import re

import msgspec
import pytest
from prometheus_client.parser import text_string_to_metric_families

from socialrec.errors import SettingsError
from socialrec.jsonable import iso, to_json
from socialrec.sandbox.facts import Domain, Token, Tweet
from socialrec.service.openapi import OPERATIONS
from tests.support.workers import API_TOKEN, BEARER, serving
from tests.support.world import eventually, new_address, token

TWEET = "https://x.com/someone/status/1001"
RECONCILE, RETRY, RECORD = (
    "/v1/social-reconcile/reconcile",
    "/v1/social-reconcile/retry",
    "/v1/social-record-test",
)
HOUR = {"from": "2025-06-01T00:00:00Z", "to": "2025-06-01T01:00:00Z"}
READING = ("/", "/metrics", "/v1/tokens", f"/v1/who?url={TWEET}")
BASIC = {"Authorization": "Basic " + base64.b64encode(f"anyone:{API_TOKEN}".encode()).decode()}


async def ending_of(client, started):
    assert started.status_code == 202, started.text

    async def ended():
        job = (await client.get(started.headers["location"])).json()
        return job["status"] != "running" and job

    return await eventually(ended)


async def test_a_token_comes_with_its_registrar_domain_date_and_pattern(world):
    created_at = world.clock().replace(microsecond=0)
    await world.sandbox.script(Domain("fresh.com", registrar="NameSilo, LLC", created_at=created_at))
    row = token("https://fresh.com")
    async with serving(world) as client:
        recorded = (await client.post(RECORD, json=row, headers=BEARER)).json()
        assert (await client.get(f"/v1/tokens/{row['address']}")).json() == recorded
        assert (await client.get("/v1/who?url=www.fresh.com")).json()["tokens"][0]["address"] == row["address"]
    data = recorded["entries"][0]["objects"][0]["data"]
    assert (data["registrar"], data["pattern"]) == ("NameSilo, LLC", "landing")
    assert data["domainCreatedDate"] == iso(created_at)


async def test_recording_now_tells_an_unknown_address_from_a_failed_upstream(world):
    await world.sandbox.script(Token(address := new_address(), state="gone"))
    async with serving(world) as client:
        assert (await client.post(RECORD, json={"tokenAddress": address}, headers=BEARER)).status_code == 404
        await world.sandbox.fail("jupiter", 500)
        assert (await client.post(RECORD, json={"address": address}, headers=BEARER)).status_code == 502


async def test_recording_now_is_not_registered_in_prod(world):
    async with serving(world, env="prod") as client:
        assert (await client.post(RECORD, json=token(), headers=BEARER)).status_code == 404
        assert RECORD not in (await client.get("/openapi.json")).json()["paths"]


async def test_pages_give_each_token_once_in_order_though_many_share_a_time(world):
    early, late = [token() for _ in range(25)], [token(TWEET) for _ in range(5)]
    await world.record(*early)
    world.move_clock(hours=1)
    between = iso(world.clock())
    await world.record(*late)
    async with serving(world) as client:
        pages = [(await client.get("/v1/tokens?limit=10")).json()]
        while after := pages[-1]["next"]:
            pages.append((await client.get("/v1/tokens", params={"limit": 10, "after": after})).json())
        counts = [len((await client.get("/v1/tokens", params={end: between})).json()["tokens"]) for end in HOUR]
    listed = [(one["recorded_at"], one["address"]) for page in pages for one in page["tokens"]]
    assert (len(pages), len(listed), counts) == (3, 30, [5, 25])
    assert listed == sorted(set(listed))


async def test_reconcile_gives_a_job_that_any_worker_can_report(world):
    async with serving(world) as client, serving(world) as other:
        job = await ending_of(other, await client.post(RECONCILE, json=HOUR | {"limit": 20}, headers=BEARER))
    assert (job["status"], job["summary"]["converged"], job["summary"]["complete"]) == ("done", 20, True)


async def test_retry_reopens_the_statuses_that_it_is_given(world):
    await world.sandbox.script(Tweet("1001", state="gone"))
    entry = await world.entry_for(TWEET)
    await world.sandbox.script(Tweet("1001"))
    async with serving(world) as client:
        await ending_of(client, await client.post(RETRY, headers=BEARER))
        assert world.entry(entry)["status"] == "not_found"
        await ending_of(client, await client.post(RETRY, json={"reopen": ["not_found"]}, headers=BEARER))
    assert world.entry(entry)["status"] == "ok"


async def test_a_job_says_that_it_failed_or_was_interrupted_and_their_number_is_bounded(world):
    async with serving(world) as other:
        async with serving(world) as client:
            await world.sandbox.fail("solanatracker", 401, times=1)
            failed = await ending_of(client, await client.post(RECONCILE, json=HOUR, headers=BEARER))
            await world.sandbox.fail("solanatracker", "hang")
            replies = [await client.post(RECONCILE, json=HOUR, headers=BEARER) for _ in range(5)]
        assert [reply.status_code for reply in replies] == [202, 202, 202, 202, 429]
        assert (await ending_of(other, replies[0]))["status"] == "interrupted"
    assert failed["status"] == "failed"
    assert "HTTP 401" in failed["error"]


async def test_bad_input_gets_an_error_that_names_the_cause_and_starts_nothing(world):
    cases = [
        (RECONCILE, {"json": {"from": HOUR["from"]}}, 400, "`to`"),
        (RECONCILE, {"json": HOUR | {"from": HOUR["to"]}}, 400, "empty"),
        (RECONCILE, {"json": HOUR | {"limt": 5}}, 400, "'limt'"),
        *((RECONCILE, {"json": HOUR | {"limit": limit}}, 400, "`limit`") for limit in (0, True, 1.5, "", [1])),
        (RETRY, {"json": {"reopen": ["ok"]}}, 400, "cannot be reopened"),
        (RETRY, {"json": {"reopen": [{}]}}, 400, "`reopen`"),
        (RETRY, {"content": b"{"}, 400, "not JSON"),
        (RETRY, {"content": b" " * 70_000}, 413, "65,536"),
        (RECORD, {"json": {"address": "0x12"}}, 400, "another chain"),
        ("/v1/tokens?limit=1001", None, 400, "1,000"),
        ("/v1/tokens?after=%00%ff", None, 400, "`after`"),
        ("/v1/tokens?from=yesterday", None, 400, "`from`"),
        ("/v1/tokens/%00", None, 400, "address"),
        (f"/v1/tokens/{new_address()}", None, 404, "not recorded"),
        (f"/v1/tokens/{new_address()}?asof=5m", None, 400, "asof"),
        ("/v1/who?url=none", None, 400, "none"),
        ("/v1/jobs/%00%ff", None, 404, "no such job"),
    ]
    async with serving(world) as client:
        for path, body, status, cause in cases:
            reply = await (client.post(path, headers=BEARER, **body) if body else client.get(path))
            assert (reply.status_code, cause in reply.json()["error"]) == (status, True), (path, reply.text)
    assert (await world.calls(), world.db.jobs.count_documents({})) == (0, 0)


async def test_spending_needs_the_bearer_token_even_on_loopback(world):
    wrong = [{}, BASIC, {"Authorization": "Bearer"}, {"Authorization": b"Bearer \xff"}]
    async with serving(world) as client, serving(world, api_token=None) as tokenless:
        for path in (RECONCILE, RETRY, RECORD):
            assert {(await client.post(path, headers=headers)).status_code for headers in wrong} == {401}
            assert (await tokenless.post(path, headers=BEARER)).status_code == 403
        assert {(await tokenless.get(path)).status_code for path in READING} == {200}


@pytest.mark.parametrize(
    "foreign",
    [{"Host": "rebound.example"}, {"Host": "localhost.example"}, {"X-Forwarded-For": "203.0.113.5"}],
)
async def test_reading_under_another_name_or_through_a_proxy_needs_the_token(world, foreign):
    async with serving(world) as client:
        for path in READING:
            assert (await client.get(path, headers=foreign)).status_code == 401
            assert (await client.get(path, headers=foreign | BASIC)).status_code == 200
        assert (await client.get("/healthz", headers=foreign)).status_code == 200


async def test_off_loopback_reading_needs_the_token_whatever_the_host_header_says(world, monkeypatch):
    monkeypatch.setattr("socialrec.service.worker.is_loopback", lambda host: False)  # Tests open no public port.
    async with serving(world) as client:
        for path in READING:
            refused = await client.get(path, headers={"Authorization": "Basic !"})
            assert (refused.status_code, refused.headers["www-authenticate"][:5]) == (401, "Basic")
            assert {(await client.get(path, headers=way)).status_code for way in (BEARER, BASIC)} == {200}


async def test_listening_off_loopback_with_no_token_is_refused(world):
    with pytest.raises(SettingsError, match="SOCIALREC_API_TOKEN"):
        async with serving(world, http_host="0.0.0.0", api_token=None):
            pass


async def test_the_openapi_document_names_the_fields_that_the_replies_have(world):
    row = token(TWEET, created_at=iso(world.clock()))
    async with serving(world) as client:
        schemas = (await client.get("/openapi.json")).json()["components"]["schemas"]
        report = (await client.post(RECORD, json=row, headers=BEARER)).json()
        replies = {
            "Token": report,
            "Entry": report["entries"][0],
            "Object": report["entries"][0]["objects"][0],
            "Signal": report["signals"][0],
            "ListedToken": (await client.get("/v1/tokens")).json()["tokens"][0],
            "Linker": (await client.get("/v1/who", params={"url": TWEET})).json()["tokens"][0],
            "Job": (await client.post(RETRY, headers=BEARER)).json(),
            "Readiness": (await client.get("/readyz")).json(),
        }
    assert {name: set(reply) for name, reply in replies.items()} == {
        name: set(schemas[name]["properties"]) for name in replies
    }


async def test_every_route_that_reads_returns_what_the_openapi_document_says(world):
    row = token(TWEET, created_at=iso(world.clock()))
    async with serving(world) as client:
        described = (await client.get("/openapi.json")).json()
        await client.post(RECORD, json=row, headers=BEARER)
        job = (await client.post(RETRY, headers=BEARER)).json()
        assert described["paths"].keys() == OPERATIONS.keys()
        for path, operation in OPERATIONS.items():
            if "get" in described["paths"][path] and operation.media == "application/json":
                query = dict.fromkeys(operation.required, TWEET)
                reply = await client.get(path.format(address=row["address"], id=job["id"]), params=query)
                read = msgspec.json.decode(reply.content, type=operation.returns)
                assert json.loads(to_json(read)) == reply.json(), path
    schemas = described["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(described))) == schemas.keys()
    assert schemas["Object"]["properties"]["observed_at"] == {"type": "string", "format": "date-time"}


async def test_the_metrics_agree_with_the_sandboxs_bill(world):
    async with serving(world) as client:
        await client.post(RECORD, json=token(TWEET), headers=BEARER)
        families = text_string_to_metric_families((await client.get("/metrics")).text)
    values = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert values["socialrec_spent_usd_total", "x"] == float((await world.sandbox.bill()).usd)
    assert values["socialrec_tokens_converged_total",] == 1
