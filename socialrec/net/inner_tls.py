"""TLS to a site inside TLS to a proxy. `ssl` cannot wrap a socket twice, so the inner layer works in memory."""

import ssl
from contextlib import suppress

_RECORD = 16 * 1024


class InnerTls:
    """As much of a non-blocking `SSLSocket` as `sockets` uses."""

    def __init__(self, outer: ssl.SSLSocket, context: ssl.SSLContext, host: str) -> None:
        self._outer = outer
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._unsent = b""
        self._taken = 0
        self.has_ended = False
        """The site has said goodbye, so waiting on the socket would be in vain."""

    def fileno(self) -> int:
        return self._outer.fileno()

    def close(self) -> None:
        self._outer.close()

    def do_handshake(self) -> None:
        while True:
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                self._flush()
                self._pull()
            else:
                return self._flush()

    def send(self, data: bytes, /) -> int:
        """If it would block, call it again with the same data."""
        self._taken = self._taken or self._tls.write(data[:_RECORD])
        self._flush()
        taken, self._taken = self._taken, 0
        return taken

    def recv(self, _: int, /) -> bytes:
        """All that can be decrypted, whatever the size asked for, since waiting on the socket would miss the rest."""
        data = b""
        if not self.has_ended:
            self._pull()
        while not self.has_ended:
            try:
                part = self._tls.read(_RECORD)
            except ssl.SSLWantReadError:
                with suppress(ssl.SSLWantWriteError):
                    self._flush()  # TLS can answer a record by itself.
                if data:
                    break
                raise
            except ssl.SSLZeroReturnError, ssl.SSLEOFError:
                part = b""
            self.has_ended = not part
            data += part
        return data

    def _pull(self) -> None:
        if data := self._outer.recv(_RECORD):
            self._incoming.write(data)
        else:
            self._incoming.write_eof()

    def _flush(self) -> None:
        while data := self._unsent or self._outgoing.read():
            self._unsent = data
            self._unsent = data[self._outer.send(data) :]
