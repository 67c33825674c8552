"""A token is found in whatever a trader has on the clipboard."""

import pytest

from socialrec import InputError, open_reader
from tests.support.reading import launch
from tests.support.world import new_address

MINT = "4ABj7qnBbKWFhFzw47nyWnq1K98JRtFxd7TdXqwmpump"
SOL = "So11111111111111111111111111111111111111112"
POOL = "GaX2gPTyv8nqHrjHMdzW7JwVDz69eKTrKfewKRXThMJe"


async def test_links_and_messages_that_hold_an_address_lead_to_its_token(world):
    await world.record(launch(0, address=MINT), launch(1, address=SOL))
    pastes = (
        f"https://pump.fun/coin/{MINT}?include-nsfw=true",
        f"pump.fun/{MINT}",
        f"https://dexscreener.com/solana/{MINT.lower()}",
        f"https://dexscreener.com/solana/{MINT}?maker={new_address()}",
        f"https://solscan.io/token/{MINT}#holders",
        f"https://birdeye.so/token/{MINT}/{POOL}?chain=solana",
        f"https://gmgn.ai/sol/token/aBcD1234_{MINT}",
        f"https://raydium.io/swap/?inputMint={SOL}&outputMint={MINT}",
        f"CA: {MINT}",
        f"ca:{MINT}.",
        f"\u2066{MINT[:20]}\u200b{MINT[20:]}\u2069\n",
        f"🚀 $FROG is live!\npool {POOL}\n`{MINT}`\nhttps://x.com/frog",
    )
    async with open_reader(world.settings) as reader:
        assert {text: (await reader.token(text)).address for text in pastes} == dict.fromkeys(pastes, MINT)
        assert (await reader.related(pastes[0])).address == MINT
        assert await reader.token(f"https://jup.ag/swap/{SOL}-{POOL}") is None


async def test_what_holds_no_address_is_refused_with_the_reason(world):
    await world.record(launch(0, address=MINT))
    async with open_reader(world.settings) as reader:
        for text, reason in (
            (f"{MINT[:4]}…{MINT[-4:]}", "shortened"),
            (f"https://dexscreener.com/solana/{POOL.lower()}", "pool"),
            ("https://x.com/frog", "socialrec who"),
            (MINT + "x", "45 characters"),
            ("\ud800", "empty"),
        ):
            with pytest.raises(InputError, match=reason):
                await reader.token(text)
