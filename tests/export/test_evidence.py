import json

from warcio.archiveiterator import ArchiveIterator

from socialrec.sandbox.facts import Page, ShortLink, Token, Tweet
from tests.support.urls import profile, site
from tests.support.world import new_address, token


def responses_in(path):
    with path.open("rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        return {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in records
            if record.rec_type == "response"
        }


async def test_the_file_has_every_reply_behind_the_token_and_no_other_and_no_key(world, tmp_path):
    await world.sandbox.script(
        Token(address := new_address(), twitter="https://x.com/ann/status/7", website="https://bit.ly/frog"),
        Tweet("7", text="Frogs!"),
        ShortLink("https://bit.ly/frog", destination=site(1)),
        Page(site(1), body=b"<title>\xff Frog</title>"),
    )
    await world.record(address, token(profile(9)), x_api_key="hunter2hunter2")
    await world.sandbox.clear_bill()
    done = await world.command("evidence", address, "-o", path := tmp_path / "frog.warc.gz", "--json")
    assert json.loads(done.stdout)["without_reply"] == 0 and await world.calls() == 0
    responses = responses_in(path)
    assert responses[site(1)] == b"<title>\xff Frog</title>"
    assert b"Frogs!" in responses["https://api.twitterapi.io/twitter/tweets?tweet_ids=7"]
    hosts = {url.split("/")[2] for url in responses}
    assert hosts >= {"api.jup.ag", "api.dexscreener.com", "bit.ly", "rdap.verisign.com", "urlscan.io"}
    assert not any("user_9" in url for url in responses) and "hunter2" not in str(list(world.db.replies.find()))


async def test_a_token_that_is_not_stored_leaves_no_file(world, tmp_path):
    done = await world.command("evidence", new_address(), "-o", tmp_path / "none.warc.gz")
    assert done.returncode == 1 and "is not stored" in done.stderr and not list(tmp_path.iterdir())
