"""No cell of the past moves, whatever the world does afterwards."""

import random

import pytest

from socialrec.sandbox.facts import Page, Repo, TelegramChat, TikTokVideo, Tweet, XUser, YouTubeVideo
from tests.support.reading import exported, launching
from tests.support.urls import channel, profile, site, tiktok

OUTCOMES = {"gone", "other_handles", "handle_changed_owner"}
TARGETS = range(3)
URLS = [
    url
    for n in TARGETS
    for url in (
        *(profile(n), site(n), channel(n), tiktok(n), f"https://x.com/user_{n}/status/{100 + n}"),
        *(f"https://github.com/ann/frog{n}", f"https://youtu.be/AbCdEfGhIj{n}"),
    )
]


def random_world(chance, rows):
    """Every target anew: counts, texts, owners, and now and then a death."""

    def state(*bad):
        return chance.choice(bad) if chance.random() < 0.2 else "alive"

    def words():
        return f"Buy {chance.choice(rows)['address'] if rows else 'frogs'} now, says {chance.random()}. " * 2

    owners = chance.sample(range(4), len(TARGETS))
    for n, owner in zip(TARGETS, owners, strict=True):
        count = chance.randrange(10**6)
        user = {"user_id": str(900 + owner), "followers": count, "bio": words(), "link": site(chance.choice(TARGETS))}
        yield XUser(f"user_{n}", state=state("gone", "suspended"), **user)
        yield Tweet(str(100 + n), state=state("gone"), author=f"user_{n}", likes=count, text="Frogs")
        yield Page(site(n), state=state("gone"), text=words(), trackers=[f"G-ABC123XYZ{chance.randrange(3)}"])
        yield TelegramChat(f"channel_{n}", state=state("gone"), followers=count, bio=words())
        yield TikTokVideo(tiktok(n).rpartition("/")[2], likes=count)
        yield Repo(f"ann/frog{n}", state=state("gone"), stars=count, description=words())
        yield YouTubeVideo(f"AbCdEfGhIj{n}", state=state("gone"), likes=count)


async def cells(world, as_of, owed=()):
    found = {}
    for table in ("signals", "entries"):
        for row in await exported(world, table, as_of=as_of):
            kept = {name: value for name, value in row.items() if as_of or name not in OUTCOMES}
            if as_of or row["address"] not in owed:  # Owed parts fill their cells later.
                found[row["address"], row.get("url")] = kept
    return found


@pytest.mark.parametrize("seed", range(4))
async def test_no_cell_of_the_past_moves(world, seed):
    chance, rows, past = random.Random(seed), [], []
    keys = chance.choice([{}, {"x_api_key": None}])
    for _ in range(4):
        await world.sandbox.script(*random_world(chance, rows))
        for row in chance.sample(rows, min(2, len(rows))):
            row["links"].append(chance.choice(URLS))
        await world.refresh(*chance.sample(rows, len(rows) // 2), **keys)
        rows += [launching(world, *chance.sample(URLS, chance.randrange(4))) for _ in range(8)]
        assert (await world.record(*rows, **keys)).complete
        world.move_clock(minutes=10)
        owed = world.db.tokens.distinct("_id", {"owed_since": {"$exists": True}})
        past += [(as_of, await cells(world, as_of, owed)) for as_of in (None, "5m", world.clock())]
        world.move_clock(hours=chance.choice([0, 2, 400]), seconds=1)

    for as_of, before in past:
        now = await cells(world, as_of)
        moved = [
            (as_of, key, name, old, now[key][name])
            for key, row in before.items()
            for name, old in row.items()
            if now[key][name] != old
        ]
        assert moved == []
    assert await cells(world, "now") != await cells(world, None)
    await world.assert_clean()
