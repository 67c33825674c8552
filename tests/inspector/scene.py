"""What the browser tests find stored."""

from datetime import timedelta

from socialrec.sandbox.facts import Domain, Page, TelegramChat, Token, Tweet, XUser
from socialrec.sandbox.providers import chain_bytes
from tests.support.reading import LAUNCH, launch
from tests.support.world import new_address, token

API_TOKEN, DAILY_CAP = "a-token-for-the-tests", "0.001"
HOSTILE = "</title></text><script>alert(1)</script><img src=/loaded onerror=alert(1)>\"'{{7*7}}"
ACCOUNT, CHAT, SITE, POST = "https://x.com/frog", "https://t.me/pond", "https://frog.com/", "https://x.com/ann/status/7"
ODD_SITE = "https://odd.com/a\"onmouseover='alert(1)'" + "x" * 900
SITE_BODY = "<title>Frog</title><script>alert(2)</script><p>Buy the frog</p>"


async def record_scene(world):
    await world.sandbox.reset(plain=True)
    long, wallet = "W" * 400, chain_bytes.wallet("frog")
    await world.sandbox.script(
        XUser("frog", user_id="5433", bio="first bio", followers=90),
        TelegramChat("pond", followers=90),
        Page(SITE, body=SITE_BODY, headers={"Content-Type": "text/html"}),
        Tweet("7", author="ann", text=HOSTILE + long, links=["javascript:alert(1)"], photo="https://odd.com/a.png"),
        XUser("ann", name=HOSTILE, bio="\u202e" + HOSTILE, link="javascript:alert(1)", followers=90),
        TelegramChat("odd", name=HOSTILE, bio=HOSTILE),
        Page(ODD_SITE, pattern="landing", title=HOSTILE, text=HOSTILE, links=["data:text/html,x", ODD_SITE]),
        Domain("odd.com", registrar=HOSTILE + long),
        XUser("banned", state="suspended"),
    )
    first = Token(
        new_address(), symbol="TOAD", created_at=LAUNCH, twitter=ACCOUNT, telegram=CHAT, creator=wallet, graduated=True
    )
    await world.sandbox.script(first)
    hero = launch(600, ACCOUNT, "https://x.com/pumpdotfun", SITE, symbol="FROG", creator=wallet)
    many = [launch(minute, f"https://www.bbc.com/news/{minute % 2}", symbol="USOH") for minute in range(117)]
    texts = {"symbol": HOSTILE, "name": HOSTILE, "description": HOSTILE, "image": "https://odd.com/a.png"}
    texts["creator"] = new_address()
    odd = [launch(minute, POST, "https://x.com/ann", "https://t.me/odd", ODD_SITE, **texts) for minute in (700, 701)]
    others = [launch(1, CHAT, symbol="POND"), launch(2, "https://x.com/pumpdotfun"), launch(3, "https://x.com/banned")]
    await world.record(first.id, hero, *many, *odd, *others, budget=1, budget_name=HOSTILE)
    world.db.accounts.update_many({}, {"$push": {"outbound_urls": "javascript:alert(1)"}})

    unread = {"pending": "https://www.tiktok.com/@held", "skipped": "https://www.instagram.com/skipped/"}
    earlier = {state: launch(4, url, symbol=state.upper()) for state, url in unread.items()}
    await world.record(earlier["pending"], daily_budget=DAILY_CAP)
    await world.record(earlier["skipped"], paid=False)
    await world.sandbox.script(
        XUser("banned"), XUser("frog", user_id="5433", bio=HOSTILE, followers=90), Page(SITE, state="gone")
    )
    later = {state: launch(800, url) for state, url in unread.items()}
    # A handle is asked about anew only for a token that launched well after the last look.
    later["suspended"] = token("https://x.com/banned", created_at=(world.clock() + timedelta(hours=2)).isoformat())
    await world.record(*later.values(), budget=1, budget_name="later")
    await world.refresh(hero, budget=1, budget_name="again")
    earlier["suspended"] = others[-1]
    return {
        "hero": hero["address"],
        "first": first.id,
        "wallet": wallet,
        "many": [row["address"] for row in many],
        "odd": odd[-1]["address"],
        "odd_wallet": texts["creator"],
        "after_unread": [(earlier[state]["address"], later[state]["address"]) for state in later],
    }
