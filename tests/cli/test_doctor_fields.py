"""`doctor --live` names the field that differs, and saves the replies."""

import json
from collections import defaultdict
from functools import partial

import attrs
import pytest

from socialrec.doctor import diagnose
from socialrec.doctor.fields import IN_PAGE, differences, expected, fields_in, step
from socialrec.doctor.report import bug_report
from socialrec.errors import UpstreamError
from socialrec.model import Exchange, Reply, utc_now
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.providers.call import read_again
from socialrec.platforms.tape import Playback, TapeEnded
from socialrec.sandbox.facts import Community
from socialrec.sources.upstream import Paces
from socialrec.sources.upstreams import BONK, client_of
from socialrec.store import open_database
from socialrec.store.replies import read_replies
from tests.support.world import with_changes


def exchange(body, headers=b""):
    return Exchange("GET", "https://api.example/", 200, headers, json.dumps(body).encode(), utc_now())


def route(diagnosis, provider, kind):
    return next(r for each in diagnosis.providers if each.name == provider for r in each.routes if r.name == kind)


def without(value, unwanted, path=""):
    if isinstance(value, dict):
        kept = (key for key in value if step(path, key) != unwanted)
        return {key: without(value[key], unwanted, step(path, key)) for key in kept}
    if isinstance(value, list):
        return [without(each, unwanted, step(path, None)) for each in value if step(path, None) != unwanted]
    return value


async def fields_read(reply, read):
    """The fields without which the reply is read otherwise."""

    def spoiled(each, path):
        if not fields_in([each]):
            return each
        return attrs.evolve(each, body=json.dumps(without(json.loads(each.body), path)).encode())

    async def read_without(path):
        return await read(attrs.evolve(reply, exchanges=tuple(spoiled(each, path) for each in reply.exchanges)))

    whole, needed, unread = await read_without(None), {}, ()
    for path, kinds in sorted(fields_in(reply.exchanges).items()):
        if path.startswith(unread):
            continue
        if kinds != {"null"} and await read_without(path) != whole:
            needed[path] = min(kinds - {"null"})
        else:
            unread += (f"{path}.", f"{path}[]")
    return needed


async def shapes_read(world):
    diagnosis, found = await diagnose(world.settings, live=True), {}
    assert [each for one in diagnosis.findings for each in (one, *one.routes) if each.state == "failed"] == []
    services = {service.name: service for service in Catalog(world.settings).all_services}
    async with open_database(world.settings) as database:
        replies = await read_replies(database, world.db.replies.distinct("_id"))

    async def by_route(service, reply):
        return (await read_again(service.route, reply)).results

    async def by_upstream(part, reply):
        try:
            return await client_of(part, Playback(reply), Paces(world.settings)).read([BONK])
        except UpstreamError, TapeEnded:
            return None

    for reply in replies:
        service = services.get(f"{reply.provider} {reply.kind}")
        if service and service.provider.name != "web":  # A site's content is its own affair.
            [result] = (await by_route(service, reply)).values()
            in_page = {path: "found" for path in fields_in([], result) if path.startswith(IN_PAGE)}
            found[service.name] = await fields_read(reply, partial(by_route, service)) or in_page
    for part in ("solana", "jupiter", "dexscreener", "solanatracker"):
        reply = Reply(id="", provider=part, kind=part, targets=(), exchanges=diagnosis.replies[part])
        found[part] = await fields_read(reply, partial(by_upstream, part))
    return found, [note for one in diagnosis.findings for each in (one, *one.routes) for note in each.differences]


async def test_the_expected_fields_are_those_that_the_parsers_read(world, tmp_path):
    found, notes = defaultdict(list), []
    for snake_case in (False, True):  # A community's creator comes in two spellings.
        await world.start_over()
        await world.sandbox.script(Community("1493446837214187523", snake_case=snake_case))
        shapes, more = await shapes_read(world)
        notes += more
        for name, shape in shapes.items():
            found[name] += [shape] * (shape not in found[name])
    (tmp_path / "expected.json").write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")
    assert found == expected(), f"if a parser has changed, copy {tmp_path}/expected.json to socialrec/doctor/"
    assert notes == []


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"items": [{"id": "1", "likes": None, "new": 1}]}, ()),
        ({"items": [{"id": 1, "likes": 2}]}, ("items[].id is number, not text",)),
        ({"items": [{"id": "1", "likeCount": 2}]}, ("items[].likes is missing (there is likeCount)",)),
        ({"items": []}, ("items has no items",)),
        ({"data": {}}, ("items is missing",)),
    ],
)
def test_differences(body, said):
    wanted = {"items": "list", "items[]": "object", "items[].id": "text", "items[].likes": "number"}
    assert differences(wanted, fields_in([exchange(body)])) == said


async def test_a_renamed_field_is_named_and_its_reply_is_saved_without_the_key(world, tmp_path):
    await world.sandbox.fail("twitterapi", "renamed_field", path="/tweets")
    await world.sandbox.fail("jupiter", "no_identity")
    await world.sandbox.fail("github", 500, body='{"message": "bad token key-of-github"}')
    saved, keys = tmp_path / "report.json", {"github_token": "key-of-github"}
    done = await world.command("doctor", "--live", "--platforms", "x,gh", "--save", saved, **keys)
    assert done.returncode == 1
    assert "tweets[].id is missing (there is id_v2)" in done.stdout and "[].id is missing\n" in done.stdout
    replies = json.loads(saved.read_text())["replies"]
    assert json.loads(replies["twitterapi x_tweet"][0]["body"])["tweets"][0]["id_v2"] == "20"
    assert "bad token [secret]" in replies["github github_repo"][0]["body"]
    assert not any(key in saved.read_text() + done.stdout for key in ("key-of-github", world.settings.x_api_key))


async def test_one_broken_route_is_told_from_the_others_of_its_provider(world):
    await world.sandbox.fail("twitterapi", "no_identity", path="/community")
    await world.sandbox.fail("telegram", "no_identity")
    diagnosis = await diagnose(with_changes(world.settings, platforms=["x", "tg"]), live=True)
    assert [route(diagnosis, "twitterapi", kind).state for kind in ("x_tweet", "x_community")] == ["ok", "failed"]
    assert "community_info.id is missing" in route(diagnosis, "twitterapi", "x_community").differences
    assert "the page gave no title" in route(diagnosis, "telegram", "tg_channel").differences


async def test_a_report_hides_the_key_of_a_node_cookies_and_what_an_account_is_sent(world):
    settings = with_changes(world.settings, solana_rpc_url="https://node.example/v2/path-key-1?api-key=query-key-2")
    body = {
        "error": "path-key-1 query-key-2",
        "urlSigningSecretKey": "signing-3",
        "url": "https://a/?signature=signed-4",
    }
    replies = {"solana": (exchange(body, b"Set-Cookie: id=cookie-5\r\nContent-Type: application/json"),)}
    report = bug_report(attrs.evolve(await diagnose(settings), replies=replies), settings)
    [saved] = json.loads(report)["replies"]["solana"]
    assert saved["headers"] == {"Content-Type": "application/json"}
    assert json.loads(saved["body"]) == {
        "error": "[secret] [secret]",
        "urlSigningSecretKey": "[secret]",
        "url": "https://a/?signature=[secret]",
    }
