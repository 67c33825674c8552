"""Posts to one webhook, at its pace. The URL is its secret, so no failure quotes it or a reply that could hold it."""

import html
import math
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

import attrs

from actors import RateChannel
from socialrec.model import Document
from socialrec.net import Http, NetError, Refused
from socialrec.pipeline.providers.gate import HEADROOM
from socialrec.settings import Settings

SLACK, DISCORD, OTHER = "Slack", "Discord", "The webhook"

POST_SECONDS = 10
_LONGEST_PAUSE = 300
_LONGEST_LINE, _LONGEST_DISCORD_TEXT = 800, 1900
_ERROR_CODE = re.compile(rb"[a-z_]{1,60}")
_DISCORD = re.compile(r"(?:\w+\.)?discord(?:app)?\.com")
_NO_PREVIEWS = 4


@attrs.frozen
class Failure:
    reason: str
    is_passing: bool


class Webhook:
    def __init__(self, http: Http, settings: Settings, url: str, service: str | None = None) -> None:
        host = urlsplit(url).hostname or ""
        self.service = service or (
            SLACK if host == "hooks.slack.com" else DISCORD if _DISCORD.fullmatch(host) else OTHER
        )
        self._http = http
        self._url = url
        limit = {SLACK: settings.rates.get("slack", 1), DISCORD: 0.5}.get(self.service, math.inf)
        self._rate = RateChannel(limit * HEADROOM * settings.speedup)

    async def wait_for_turn(self) -> None:
        await self._rate.acquire()

    async def post(self, lines: Sequence[str], body: Document | None = None) -> Failure | None:
        """A chat gets the lines, and any other the body. Call `wait_for_turn` first."""
        payload = (
            _for_slack(lines) if self.service == SLACK else _for_discord(lines) if self.service == DISCORD else body
        )
        try:
            reply = await self._http.request("POST", self._url, json=payload, seconds=POST_SECONDS)
        except NetError as error:
            return Failure(f"{self.service} cannot be reached ({error.reason})", not isinstance(error, Refused))
        if 200 <= reply.status < 300:
            return None
        self._rate.defer(min(reply.retry_after or 0, _LONGEST_PAUSE))
        code = f" {reply.body.decode()}" if self.service == SLACK and _ERROR_CODE.fullmatch(reply.body) else ""
        is_passing = reply.status in (408, 429) or reply.status >= 500
        return Failure(f"{self.service} answered {reply.status}{code}", is_passing)


def _text(lines: Sequence[str]) -> str:
    """Nothing in a line can pass for a further line of ours."""
    return "\n".join("".join(c if c.isprintable() else " " for c in line[:_LONGEST_LINE]) for line in lines)


def _for_slack(lines: Sequence[str]) -> Document:
    """Plain text, in which nothing that a stranger wrote can ping, link, format or unfurl."""
    return {
        "text": html.escape(_text(lines), quote=False),
        "mrkdwn": False,
        "parse": "none",
        "link_names": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _for_discord(lines: Sequence[str]) -> Document:
    """The same, by a block of code that the text cannot end."""
    text = _text(lines).replace("`", "'").replace("@", "@\N{ZERO WIDTH SPACE}")
    short = text.encode("utf-16-le")[: 2 * _LONGEST_DISCORD_TEXT].decode("utf-16-le", errors="ignore")
    return {"content": f"```\n{short}\n```", "allowed_mentions": {"parse": []}, "flags": _NO_PREVIEWS}
