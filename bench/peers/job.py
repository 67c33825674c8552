"""What a user's own script does around its crawler: `python on_ENGINE.py TOKENS GATEWAY MONGO_URI DATABASE`.

It finds the X, Telegram and website links with a few patterns, asks about each once, picks some fields out of each
reply and inserts them in bulk. It imports nothing of socialrec.
"""

import http.client
import json
import re
import sys
from collections import defaultdict
from itertools import batched
from typing import NamedTuple
from urllib.parse import urlsplit

from pymongo import MongoClient
from selectolax.lexbor import LexborHTMLParser

AT_ONCE = 256

_LINK = re.compile(r"\s*(?:https?://)?(?:www\.|mobile\.)?((?:[a-z\d-]+\.)+[a-z]{2,})(/[^\s#]*)?", re.I | re.A)
_TWEET = re.compile(r"/status/(\d+)")
_NAME = re.compile(r"/(\w{2,32})(?:[/?]|$)", re.A)
_X = "api.twitterapi.io"
_ROWS_A_WRITE = 1000


class Ask(NamedTuple):
    kind: str
    host: str
    path: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Host": self.host} | ({"X-API-Key": "sandbox-key"} if self.host == _X else {})


class Job:
    def __init__(self, tweets_a_request: int = 1) -> None:
        path, self.gateway, uri, database = sys.argv[1:]
        self._database = MongoClient(uri)[database]
        self._unwritten, self._stored = defaultdict(list), set()
        self._registries = self._read_registries()
        self._linkers = defaultdict(set)
        with open(path) as lines:
            for token in map(json.loads, lines):
                self._add("tokens", token | {"_id": token["address"]})
                for field in ("twitter", "telegram", "website"):
                    for ask in self._asks_for(token[field] or ""):
                        self._linkers[ask].add(token["address"])
        ids = [ask.path.partition("=")[2] for ask in self._linkers if ask.kind == "tweets"]
        self.asks = [ask for ask in self._linkers if ask.kind != "tweets"]
        self.asks += [_tweets(*some) for some in batched(ids, tweets_a_request, strict=False)]

    def _read_registries(self) -> dict[str, str]:
        connection = http.client.HTTPConnection(urlsplit(self.gateway).netloc)
        connection.request("GET", "/rdap/dns.json", headers={"Host": "data.iana.org"})
        return {tld: urls[0] for tlds, urls in json.load(connection.getresponse())["services"] for tld in tlds}

    def _asks_for(self, text: str) -> list[Ask]:
        if not (link := _LINK.match(text)) or not link[0].isascii():
            return []
        host, path = link[1].lower(), link[2] or "/"
        name = _NAME.match(path)
        if host in ("x.com", "twitter.com"):
            if tweet := _TWEET.search(path):
                return [_tweets(tweet[1])]
            return [Ask("profile", _X, f"/twitter/user/info?userName={name[1].lower()}")] if name else []
        if host == "t.me":
            return [Ask("page", host, f"/s/{name[1].lower()}")] if name else []
        asks = [Ask("page", host, path)]
        if path == "/":
            asks.append(Ask("record", "urlscan.io", f"/api/v1/search/?q=page.domain:{host}"))
            if base := self._registries.get(host.rpartition(".")[2]):
                asks.append(Ask("record", urlsplit(base).netloc, f"{urlsplit(base).path}domain/{host}"))
        return asks

    def take(self, ask: Ask, status: int, body: bytes) -> None:
        if status != 200:
            return
        if ask.kind == "page":
            page = LexborHTMLParser(body)
            links = sorted({node.attributes["href"] or "" for node in page.css("a[href]")})
            self._keep(ask, "contents", {"_id": ask.host + ask.path, "text": page.text()[:2000], "links": links})
            return
        reply = json.loads(body)
        if ask.kind == "record":
            self._add("domains", {"_id": ask.host + ask.path, "found": reply.get("events") or reply.get("total")})
        elif ask.kind == "tweets":
            for tweet in reply["tweets"]:
                own = _tweets(tweet["id"])
                self._keep(own, "contents", {"_id": tweet["id"], "text": tweet["text"], "likes": tweet["likeCount"]})
                self._keep(own, "accounts", _account(tweet["author"]))
        elif reply.get("data"):
            self._keep(ask, "accounts", _account(reply["data"]))

    def _keep(self, ask: Ask, collection: str, row: dict) -> None:
        if (collection, row["_id"]) not in self._stored:
            self._stored.add((collection, row["_id"]))
            self._add(collection, row)
        for address in self._linkers[ask]:
            self._add("token_links", {"token_address": address, "object_id": row["_id"]})

    def _add(self, collection: str, row: dict) -> None:
        self._unwritten[collection].append(row)
        if len(self._unwritten[collection]) == _ROWS_A_WRITE:
            self._database[collection].insert_many(self._unwritten.pop(collection))

    def finish(self) -> None:
        for collection, rows in self._unwritten.items():
            self._database[collection].insert_many(rows)


def _tweets(*ids: str) -> Ask:
    return Ask("tweets", _X, f"/twitter/tweets?tweet_ids={','.join(ids)}")


def _account(user: dict) -> dict:
    return {"_id": user["id"], "handle": user["userName"], "bio": user["description"], "followers": user["followers"]}
