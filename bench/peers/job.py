"""The job that every peer does: read tokens, ask about each target once, batch, and hand on the finished."""

import argparse
import gc
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import attrs
from socialrec.pipeline.profiles import to_profile

from bench.peers.lookup import Lookup
from bench.peers.sink import Found, Sink
from socialrec.config import load_settings
from socialrec.model import Answer, Bundle, Placed, Profile, Result, Status, Target, TokenRow, utc_now
from socialrec.pipeline.catalog import Catalog
from socialrec.platforms.contract import Link
from socialrec.platforms.links import classify

_FIELDS = ("twitter", "telegram", "website")
_MAX_HOPS = 5
_NO_ITEM = Result(Status.ERROR, "no_item")


@attrs.define(eq=False)
class _Url:
    """One canonical URL, on however many tokens."""

    entry_url: str
    link: Link
    tokens: list[_Token] = attrs.field(factory=list)
    missing: int = 0
    hops: int = 0
    found: Found | None = None


@attrs.define(eq=False)
class _Token:
    profile: Profile
    urls: list[_Url]
    missing: int = 0


class Job:
    """An engine runs the look-ups that `take` gives, and passes each to `finish`, until none is left."""

    def __init__(self, tokens: Path, concurrency: int) -> None:
        settings = load_settings()
        self._gateway = settings.gateway
        self._catalog = Catalog(settings)
        self._sink = Sink(settings)
        self._input = _read(tokens)
        self._window = 2 * concurrency
        self._urls: dict[str, _Url] = {}
        self._answers: dict[Target, Answer] = {}
        self._waiting: dict[Target, list[_Url]] = {}
        self._batches: dict[str, list[Target]] = defaultdict(list)
        self._ready: list[Lookup] = []
        self._open = 0
        self._open_by_kind = Counter[str]()

    def take(self) -> list[Lookup]:
        while self._open < self._window and (row := next(self._input, None)):
            self._add(to_profile(row))
        if self._open < self._window:  # The input has ended, so part-filled batches leave.
            for kind in [kind for kind in self._batches if not self._open_by_kind[kind]]:
                self._start(kind)
        ready, self._ready = self._ready, []
        return ready

    def finish(self, lookup: Lookup) -> None:
        self._open -= 1
        self._open_by_kind[lookup.route.kind] -= 1
        now = utc_now()
        results = dict.fromkeys(lookup.targets, _NO_ITEM) | lookup.results
        for target, result in results.items():
            self._answers[target] = Answer(result, now)
        for target in results:
            for url in self._waiting.pop(target, ()):
                url.missing -= 1
                if not url.missing:
                    self._advance(url)

    def close(self) -> None:
        assert not self._waiting, f"{len(self._waiting)} targets were never looked up"
        self._sink.close()

    def _add(self, profile: Profile) -> None:
        token = _Token(profile, [])
        for text in profile.urls:
            url = self._urls.get(text)
            if url is None:
                url = self._urls[text] = _Url(text, classify(text))
                self._advance(url)
            token.urls.append(url)
            if url.found is None:
                url.tokens.append(token)
                token.missing += 1
        self._store_if_done(token)

    def _advance(self, url: _Url) -> None:
        while (bundle := self._gather(url)) and bundle.status is Status.OK and bundle.redirect:
            if url.hops == _MAX_HOPS:
                bundle = Bundle(Status.BLOCKED, "too_many_redirects")
                break
            is_short = self._catalog.services[url.link.target.kind].route.expands
            if is_short and url.entry_url == url.link.url:
                url.entry_url = bundle.redirect
            url.link, url.hops = classify(bundle.redirect), url.hops + 1
        if bundle:
            url.found = Found(url.entry_url, url.link, bundle)
            self._sink.add_objects(bundle.rows)
            for token in url.tokens:
                token.missing -= 1
                self._store_if_done(token)
            url.tokens.clear()

    def _gather(self, url: _Url) -> Bundle | None:
        def ask(target: Target) -> Answer | None:
            answer = self._answers.get(target)
            if answer is None:
                url.missing += 1
                self._want(target).append(url)
            return answer

        if url.link.row:
            return Bundle(Status.OK, rows=(Placed(url.link.row, 0, utc_now()),))
        return self._catalog.gather(url.link, ask)

    def _want(self, target: Target) -> list[_Url]:
        if target not in self._waiting:
            self._waiting[target] = []
            batch = self._batches[target.kind]
            batch.append(target)
            if len(batch) == self._catalog.services[target.kind].route.batch:
                self._start(target.kind)
        return self._waiting[target]

    def _start(self, kind: str) -> None:
        route = self._catalog.services[kind].route
        self._open += 1
        self._open_by_kind[kind] += 1
        self._ready.append(Lookup(self._gateway, route, self._batches.pop(kind)))

    def _store_if_done(self, token: _Token) -> None:
        if not token.missing:
            self._sink.add_token(token.profile, [url.found for url in token.urls])


def _read(path: Path) -> Iterator[TokenRow]:
    with path.open("rb") as lines:
        for row in map(json.loads, lines):
            links = tuple((field, row[field]) for field in _FIELDS if row[field])
            launched_at = datetime.fromisoformat(row["created_at"])
            yield TokenRow(row["address"], row["symbol"], row["image"], launched_at, links)


def start_job() -> tuple[Job, argparse.Namespace]:
    """From the command line and the same SOCIALREC_* variables that socialrec is given."""
    parser = argparse.ArgumentParser()
    parser.add_argument("tokens", type=Path)
    parser.add_argument("client")
    parser.add_argument("concurrency", type=int)
    options = parser.parse_args()
    job = Job(options.tokens, options.concurrency)
    gc.freeze()  # As socialrec's command does.
    gc.set_threshold(50_000, 5, 10)
    return job, options
