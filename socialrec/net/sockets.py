"""Waits on non-blocking sockets, plain or TLS.

Trio's streams do the same with more checkpoints, and cannot tell without waiting whether an idle TLS
connection was closed.
"""

import os
import socket
import ssl
from collections.abc import Callable

from trio.lowlevel import wait_readable, wait_writable

from socialrec.net.descriptors import check_one_is_free
from socialrec.net.inner_tls import InnerTls

Socket = socket.socket | InnerTls
# More than a TLS record, so a read leaves nothing decrypted behind that waiting on the socket would miss.
_READ_SIZE = 32 * 1024


async def dial(address: str, port: int) -> socket.socket:
    """A non-blocking TCP connection to an IP address."""
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        try:
            sock.connect((address, port))
        except BlockingIOError:
            await wait_writable(sock)
        if code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))
    except BaseException:
        sock.close()
        raise
    return sock


async def start_tls(sock: Socket, context: ssl.SSLContext, host: str) -> Socket:
    """Takes the socket over, and closes it on failure."""
    try:
        sock = secured = _wrap(sock, context, host.removesuffix("."))
        try:
            await _when_ready(secured, secured.do_handshake)
        except ssl.SSLCertVerificationError:
            check_one_is_free()  # The roots in SSL_CERT_DIR are opened during the handshake.
            raise
    except BaseException:
        sock.close()
        raise
    return secured


def _wrap(sock: Socket, context: ssl.SSLContext, host: str) -> ssl.SSLSocket | InnerTls:
    if isinstance(sock, ssl.SSLSocket):
        return InnerTls(sock, context, host)
    assert not isinstance(sock, InnerTls)
    return context.wrap_socket(sock, server_hostname=host, do_handshake_on_connect=False)


async def send_all(sock: Socket, data: bytes) -> None:
    while data:
        try:
            data = data[sock.send(data) :]
        except BlockingIOError, ssl.SSLWantWriteError:
            await wait_writable(sock)
        except ssl.SSLWantReadError:
            await wait_readable(sock)


async def receive(sock: Socket) -> bytes:
    """Some bytes, or none at the end. It always yields first, so an endless body cannot hog the loop."""
    if isinstance(sock, InnerTls) and sock.has_ended:
        return b""
    await wait_readable(sock)
    return await _when_ready(sock, lambda: sock.recv(_READ_SIZE))


def is_quiet(sock: Socket) -> bool:
    """Whether the peer has neither closed the connection nor sent anything."""
    try:
        sock.recv(1)
    except OSError as error:
        return isinstance(error, BlockingIOError | ssl.SSLWantReadError)
    return False


async def _when_ready[T](sock: Socket, operation: Callable[[], T]) -> T:
    while True:
        try:
            return operation()
        except BlockingIOError, ssl.SSLWantReadError:
            await wait_readable(sock)
        except ssl.SSLWantWriteError:
            await wait_writable(sock)
