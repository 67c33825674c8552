"""The YouTube client: recordings and odd replies are served by the sandbox, so they pass through all of it."""

from datetime import UTC, datetime

import bson
import pytest

from socialrec.model import Hold, Status, Target, utc_now
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.links import classify
from socialrec.platforms.youtube import client, parse
from socialrec.sandbox import facts
from socialrec.settings import Settings
from tests.support.items import damaged, fields_of, recorded

CHANNEL = "UC" + "a" * 22
IDS = [f"video{number:06}" for number in range(50)]
ITEM = {
    "id": IDS[0],
    "snippet": {"channelId": CHANNEL, "description": "t.me/frog", "customUrl": "frog", "thumbnails": {}},
    "statistics": {"viewCount": "5000000000", "subscriberCount": "0", "hiddenSubscriberCount": True},
}


async def test_fifty_videos_and_then_their_channels_take_a_request_each(rig):
    await rig.sandbox.script(*(facts.YouTubeVideo(key, author=f"by{key}", likes=3) for key in IDS[1:]))
    await rig.sandbox.script(facts.YouTubeVideo(IDS[0], state="gone"))
    gone, *videos = await rig.ask("youtube_video", *IDS)
    assert gone.status is Status.NOT_FOUND
    assert [video.rows[0].fields["platform_key"] for video in videos] == IDS[1:]
    channels = await rig.fetch([video.follow_ups[0].target for video in videos])
    assert [each.rows[0].id for each in channels] == [each.rows[0].fields["creator_id"] for each in videos]
    assert [each.rows[0].fields["handle"] for each in channels] == [f"by{key}" for key in IDS[1:]]
    assert (await rig.sandbox.bill())["youtube"].calls == 2
    assert await rig.sandbox.keys() == {"www.googleapis.com": {"youtube-secret"}}
    assert not any("secret" in request.path for request in await rig.sandbox.log())


@pytest.mark.parametrize("kind", ["youtube_handle", "youtube_user"])
@pytest.mark.parametrize("name", ["frog", "かえる"])
async def test_a_channel_found_by_name_also_answers_its_id(rig, kind, name):
    await rig.sandbox.script(facts.YouTubeChannel(name, user_id=CHANNEL))
    [by_name] = await rig.ask(kind, name)
    assert rig.call.extras == {Target("youtube_channel", CHANNEL): by_name}
    assert await rig.ask("youtube_channel", CHANNEL) == [by_name]


@pytest.mark.parametrize("path", ["@frog", "user/frog", "c/frog", f"channel/{CHANNEL}"])
async def test_a_channel_that_does_not_exist_is_not_found(rig, path):
    await rig.sandbox.script(facts.YouTubeChannel("frog", user_id=CHANNEL, state="gone"))
    [result] = await rig.fetch([classify(f"https://www.youtube.com/{path}").target])
    assert result.status is Status.NOT_FOUND


@pytest.mark.parametrize("path", ["c/Frog", "Frog"])
async def test_a_custom_name_leads_to_its_channel_without_the_key(rig, path):
    await rig.sandbox.script(facts.YouTubeChannel("frog", user_id=CHANNEL))
    [result] = await rig.fetch([classify(f"https://www.youtube.com/{path}").target])
    assert (result.status, result.redirect) == (Status.OK, f"https://www.youtube.com/channel/{CHANNEL}")
    assert await rig.sandbox.keys() == {}


@pytest.mark.parametrize(("status", "outcome"), [(429, Status.ERROR), (200, Status.INVALID)])
async def test_trouble_with_a_channels_page_pauses_nothing_and_leads_nowhere(rig, status, outcome):
    await rig.sandbox.fail("youtube", status, body='<link rel="canonical" href="https://example.com/">')
    [result] = await rig.ask("youtube_custom", "frog")
    assert (result.status, result.redirect) == (outcome, None)


async def test_an_item_without_its_id_is_invalid_and_spares_the_others(rig):
    await rig.reply_with("youtube", 200, {"items": [{"snippet": {}}, ITEM]})
    assert [each.status for each in await rig.ask("youtube_video", *IDS[:2])] == [Status.OK, Status.INVALID]
    assert (await rig.ask("youtube_handle", "frog"))[0].status is Status.INVALID


@pytest.mark.parametrize("body", [{}, [], {"items": "none"}, {"pageInfo": {"totalResults": 1}}])
async def test_a_reply_that_is_no_list_never_means_not_found(rig, body):
    await rig.reply_with("youtube", 200, body)
    with pytest.raises(Doubt) as raised:
        await rig.ask("youtube_video", IDS[0])
    assert raised.value.result.status is Status.INVALID


async def test_a_spent_quota_pauses_until_it_comes_back(rig):
    await rig.sandbox.configure(quotas={"youtube": 1})
    await rig.ask("youtube_video", IDS[0])
    with pytest.raises(Paused) as raised:
        await rig.ask("youtube_video", IDS[1])
    assert raised.value.hold is Hold.QUOTA
    assert raised.value.retry_after == pytest.approx(client.seconds_to_reset(utc_now()), abs=60)


@pytest.mark.parametrize(
    ("now", "hours"),
    [
        ("2026-01-10T07:00Z", 1),
        ("2026-07-10T06:00Z", 1),
        ("2026-03-08T08:00Z", 23),
        ("2026-11-01T07:00Z", 25),
    ],
)
def test_the_quota_comes_back_at_pacific_midnight_in_every_season(now, hours):
    assert client.seconds_to_reset(datetime.fromisoformat(now)) == hours * 3600


@pytest.mark.parametrize(
    ("status", "error", "hold"),
    [
        (
            400,
            {"errors": [{"reason": "badRequest"}], "details": [{"reason": "API_KEY_INVALID"}]},
            "credentials",
        ),
        (403, {"errors": [{"reason": "accessNotConfigured"}]}, "credentials"),
        (403, {"errors": [{"reason": "forbidden"}]}, "credentials"),
        (403, {"errors": [{"reason": "dailyLimitExceeded"}]}, "quota"),
        (403, {"errors": [{"reason": "rateLimitExceeded"}]}, "quota"),
    ],
)
async def test_our_own_trouble_is_told_by_its_reason(rig, status, error, hold):
    await rig.reply_with("youtube", status, {"error": error})
    with pytest.raises(Paused) as raised:
        await rig.ask("youtube_video", IDS[0])
    assert raised.value.hold == hold


async def test_a_server_error_is_for_the_probe_to_judge(rig):
    await rig.sandbox.reset(plain=False)
    await rig.sandbox.fail("youtube", 500, body="<html>", times=1)
    with pytest.raises(Doubt, match="http_500"):
        await rig.ask("youtube_video", IDS[0])
    assert (await rig.fetch([client.providers(rig.settings)[0].routes[0].probe]))[0].status is Status.OK


def test_without_a_key_the_missing_setting_is_named():
    assert client.providers(Settings())[0].missing_key == "youtube_api_key"


def test_hidden_counts_are_null_and_an_old_custom_name_is_no_handle():
    video, channel = fields_of(parse.read_video(ITEM))["content"], parse.read_channel(ITEM).rows[0].fields
    assert video["metrics_latest"] == {"views": 5_000_000_000, "likes": None, "replies": None}
    assert video["outbound_urls"] == ["https://t.me/frog"]
    assert (channel["metrics_latest"]["followers"], channel.get("handle")) == (None, None)


@pytest.mark.parametrize("read", [parse.read_video, parse.read_channel])
def test_every_field_but_the_id_is_optional(read):
    for item in damaged(ITEM):
        result = read(item | {"id": ITEM["id"]})
        assert result.status is Status.OK
        assert bson.encode({"rows": [row.fields for row in result.rows]})


async def test_recorded_video(rig):
    await rig.reply_with("youtube", 200, recorded("youtube/videos_one.json"))
    [result] = await rig.ask("youtube_video", "D-lhorsDlUQ")
    video = fields_of(result)["content"]
    assert video["title"] == "What are Actions on Google (Assistant on Air)"
    assert video["published_at"] == datetime(2019, 3, 21, 20, 37, 49, tzinfo=UTC)
    assert video["metrics_latest"] == {"views": 7920, "likes": 190, "replies": 32}
    assert video["media_urls"] == ["https://i.ytimg.com/vi/D-lhorsDlUQ/maxresdefault.jpg"]
    assert video["creator_id"] == "account:yt:UC_x5XG1OV2P6uZZ5FSM9Ttw"


async def test_recorded_channels_are_matched_by_id(rig):
    await rig.reply_with("youtube", 200, recorded("youtube/channels_two.json"))
    results = await rig.ask("youtube_channel", "UC_x5XG1OV2P6uZZ5FSM9Ttw", "UCK8sQmJBp8GCxrOtXWBpyEA")
    developers, google = (result.rows[0].fields for result in results)
    assert (developers["handle"], developers["data"]) == ("googledevelopers", {"country": "US"})
    assert google["metrics_latest"] == {"followers": 10_700_000, "posts": 2678, "views": 3_331_930_783}


async def test_recorded_unknown_video(rig):
    await rig.reply_with("youtube", 200, recorded("youtube/videos_unknown_id.json"))
    assert (await rig.ask("youtube_video", IDS[0]))[0].status is Status.NOT_FOUND


async def test_recorded_bad_key(rig):
    await rig.reply_with("youtube", 400, recorded("youtube/error_400_key_invalid.json"))
    with pytest.raises(Paused) as raised:
        await rig.ask("youtube_video", IDS[0])
    assert raised.value.hold is Hold.CREDENTIALS
