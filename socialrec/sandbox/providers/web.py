"""Any host that is no other provider's is a website."""

import gzip
from functools import partial
from urllib.parse import urljoin

from socialrec.sandbox.facts import Page, Pattern, page_key
from socialrec.sandbox.invent import Dice, living_name
from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.providers import pages
from socialrec.sandbox.wire import HTML, Reply, Request, redirect, text_reply

_FEEDS = frozenset(("/feed.xml", "/feed", "/feed/", "/rss", "/rss.xml"))
_STATUSES = {"alive": 200, "gone": 404, "suspended": 451}
_NEWS_WORDS = ("news", "times", "post", "daily", "wiki", "blog", "medium", "bbc", "cnn")
_HOME = "/home"


class Web(Provider):
    name = "web"

    def read(self, request: Request) -> Errand:
        key = page_key(request.host + request.target)
        if request.path in _FEEDS:
            return Errand(partial(self._feed, request, key), "feed", [key])
        return Errand(partial(self._page, request, key), "page", [key], ("markup",))

    def _feed(self, request: Request, key: str) -> Reply:
        if key in self.world.scripted(Page):
            return self._page(request, key)
        targets = [request.query.get("around", "/"), "/story/one", "/story/two"]
        items = {f"https://{request.host}{target}": page_key(request.host + target) for target in targets}
        contents = {url: pages.content(self.world, self.world.find(Page, key)) for url, key in items.items()}
        return text_reply(pages.feed(request.host, contents), content_type="application/rss+xml; charset=utf-8")

    def _page(self, request: Request, key: str) -> Reply:
        page = self.world.find(Page, key, partial(self._varied, request))
        reply = self._redirect(request, page) or self._document(request, page)
        if page.headers:
            headers = {name.title(): value for name, value in page.headers.items()}
            reply.content_type = headers.pop("Content-Type", HTML)
            reply.with_headers(headers)
        return reply

    def _redirect(self, request: Request, page: Page) -> Reply | None:
        if not page.redirect:
            return None
        here = request.host + request.target
        host, _, target = urljoin(f"https://{here}", page.redirect).partition("://")[2].partition("/")
        there = f"{host}/{target}"
        if there == here and page.redirect.startswith("http"):
            return None  # One fact covers a page with and without `www.`, and this is where it points.
        same_site = host.removeprefix("www.") == request.host.removeprefix("www.")
        return redirect(page.redirect, page.status or 301, next_hop=there if same_site else None)

    def _document(self, request: Request, page: Page) -> Reply:
        status = _STATUSES.get(page.state, 403) if page.redirect or not page.status else page.status
        if page.body is not None:
            return Reply(status, page.body) if isinstance(page.body, bytes) else text_reply(page.body, status)
        if status != 200:
            return self.error(request, status)
        pattern = page.pattern or ("article" if _reads_like_news(request) else "landing")
        content = pages.content(self.world, page)
        body = pages.render(pattern, request, content, self.world.options["page_bytes"])
        if self.world.options["gzip"] and "gzip" in request.headers.get("accept-encoding", ""):
            return Reply(200, gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})
        return Reply(200, body)

    def _varied(self, request: Request, key: str, dice: Dice) -> Page:
        roll = dice.below(100)
        if roll < 1:
            return Page(key, status=410)
        if _reads_like_news(request):
            return Page(key, pattern="undated_article" if roll < 12 else "article")
        if request.path == "/" and roll < 9:
            if roll < 3:
                return Page(key, redirect=_HOME, status=302)
            if roll < 6 and key.count(".") == 1:
                return Page(key, redirect=f"https://www.{request.host.removeprefix('www.')}{request.target}")
            if not key.endswith("-moved.com"):
                return Page(key, redirect=f"https://{living_name(self.world.options['seed'], dice, '-moved.com')}/")
        pattern: Pattern = "app_shell" if roll >= 85 else "parked" if roll >= 80 else "landing"
        return Page(key, pattern=pattern)


def _reads_like_news(request: Request) -> bool:
    path = request.path.strip("/")
    if not path:
        return False
    return "/" in path or path.count("-") > 1 or any(word in request.host for word in _NEWS_WORDS)
