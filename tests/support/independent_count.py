"""Checks the signals against a count that shares no code with them.

Posts, Telegram names and images are counted from the input's raw text, and accounts, sites and trackers from
the public collections, without the fields that the signals' own queries use.
"""

import re
from base64 import b32decode
from collections import defaultdict
from datetime import datetime
from urllib.parse import unquote, urlsplit

from socialrec.platforms.web.sites import own_domain
from socialrec.reports.reading import read_facts
from socialrec.reports.sharing import Timelines
from socialrec.reports.signals import signals_of
from socialrec.reports.token import token_report
from socialrec.sandbox.invent import base58
from socialrec.store import open_database
from socialrec.store.tokens import to_token

RAW = {
    "x_tweet": re.compile(r"(?:\bx|twitter)\.com/+(?:[\w@]+|i/web)/status/(\d+)", re.IGNORECASE),
    "tg_channel": re.compile(r"\bt\.me/+(?:s/)?@?(?!joinchat)([a-z]\w{3,31})\b", re.IGNORECASE),
}
IMAGE = re.compile(r"\b(Qm\w{44}|bafybei\w{52})(?:\.ipfs[\w.]+/?)?(?:[?&]|$)")


def older_spelling(cid):
    return cid if cid[0] == "Q" else base58(int.from_bytes(b32decode(cid[1:].upper() + "======")[2:]))


def from_raw_text(rows, db):
    """Only the store knows where a short link led."""
    stored = {token["address"]: token["social_urls"] for token in db.tokens.find()}
    for row in rows:
        led_to = [entry["resolved_url"] or entry["url"] for entry in stored[row["address"]]]
        for text in filter(None, (row["twitter"], row["telegram"], row["website"], *led_to)):
            for kind, pattern in RAW.items():
                yield from (("raw", f"{kind}:{key.lower()}", row["address"]) for key in pattern.findall(text))
        if image := IMAGE.search(unquote(row["image"] or "")):
            yield "raw", f"ipfs:{older_spelling(image[1])}", row["address"]


def from_collections(db):
    pages = {row["_id"]: row for row in db.contents.find({"subtype": "site"})}
    leads_to = {
        (token["address"], entry["url"]): entry["resolved_url"] or entry["url"]
        for token in db.tokens.find()
        for entry in token["social_urls"]
    }
    for token in db.tokens.find():  # A site that could not be read is still a link.
        for entry in (entry for entry in token["social_urls"] if entry["status"] not in ("ok", "unsupported")):
            parts = urlsplit(leads_to[token["address"], entry["url"]])
            if parts.path == "/" and not parts.query and not parts.fragment:
                host = parts.netloc.removeprefix("www.")
                yield "raw", f"site:{own_domain(host) or host}", token["address"]
    for link in db.token_links.find({"link_depth": 0}):
        address, id = link["token_address"], link["object_id"]
        url = leads_to[address, link["entry_url"]]
        if id.startswith("account:x:"):
            is_made = re.search(r"/(status|statuses|articles?|communities)/\d", url, re.IGNORECASE)
            yield "author" if is_made else "profile", id, address
        elif page := pages.get(id):
            parts, pattern = urlsplit(url), page["data"].get("pattern")
            is_home = parts.path == "/" and not parts.query and not parts.fragment
            if is_home or pattern in ("landing", "app_shell", "parked"):
                yield "raw", "site:" + page["data"].get("domain", parts.netloc.removeprefix("www.")), address
                for tracker in page["data"].get("trackers", ()) if pattern != "parked" else ():
                    yield "raw", f"tracker:{tracker}", address


async def check_signals(world, rows, *, each_above):
    """Of recorded rows. More than `each_above` tokens must show each kind of reuse."""
    launched = {row["address"]: datetime.fromisoformat(row["created_at"]) for row in rows}
    holders = defaultdict(set)
    for way, key, address in (*from_raw_text(rows, world.db), *from_collections(world.db)):
        holders[way, key].add(address)
    ways = {"account_reused": "profile", "author_claimed": "profile", "author_reused": "author"}
    counted = (*RAW, "ipfs:Qm", "site:", "tracker:", "account:x:")

    above_zero, wrong = defaultdict(int), []
    async with open_database(world.settings) as database:
        timelines = Timelines(database)
        async for page in database.pages("tokens", {}):
            tokens = await read_facts(database, [to_token(each) for each in page])
            batch = await signals_of(tokens, timelines)
            for token, signals in zip(tokens, batch, strict=True):
                for signal in signals:
                    is_reuse = signal.name.endswith(("_reused", "_claimed"))
                    if not is_reuse or not (signal.subject or "").startswith(counted):
                        continue
                    others = holders[ways.get(signal.name, "raw"), signal.subject]
                    earlier = sorted((launched[each], each) for each in others)
                    earlier = [each for time, each in earlier if time < launched[token.address]]
                    if (signal.value, list(signal.evidence)) != (len(earlier), earlier[:100]):
                        wrong.append((signal.name, signal.subject, signal.value, len(earlier)))
                    above_zero[signal.name] += bool(earlier)
            # One token by itself is counted by the server, and a batch in memory.
            for token, signals in list(zip(tokens, batch, strict=True))[::100]:
                assert list((await token_report(database, token.address)).signals) == signals
    assert not wrong, wrong
    for name in ("post", "author", "account", "telegram", "site", "tracker", "image"):
        assert above_zero[f"{name}_reused"] > each_above, name
