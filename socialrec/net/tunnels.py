"""Asks a proxy for a tunnel to an IP address.

The proxy is never given a name: it would resolve that again, and might get an address that we did not check.
Plain HTTP is tunnelled too, which also keeps a proxy's error page from passing for the site's.
"""

import base64

from socksio import ProtocolError, socks5

from socialrec.net.deadline import Deadline
from socialrec.net.errors import BrokenReply, ProxyFailed, TooLarge, Unreachable
from socialrec.net.proxies import Proxy
from socialrec.net.reply_parser import ReplyParser
from socialrec.net.sockets import Socket, receive, send_all

# With these a proxy says that it tried, and the host did not answer.
_TRIED_STATUSES = frozenset({500, 502, 503, 504})
_SOCKS_REFUSALS = frozenset(
    {socks5.SOCKS5ReplyCode.CONNECTION_NOT_ALLOWED_BY_RULESET, socks5.SOCKS5ReplyCode.COMMAND_NOT_SUPPORTED}
)


async def open_tunnel(sock: Socket, proxy: Proxy, address: str, port: int, deadline: Deadline) -> None:
    try:
        if proxy.scheme == "socks5":
            connection = await _greet_socks(sock, proxy)
            deadline.awaits_proxy = False
            await _ask_socks(sock, connection, address, port)
        else:
            deadline.awaits_proxy = False
            await _ask_http(sock, proxy, address, port)
    except (OSError, BrokenReply, TooLarge, ProtocolError) as error:
        raise ProxyFailed("proxy_bad_reply") from error


async def _ask_http(sock: Socket, proxy: Proxy, address: str, port: int) -> None:
    authority = (f"[{address}]:{port}" if ":" in address else f"{address}:{port}").encode()
    lines = [b"CONNECT %s HTTP/1.1" % authority, b"Host: " + authority]
    if proxy.credentials:
        lines.append(b"Proxy-Authorization: Basic " + base64.b64encode(b":".join(proxy.credentials)))
    await send_all(sock, b"\r\n".join([*lines, b"", b""]))
    reply = ReplyParser()
    reply.expect(headers_only=True)
    while not reply.status:
        reply.feed(await receive(sock))
    reply.close()
    if reply.status in _TRIED_STATUSES:
        raise Unreachable("proxy_cannot_connect")
    if reply.status >= 300:
        raise ProxyFailed("proxy_auth" if reply.status in (401, 407) else "proxy_refused")


async def _greet_socks(sock: Socket, proxy: Proxy) -> socks5.SOCKS5Connection:
    connection = socks5.SOCKS5Connection()
    methods = [socks5.SOCKS5AuthMethod.NO_AUTH_REQUIRED]
    if proxy.credentials:
        methods.append(socks5.SOCKS5AuthMethod.USERNAME_PASSWORD)
    connection.send(socks5.SOCKS5AuthMethodsRequest(methods))
    await _negotiate(sock, connection)
    if proxy.credentials and connection.state == socks5.SOCKS5State.CLIENT_WAITING_FOR_USERNAME_PASSWORD:
        connection.send(socks5.SOCKS5UsernamePasswordRequest(*proxy.credentials))
        await _negotiate(sock, connection)
    if connection.state != socks5.SOCKS5State.CLIENT_AUTHENTICATED:
        raise ProxyFailed("proxy_auth")
    return connection


async def _negotiate(sock: Socket, connection: socks5.SOCKS5Connection) -> None:
    await send_all(sock, connection.data_to_send())
    connection.receive_data(await _fill(sock, b"", 2))


async def _ask_socks(sock: Socket, connection: socks5.SOCKS5Connection, address: str, port: int) -> None:
    connection.send(socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (address, port)))
    await send_all(sock, connection.data_to_send())
    # `ssh -D` hangs up when it cannot reach the host.
    if data := await receive(sock):
        data = await _fill(sock, data, 5)
        # socksio reads only a whole reply, whose length depends on the kind of address in it.
        data = await _fill(sock, data, 6 + {1: 4, 4: 16}.get(data[3], 1 + data[4]))
        reply = connection.receive_data(data)
        if connection.state == socks5.SOCKS5State.TUNNEL_READY:
            return
        if isinstance(reply, socks5.SOCKS5Reply) and reply.reply_code in _SOCKS_REFUSALS:
            raise ProxyFailed("proxy_refused")
    raise Unreachable("proxy_cannot_connect")


async def _fill(sock: Socket, data: bytes, size: int) -> bytes:
    while len(data) < size:
        if not (more := await receive(sock)):
            raise BrokenReply("cut_short")
        data += more
    return data
