"""Turns the bytes of a connection into replies, one after another. It does no I/O."""

import httptools

from socialrec.net.errors import BrokenReply, NoLastChunk, TooLarge
from socialrec.net.mending import is_idle_coding, mended

MAX_HEADER_BYTES = 64 * 1024
_CODING_NAME_LENGTH = len(b"transfer-encoding")


class _Surplus(Exception):
    """Stops the parser at bytes that no request asked for."""


class _Sloppy(Exception):
    """Stops the parser at a header that it would take differently from a browser."""


class ReplyParser:
    """Call `expect`, then `feed` until `is_complete`. The `on_` methods are the callbacks of httptools."""

    def __init__(self) -> None:
        self._parser = self._new_parser()
        self._headers_only = False
        self.expect(headers_only=False)

    def expect(self, *, headers_only: bool) -> None:
        if self._headers_only:
            self._parser = self._new_parser()  # The old one still waits for the body of a HEAD.
        self._headers_only = headers_only
        self._bytes_without_body = 0
        self._start = bytearray()
        self._is_mended = self._is_between_chunks = False
        self.status = 0
        """0 until the headers of the final reply are in."""
        self.headers: list[tuple[bytes, bytes]] = []
        self.body: list[bytes] = []
        """What has arrived and was not yet taken."""
        self.is_complete = False
        self.is_reusable = False

    @property
    def has_begun(self) -> bool:
        return bool(self._start or self.status)

    def feed(self, data: bytes) -> None:
        """Takes the next bytes, or none if the connection has closed."""
        if not data:
            if self.status and self._is_between_chunks:
                raise NoLastChunk("cut_short")
            if not self.status or self._has_stated_length():
                raise BrokenReply("cut_short" if self.has_begun else "no_reply")
            self.is_complete = True
            return
        if not self.status:
            self._start += data
        self._bytes_without_body += len(data)
        try:
            self._parse(data)
        except BrokenReply:
            if self.status or not self._start.lstrip().startswith(b"HTTP/"):
                raise
            self._parse_mended()
        if self.status:
            self._start.clear()
        # One rule bounds headers, interim replies, chunk extensions and trailers.
        if self._bytes_without_body > MAX_HEADER_BYTES and not self.is_complete:
            raise TooLarge("headers_too_large")

    def close(self) -> None:
        del self._parser  # It points back at us, and a cycle would hold the last reply until a collection.

    def on_message_begin(self) -> None:
        if self.is_complete:
            raise _Surplus

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            if len(name) == _CODING_NAME_LENGTH and is_idle_coding(name, value):
                raise _Sloppy
            self.headers.append((name, value.strip()))

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status < 200:
            self.headers.clear()
            return
        self.status = status
        self._bytes_without_body = 0
        if self._headers_only:
            self.on_message_complete()

    def on_body(self, data: bytes) -> None:
        if self.is_complete or not self.status:
            raise _Surplus
        self._bytes_without_body = 0
        self.body.append(data)

    def on_chunk_header(self) -> None:
        self._is_between_chunks = False

    def on_chunk_complete(self) -> None:
        self._is_between_chunks = True

    def on_message_complete(self) -> None:
        if self.status:
            self.is_complete = True
            # Where a mended reply ends is our reading, so no other request may rest on it.
            self.is_reusable = self._parser.should_keep_alive() and not self._is_mended

    def _parse(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self.is_reusable = False
            if not self.is_complete:
                raise BrokenReply("bad_http") from error

    def _parse_mended(self) -> None:
        if (start := mended(bytes(self._start))) is None:
            return  # The parser repeats its complaint when more comes.
        self._parser = self._new_parser()
        self._is_mended = True
        self.headers.clear()
        self._parse(start)

    def _has_stated_length(self) -> bool:
        return any(name.lower() in (b"content-length", b"transfer-encoding") for name, _ in self.headers)

    def _new_parser(self) -> httptools.HttpResponseParser:
        parser = httptools.HttpResponseParser(self)
        # Browsers forgive these, so sites have them. We relay nothing, so nothing can be smuggled by them.
        parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )
        return parser
