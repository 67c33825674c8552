"""Slack's incoming webhook, which keeps what it is sent."""

from functools import partial
from typing import Any

from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.wire import Reply, Request, text_reply
from socialrec.sandbox.world import World

_ERRORS = {
    400: "invalid_payload",
    403: "action_prohibited",
    404: "no_service",
    410: "channel_is_archived",
    429: "rate_limited",
}


class Slack(Provider):
    name = "slack"
    hosts = ("hooks.slack.com",)
    per_second = 1

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.messages: list[dict[str, Any]] = []

    def read(self, request: Request) -> Errand:
        if request.method != "POST" or not request.path.startswith("/services/"):
            return self.unknown_path(request)
        return Errand(partial(self._post, request))

    def key(self, request: Request) -> str | None:
        return request.path

    def error(self, request: Request, status: int, detail: str | None = None) -> Reply:
        return text_reply(_ERRORS.get(status, "rollup_error"), status)

    def _post(self, request: Request) -> Reply:
        message = request.json()
        if not message.get("text") and not message.get("blocks"):
            return text_reply("missing_text_or_fallback_or_attachments", 400)
        self.messages.append(message)
        return text_reply("ok")
