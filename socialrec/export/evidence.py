"""Every reply behind one token, as a WARC file."""

import io
from http import HTTPStatus
from importlib.metadata import version
from typing import IO
from urllib.parse import urlsplit

import attrs
lazy from warcio.statusandheaders import StatusAndHeaders
lazy from warcio.warcwriter import WARCWriter

from socialrec.jsonable import iso
from socialrec.model import Exchange, Reply, Token
from socialrec.model.observations import reply_id_of
from socialrec.model.profiles import profile_target
from socialrec.model.status import UNSETTLED
from socialrec.platforms.links import classify
from socialrec.platforms.tape import headers_of
from socialrec.store import Database
from socialrec.store.observations import observations_of, read_known
from socialrec.store.replies import last_bought, read_replies
from socialrec.store.tokens import read_token

_AT_ONCE = 20
# The body is stored as it was read, so these no longer describe it. They are kept under another name.
_OF_THE_WIRE = frozenset({"content-encoding", "transfer-encoding", "content-length"})
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


@attrs.frozen
class Evidence:
    replies: int
    responses: int
    without_reply: int
    """Observations whose reply was pruned, never came, or is from before replies were stored."""


async def write_evidence(database: Database, address: str, file: IO[bytes], *, gzip: bool = True) -> Evidence | None:
    """None if the token is not stored."""
    if (token := await read_token(database, address)) is None:
        return None
    observed, bought = await _behind(database, token)
    wanted, writer = sorted({*map(reply_id_of, observed), *bought}), WARCWriter(file, gzip=gzip, warc_version="1.1")
    about = {"software": f"socialrec/{version('socialrec')}", "description": f"The replies behind token {address}"}
    writer.write_record(writer.create_warcinfo_record(f"{address}.warc", about))
    written, responses = set[str](), 0
    for start in range(0, len(wanted), _AT_ONCE):
        for reply in await read_replies(database, wanted[start : start + _AT_ONCE]):
            written.add(reply.id)
            responses += len(reply.exchanges)
            for exchange in reply.exchanges:
                _write(writer, reply, exchange)
    return Evidence(len(written), responses, sum(reply_id_of(id) not in written for id in observed))


async def _behind(database: Database, token: Token) -> tuple[set[str], set[str]]:
    """The ids of its observations, and of the replies that were bought for it and have not settled an entry yet."""
    ids = {id for entry in token.entries for id in entry.all_observations}
    ids.update(id for _, *told in token.short_links for id in told)
    profiles = [each for each in await observations_of(database, [profile_target(token.address).id]) if each.provider]
    links = [classify(entry.final_url) for entry in token.entries if entry.status in UNSETTLED]
    waiting = [link.target.id for link in links if link.target]
    known = [each.observations[0] for each in (await read_known(database, waiting)).values()]
    ids.update(each.id for each in (*profiles, *known) if each.id)
    return ids, {each.id for each in (await last_bought(database, waiting)).values()}


def _write(writer: WARCWriter, reply: Reply, exchange: Exchange) -> None:
    pairs = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers_of(exchange)]
    headers = [(f"X-Archive-Orig-{name}" if name.lower() in _OF_THE_WIRE else name, value) for name, value in pairs]
    headers.append(("Content-Length", str(len(exchange.body))))
    fields = {"WARC-Date": iso(exchange.at), "Socialrec-Provider": reply.provider, "Socialrec-Reply": reply.id}
    if exchange.truncated or exchange.followed:
        fields["WARC-Truncated"] = "length" if exchange.truncated else "unspecified"
    status = f"{exchange.status} {_PHRASES.get(exchange.status, 'Unknown')}"
    response = writer.create_warc_record(
        exchange.url,
        "response",
        io.BytesIO(exchange.body),
        len(exchange.body),
        warc_headers_dict=fields,
        http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
    )
    url = urlsplit(exchange.url)
    line = f"{exchange.method} {url.path or '/'}{'?' * bool(url.query)}{url.query} HTTP/1.1"
    asked = StatusAndHeaders(line, [("Host", url.netloc)], is_http_request=True)
    writer.write_request_response_pair(writer.create_warc_record(exchange.url, "request", http_headers=asked), response)
