"""The GitHub client against the sandbox. Replies whose exact headers matter are replayed."""

import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import attrs
import bson
import httpx
import pytest

from socialrec.model import FollowUp, Hold, Status, Target
from socialrec.net import open_http
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.github import client, parse
from socialrec.sandbox import facts
from socialrec.settings import Settings
from tests.support.items import damaged, fields_of, recorded
from tests.support.rig import Rig

REPO = {
    "id": 7,
    "full_name": "Ann/frog",
    "owner": {"id": 8, "login": "Ann"},
    "description": None,
    "homepage": "",
    "license": {"spdx_id": "MIT"},
    "topics": ["frogs"],
}
USER = {"id": 8, "login": "Ann", "blog": "ann.example.com", "bio": None, "twitter_username": "ann"}


@asynccontextmanager
async def replaying(*replies):
    """A rig with no server, whose requests get these replies in turn."""
    waiting = iter(replies)

    def answer(_):
        reply = next(waiting)
        body = httpx.ByteStream(json.dumps(reply["body"]).encode())
        return httpx.Response(reply["status"], headers=reply.get("headers"), stream=body)

    async with open_http(None, transport=lambda _: httpx.MockTransport(answer)) as http:
        yield Rig(None, http)


async def paused(rig):
    with pytest.raises(Paused) as raised:
        await rig.ask("github_repo", "ann/frog")
    return raised.value


@pytest.mark.parametrize(("token", "quota"), [("github-secret", 5000), (None, 60)])
async def test_a_repository_and_its_owner_take_two_requests_with_or_without_a_token(rig, token, quota):
    rig.settings = attrs.evolve(rig.settings, github_token=token)
    await rig.sandbox.script(facts.Repo("ann/frog", stars=12), facts.GitHubUser("ann", followers=3))
    [repo] = await rig.ask("github_repo", "ann/frog")
    [owner] = await rig.fetch([repo.follow_ups[0].target])
    assert fields_of(repo)["content"]["metrics_latest"]["stars"] == 12
    assert fields_of(owner)["account"]["metrics_latest"]["followers"] == 3
    assert owner.rows[0].id == repo.follow_ups[0].expect == repo.rows[0].fields["creator_id"]
    assert (await rig.sandbox.bill())["github"].requests == 2
    assert await rig.sandbox.keys() == ({"api.github.com": {token}} if token else {})
    [provider] = client.providers(rig.settings)
    assert (provider.quota.requests, provider.missing_key) == (quota, None)


async def test_a_renamed_repository_is_followed_with_the_token_and_answers_its_new_name(rig):
    await rig.sandbox.script(facts.Repo("ann/frog", renamed_to="bob/toad"))
    [old] = await rig.ask("github_repo", "ann/frog")
    assert rig.call.extras == {Target("github_repo", "bob/toad"): old}
    assert [request.headers["authorization"] for request in await rig.sandbox.log()] == ["Bearer github-secret"] * 2
    assert await rig.ask("github_repo", "bob/toad") == [old]
    assert rig.call.extras == {}


@pytest.mark.parametrize(
    ("state", "status", "reason"),
    [("gone", "not_found", None), ("suspended", "blocked", "legal"), ("refused", "blocked", "tos")],
)
async def test_a_missing_or_removed_repository_is_its_own_state(rig, state, status, reason):
    await rig.sandbox.script(facts.Repo("ann/frog", state=state))
    [result] = await rig.ask("github_repo", "ann/frog")
    assert (result.status, result.reason) == (status, reason)


async def test_a_private_repository_that_our_token_can_see_is_not_stored(rig):
    await rig.reply_with("github", 200, REPO | {"private": True})
    [result] = await rig.ask("github_repo", "ann/old")
    assert (result.status, result.rows, rig.call.extras) == (Status.NOT_FOUND, (), {})


@pytest.mark.parametrize(("kind", "key"), [("github_repo", "ann/frog"), ("github_owner", "ann")])
async def test_a_reply_without_an_id_is_invalid(rig, kind, key):
    await rig.sandbox.fail("github", "no_identity")
    [result] = await rig.ask(kind, key)
    assert (result.status, result.rows) == (Status.INVALID, ())


async def test_the_last_request_of_the_hour_keeps_its_result_and_stops_the_next(rig):
    await rig.sandbox.configure(quotas={"github": 2})
    await rig.ask("github_owner", "ann")
    assert rig.call.slowdowns == []
    [result] = await rig.ask("github_owner", "bob")
    assert (result.status, rig.call.slowdowns) == (Status.OK, [pytest.approx(3600, abs=60)])
    trouble = await paused(rig)
    assert (trouble.hold, trouble.retry_after) == (Hold.QUOTA, pytest.approx(3600, abs=60))


@pytest.mark.parametrize(("status", "told", "wait"), [(403, "7", 7), (403, "", 60), (429, "7", 7)])
async def test_a_secondary_limit_waits_as_told_or_a_minute(status, told, wait):
    body = {"message": "You have exceeded a secondary rate limit"}
    headers = {"retry-after": told, "x-ratelimit-remaining": "4000", "x-ratelimit-reset": "9999999999"}
    async with replaying({"status": status, "headers": headers, "body": body}) as rig:
        trouble = await paused(rig)
    assert (trouble.hold, trouble.retry_after) == (Hold.QUOTA, wait)


async def test_a_bad_token_is_our_trouble(rig):
    await rig.sandbox.fail("github", 401)
    assert (await paused(rig)).hold is Hold.CREDENTIALS


async def test_one_organisations_refusal_is_not_taken_for_a_bad_token():
    async with replaying({"status": 403, "body": {"message": "It has an IP allow list"}}) as rig:
        with pytest.raises(Doubt, match="http_403"):
            await rig.ask("github_repo", "ann/frog")


async def test_a_server_error_is_for_the_probe_to_judge(rig):
    await rig.sandbox.reset(plain=False)
    await rig.sandbox.fail("github", 502, times=1)
    with pytest.raises(Doubt, match="http_502"):
        await rig.ask("github_repo", "ann/frog")
    assert (await rig.fetch([client.providers(Settings())[0].routes[0].probe]))[0].status is Status.OK


@pytest.mark.parametrize(("read", "reply"), [(parse.read_repo, REPO), (parse.read_owner, USER)])
def test_every_field_but_the_id_is_optional(read, reply):
    for broken in damaged(reply):
        result = read(broken | {"id": reply["id"]})
        assert result.status is Status.OK
        assert bson.encode({"rows": [row.fields for row in result.rows]})


def test_an_owners_blog_and_x_handle_become_links():
    links = fields_of(parse.read_owner(USER))["account"]["outbound_urls"]
    assert links == ["https://ann.example.com/", "https://x.com/ann"]


async def test_recorded_rename_and_repository():
    replies = recorded("github/repo_301_renamed.http.json"), recorded("github/repo_ok.http.json")
    async with replaying(*replies) as rig:
        [result] = await rig.ask("github_repo", "ann/frog")
    repo = fields_of(result)["content"]
    assert (repo["platform_key"], repo["title"]) == ("3544490", "PyGithub/PyGithub")
    assert repo["metrics_latest"] == {"stars": 7122, "forks": 1793, "watchers": 111, "open_issues": 357}
    assert repo["outbound_urls"] == ["https://pygithub.readthedocs.io/"]
    assert repo["data"]["pushed_at"] == datetime(2024, 12, 19, 12, 1, 11, tzinfo=UTC)
    assert result.follow_ups == (FollowUp(Target("github_owner", "pygithub"), expect="account:gh:11288996"),)


def test_recorded_organisation_is_stored_without_its_email():
    account = fields_of(parse.read_owner(recorded("github/user_organization.json")))["account"]
    assert (account["platform_key"], account["handle"], account["name"]) == ("107424", "jenkinsci", "Jenkins")
    assert account["metrics_latest"] == {"followers": 0, "following": 0, "repos": 2424}
    assert "googlegroups" not in repr(account)


async def test_recorded_missing_user():
    async with replaying(recorded("github/user_404.http.json")) as rig:
        assert (await rig.ask("github_owner", "ann"))[0].status is Status.NOT_FOUND


async def test_recorded_rate_limit_that_names_no_reset_waits_a_minute():
    async with replaying(recorded("github/rate_limit_403.http.json")) as rig:
        trouble = await paused(rig)
    assert (trouble.hold, trouble.retry_after) == (Hold.QUOTA, 60)
