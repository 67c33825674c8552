"""How a request can fail. None of these holds a URL or a key, and none has a chained cause that could."""


class NetError(Exception):
    """A request that gave no usable reply.

    `reason` is short snake_case. `sent` is False only if the request certainly never left.
    """

    def __init__(self, reason: str, *, sent: bool = True) -> None:
        super().__init__(reason)
        self.reason = reason
        self.sent = sent

    @property
    def is_silence(self) -> bool:
        """The host said nothing to the end, which is also how our own network's bad moment looks."""
        return isinstance(self, TimedOut) or self.reason in ("no_reply", "connection_lost")


class Refused(NetError):
    """Our own guard said no, to a scheme, an address, a URL or a header."""


class ForbiddenAnswer(Refused):
    """The URL is fine, but its name resolved to no public address. Our own DNS filter or proxy may have said so."""


class NoSuchHost(NetError):
    """The resolver works, and says that the name has no address."""


class Unreachable(NetError):
    """No connection could be made. The fault may be on our side."""


class LocalFailure(Unreachable):
    """The fault is on our side, and says nothing about the host."""


class ProxyFailed(LocalFailure):
    """The user's proxy cannot be reached or understood, or will not serve us."""


class BadCertificate(NetError):
    """The server could not prove that it is the host."""


class TimedOut(NetError):
    """The total deadline passed."""


class TooLarge(NetError):
    """The headers or the inflated body passed their cap."""


class TooManyRedirects(NetError):
    """The fifth hop led on to a sixth."""


class BrokenReply(NetError):
    """The reply was cut short, is not HTTP, or cannot be inflated."""


class NoLastChunk(BrokenReply):
    """The connection closed between two chunks. A transport tells this to `read_body`, and no caller sees it."""


class BadJson(NetError):
    """The body is not JSON. `reply` is its start."""

    def __init__(self, reason: str, *, reply: str = "") -> None:
        super().__init__(reason)
        self.reply = reply
