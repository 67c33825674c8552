"""Facts whose replies are true but easy to misread."""

from decimal import Decimal

import pytest

from socialrec.sandbox.facts import TelegramChat, Tweet, XUser

X = "api.twitterapi.io/twitter"
FX = "api.fxtwitter.com/2"


async def tweet(ask, tweet_id):
    return (await ask(f"{X}/tweets?tweet_ids={tweet_id}")).json()["tweets"][0]


async def handles_by_id(ask, user_id):
    paid = (await ask(f"{X}/user/batch_info_by_ids?userIds={user_id}")).json()["users"]
    free = (await ask(f"{FX}/profile/id:{user_id}")).json().get("user")
    return [user["userName"] for user in paid], free and free["screen_name"]


@pytest.mark.parametrize("author", ["Ann", None])
async def test_an_id_and_its_posts_follow_each_rename(sandbox, ask, author):
    await sandbox.script(Tweet("7", author=author))
    first = (await tweet(ask, "7"))["author"]
    old = first["userName"]
    for new in ("Bea", "Cat", first["userName"]):
        await sandbox.script(XUser(new, user_id=first["id"]))
        await sandbox.clear_bill()
        assert (await ask(f"{X}/user/info?userName={old}")).json()["msg"] == "user not found"
        assert (await ask(f"{FX}/profile/{old}")).status_code == 404
        assert await handles_by_id(ask, first["id"]) == ([new], new)
        bill = await sandbox.bill()
        assert (bill.usd, bill.lookups, bill.failed_lookups) == (Decimal("0.00033"), 4, 0)
        now = (await tweet(ask, "7"))["author"]
        assert (now["userName"], now["id"], now["createdAt"]) == (new, first["id"], first["createdAt"])
        old = new


async def test_an_id_does_not_lead_to_the_next_owner_of_its_handle(sandbox, ask):
    await sandbox.script(XUser("ann", user_id="1"), XUser("ann", user_id="2"))
    assert await handles_by_id(ask, "1") == ([], None)
    await sandbox.script(XUser("bea", user_id="1"))
    assert [await handles_by_id(ask, one) for one in "12"] == [(["bea"], "bea"), (["ann"], "ann")]


async def test_an_age_gated_tweet_is_unavailable_only_at_fxtwitter(sandbox, ask):
    await sandbox.script(Tweet("7", age_gated=True))
    reply = await ask(f"{FX}/status/7")
    status = reply.json()["status"]
    assert (reply.status_code, status["type"], status["reason"]) == (404, "tombstone", "unavailable")
    assert (await tweet(ask, "7"))["id"] == "7"
    assert (await sandbox.bill()).lookups == 2


async def test_an_article_leaves_its_tweet_without_words(sandbox, ask):
    await sandbox.script(Tweet("7", article="Otters", text="They float."))
    status, paid = (await ask(f"{FX}/status/7")).json()["status"], await tweet(ask, "7")
    article, [link] = status["article"], paid["entities"]["urls"]
    assert (status["text"], article["title"], article["preview_text"]) == ("", "Otters", "They float.")
    assert link["expanded_url"] == f"https://x.com/i/article/{article['id']}"
    assert paid["text"] == status["raw_text"]["text"] == link["url"]
    assert (await sandbox.bill()).usd == Decimal("0.00015")


async def test_a_wiped_profile_has_an_empty_bio_and_a_null_website(sandbox, ask):
    await sandbox.script(XUser("ann", bio="", link=""))
    free, paid = (await ask(f"{FX}/profile/ann")).json()["user"], (await ask(f"{X}/user/info?userName=ann")).json()
    assert (free["description"], free["website"]) == (paid["data"]["description"], paid["data"]["url"]) == ("", None)
    assert (await sandbox.bill()).usd == Decimal("0.00018")


async def test_an_embedded_author_can_hide_only_the_website(sandbox, ask):
    await sandbox.script(
        XUser("ann", bio="Hi", link="https://a.example/", embedded_link=False), Tweet("7", author="ann")
    )
    author = (await tweet(ask, "7"))["author"]
    assert (author["description"], "profile_bio" in author, "a.example" in str(author)) == ("Hi", False, False)
    assert "https://a.example/" in (await ask(f"{X}/user/info?userName=ann")).text
    assert (await sandbox.bill()).usd == Decimal("0.00033")


async def test_a_hidden_channel_has_a_bare_card_and_a_reserved_name_none(sandbox, ask):
    await sandbox.script(TelegramChat("shy", kind="hidden_channel"), TelegramChat("odd", kind="reserved"))
    assert (await ask("t.me/s/shy")).headers["location"] == "https://t.me/shy"
    card = (await ask("t.me/shy")).text
    assert ("you can view posts by" in card, "tgme_page_title" in card) == (True, False)
    for url in ("t.me/s/odd", "t.me/odd"):
        reply = await ask(url)
        assert (reply.status_code, reply.headers["location"]) == (302, "//telegram.org/")
    bill = await sandbox.bill()
    assert (bill.calls, bill.lookups, bill.failed_lookups) == (3, 3, 0)


async def test_custom_emoji_push_the_newest_post_past_a_megabyte(sandbox, ask):
    await sandbox.script(TelegramChat("buys", posts=["Buy"] * 20, custom_emoji=350))
    assert (await ask("t.me/s/buys")).content.index(b'data-post="buys/20"') > 1_000_000
    assert (await sandbox.bill()).lookups == 1
