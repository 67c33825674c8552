import json

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from socialrec.sandbox.facts import TelegramChat, Tweet
from tests.support.shared import sample

MINT = "M" * 43
X = "api.twitterapi.io/twitter"
YOUTUBE = "www.googleapis.com/youtube/v3"
RUNS = "api.apify.com/v2/actors/{}/run-sync-get-dataset-items"


def fields(value, path=""):
    """The path and type of every field that is not null."""
    if isinstance(value, dict):
        return {found for name, item in value.items() for found in fields(item, f"{path}.{name}")}
    if isinstance(value, list):
        return {found for item in value for found in fields(item, path)}
    return set() if value is None else {(path, "number" if type(value) in (int, float) else type(value))}


@pytest.mark.parametrize(
    ("recording", "url", "body"),
    [
        ("twitterapi-io/tweets_quote.json", f"{X}/tweets?tweet_ids=1", None),
        ("fxtwitter/v1_status_video.json", "api.fxtwitter.com/status/20", None),
        ("youtube/videos_one.json", f"{YOUTUBE}/videos?part=snippet,statistics,contentDetails&id=a", None),
        ("youtube/channels_two.json", f"{YOUTUBE}/channels?part=snippet,statistics&forHandle=a", None),
        ("github/repo_ok.http.json", "api.github.com/repos/a/b", None),
        ("github/user_organization.json", "api.github.com/users/a", None),
        ("rdap/com_registry.json", "rdap.verisign.com/com/v1/domain/a.com", None),
        ("urlscan/search_hits.http.json", "urlscan.io/api/v1/search/?q=page.domain:a.com", None),
        ("jupiter/search_new_pumpfun_token.json", f"api.jup.ag/tokens/v2/search?query={MINT}", None),
        ("dexscreener/tokens_v1_with_info.json", f"api.dexscreener.com/tokens/v1/solana/{MINT}", None),
        (
            "apify-tiktok/vendor_example_profile_slideshow.json",
            RUNS.format("clockworks~tiktok-scraper"),
            {"profiles": ["a"]},
        ),
        (
            "apify-instagram/posts_full_reel_and_carousel.json",
            RUNS.format("apify~instagram-scraper"),
            {"directUrls": ["https://www.instagram.com/p/A/"]},
        ),
        (
            "apify-reddit/post_and_comment.json",
            RUNS.format("trudax~reddit-scraper-lite"),
            {"startUrls": [{"url": "https://www.reddit.com/comments/a"}], "includeMediaLinks": True},
        ),
    ],
)
async def test_replies_have_the_fields_and_types_of_the_recordings(sandbox, ask, recording, url, body):
    recorded = json.loads(sample(recording).read_bytes())
    real = fields(recorded["body"] if ".http." in recording else recorded)
    await sandbox.reset(plain=True)
    await sandbox.script(Tweet("1", quotes="2"))
    played = fields((await ask(url, body)).json())
    documented = ("profile_bio", "tweet.type", "author.statuses", "author.website", ".telegram", ".website")
    assert {path for path, _ in played - real if not any(part in path for part in documented)} == set()
    assert len(played & real) >= 10


@pytest.mark.parametrize(
    ("recording", "path", "chat"),
    [
        ("feed_channel", "s/a", TelegramChat("a")),
        ("card_channel", "a", TelegramChat("a")),
        ("card_bot", "a", TelegramChat("a", kind="bot")),
        ("card_group", "a", TelegramChat("a", kind="group")),
        ("card_nonexistent", "a", TelegramChat("a", state="gone")),
    ],
)
async def test_telegram_pages_use_only_the_classes_of_the_recordings(sandbox, ask, recording, path, chat):
    def classes(html):
        names = {name for node in Html(html).css("[class]") for name in node.attributes["class"].split()}
        return {name for name in names if name.startswith(("tgme_", "counter_"))}

    real = classes(sample(f"telegram/{recording}.html").read_text())
    await sandbox.script(chat)
    played = classes((await ask(f"t.me/{path}")).text)
    assert played - real == set()
    assert len(played) >= 8
