"""Short links and share links. Each code leads to one place, always."""

import re
from functools import partial
from html import escape

from socialrec.sandbox.facts import ShortLink, page_key
from socialrec.sandbox.invent import Dice, author_of, reddit_id, snowflake, subreddit_of, tiktok_id
from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.wire import Reply, Request, redirect, text_reply

_SHORTENERS = """
    t.co bit.ly tinyurl.com goo.gl ow.ly buff.ly is.gd v.gd t.ly cutt.ly rb.gy rebrand.ly shorturl.at tiny.cc
    lnkd.in s.id dub.sh bit.do amzn.to a.co trib.al dlvr.it ift.tt j.mp g.co share.google search.app
    chng.it shorturl.asia short.gy bl.ink tiny.one clck.ru u.to surl.li cli.re lnk.to fb.me wp.me apple.co
    spoti.fi nyti.ms bbc.in cnn.it reut.rs wapo.st bloom.bg pin.it flip.it amzn.eu b23.tv forms.gle g.page
""".split()  # noqa: SIM905
_CODE = re.compile(r"/([^/]+)")
_FORMS = {
    **dict.fromkeys(_SHORTENERS, ("shortlink", _CODE)),
    **dict.fromkeys(("vm.tiktok.com", "vt.tiktok.com"), ("tiktok_shortlink", _CODE)),
    "tiktok.com": ("tiktok_shortlink", re.compile(r"/t/([^/]+)")),
    "reddit.com": ("reddit_share", re.compile(r"/(?:r|u|user)/[^/]+/s/([^/]+)")),
    "instagram.com": ("instagram_share", re.compile(r"/share/(?:p/|reel/)?([^/]+)")),
}


def _identify(url_key: str) -> tuple[str, str] | None:
    """The kind and id of a short link. A platform's share forms have their codes in common."""
    host, slash, target = url_key.partition("/")
    if host in _FORMS:
        kind, form = _FORMS[host]
        if found := form.match(slash + target.partition("?")[0]):
            return kind, url_key if kind == "shortlink" else found[1]
    return None


class ShortLinks(Provider):
    name = "shortlinks"

    def owns(self, request: Request) -> bool:
        scripted = self.world.scripted(ShortLink)
        if not scripted and request.host.removeprefix("www.") not in _FORMS:
            return False
        key = page_key(request.host + request.target)
        return key in scripted or _identify(key) is not None

    def read(self, request: Request) -> Errand:
        key = page_key(request.host + request.target)
        kind, code = _identify(key) or ("shortlink", key)
        return Errand(partial(self._expand, request, kind, code), kind, [code])

    def _find(self, kind: str, code: str) -> ShortLink:
        scripted = self.world.scripted(ShortLink)
        if kind != "shortlink":
            for key, link in scripted.items():
                if _identify(key) == (kind, code):
                    return link
        # Only TikTok has a sure sign of a dead link, so only its links are invented dead.
        mortal = kind == "tiktok_shortlink"
        return self.world.find(
            ShortLink,
            code,
            lambda _, dice: ShortLink(code, state="gone" if mortal and dice.percent(4) else "alive"),
        )

    def _expand(self, request: Request, kind: str, code: str) -> Reply:
        link = self._find(kind, code)
        from_browser = request.headers.get("user-agent", "").startswith("Mozilla/")
        if kind == "instagram_share" and from_browser and request.headers.get("sec-fetch-mode") != "navigate":
            return text_reply("<!DOCTYPE html><html><head><title>Instagram</title></head><body></body></html>")
        if link.state == "gone":
            dead = kind == "tiktok_shortlink"
            return redirect("https://www.tiktok.com/?_r=1", 302) if dead else self.error(request, 404)
        if link.state != "alive":
            login = kind == "instagram_share"
            return redirect("https://www.instagram.com/accounts/login/", 302) if login else self.error(request, 403)
        destination = link.destination or self._destination(kind, self.world.dice(kind, code))
        if request.host == "t.co" and from_browser:
            refresh = f'<META http-equiv="refresh" content="0;URL={escape(destination)}">'
            return text_reply(f"<noscript>{refresh}</noscript><title>{escape(destination)}</title>")
        return redirect(destination, 302 if kind == "instagram_share" else 301)

    def _destination(self, kind: str, dice: Dice) -> str:
        seed = self.world.options["seed"]
        if kind == "tiktok_shortlink":
            video = tiktok_id(dice)
            return f"https://www.tiktok.com/@{author_of(seed, video)}/video/{video}?_r=1&_t={dice.code(10)}"
        if kind == "reddit_share":
            post = reddit_id(dice)
            query = f"share_id={dice.code(10)}&utm_medium=ios_app&utm_source=share"
            return f"https://www.reddit.com/r/{subreddit_of(seed, post)}/comments/{post}/post/?{query}"
        if kind == "instagram_share":
            return f"https://www.instagram.com/p/{dice.code(11)}/?igsh={dice.code(10)}"
        if self.world.options["plain"] or dice.percent(70):
            return f"https://{dice.domain()}/"
        tweet = snowflake(dice, dice.past(1))
        elsewhere = (f"https://t.me/{dice.name()}", f"https://youtu.be/{dice.code(11)}")
        return dice.pick((f"https://x.com/{author_of(seed, tweet)}/status/{tweet}", *elsewhere))
