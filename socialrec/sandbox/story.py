"""A few invented launches for the demo, which tie together and whose links change afterwards."""

from datetime import UTC, datetime, timedelta

from socialrec.sandbox.facts import Fact, Page, TelegramChat, Token, Tweet, XUser
from socialrec.sandbox.invent import PRESENT
from socialrec.sandbox.providers.chain_bytes import wallet

_START = datetime.fromtimestamp(PRESENT, UTC) + timedelta(hours=2)
_ACCOUNT, _CHAT, _SITE = "https://x.com/demo_frog_sol", "https://t.me/demo_pond_chat", "https://demo-frog.fun/"
_FAMOUS_POST = "https://x.com/demo_celebrity/status/1928000000000000001"
_OWN_POST = "https://x.com/demo_frog_sol/status/1928000000000000002"
_TRACKER = "G-DEMOPOND01"


def _launch(hours: int, symbol: str, launcher: str, *links: str, graduated: bool = False) -> Token:
    twitter, telegram, website = (*links, "", "", "")[:3]
    return Token(
        wallet(f"demo token {hours}"),
        symbol=symbol,
        name=f"Demo {symbol.title()}",
        created_at=_START + timedelta(hours=hours),
        creator=wallet(f"demo launcher {launcher}"),
        graduated=graduated,
        twitter=twitter or None,
        telegram=telegram or None,
        website=website or None,
    )


LAUNCHES = (
    _launch(0, "NEWT", "c", "", "", "https://demo-newt.fun/"),
    _launch(3, "POND", "b", "", _CHAT, "https://demo-pond.fun/"),
    _launch(9, "TOAD", "a", _ACCOUNT, _CHAT, graduated=True),
    _launch(12, "CELEB", "d", _FAMOUS_POST),
    _launch(13, "FAME", "e", _FAMOUS_POST),
    _launch(20, "LILY", "a", _FAMOUS_POST),
    _launch(31, "FROG", "a", _ACCOUNT, _FAMOUS_POST, _SITE),
    _launch(32, "FROG", "f", _OWN_POST, "", _SITE),
)
HERO = LAUNCHES[-2].id
"""The token that shows the most."""

AT_LAUNCH: tuple[Fact, ...] = (
    *LAUNCHES,
    XUser("demo_frog_sol", name="Frog", bio="The next big frog. Fair launch.", link=_SITE, followers=412),
    XUser("demo_celebrity", name="A Celebrity", followers=48_000_000),
    Tweet(_FAMOUS_POST.rpartition("/")[2], author="demo_celebrity", text="I like frogs."),
    Tweet(_OWN_POST.rpartition("/")[2], author="demo_frog_sol", text="We are never selling."),
    TelegramChat("demo_pond_chat", name="The Pond", followers=230),
    Page(_SITE, title="FROG on Solana", text=f"Buy it here: {HERO}", links=[_ACCOUNT], trackers=[]),
    *(Page(f"https://demo-{name}.fun/", title=name.upper(), trackers=[_TRACKER]) for name in ("newt", "pond")),
)
LATER_AT = _START + timedelta(hours=36)
LATER: tuple[Fact, ...] = (
    XUser("demo_frog_sol", name="Gecko", bio="New project soon.", link="", followers=1_380),
    Tweet(_OWN_POST.rpartition("/")[2], state="gone"),
    Page(_SITE, state="gone"),
)
