"""The bodies of messages. Reading one raises InputError, which names what is wrong with it."""

import json
from collections.abc import Sequence

import attrs

from socialrec.broker.channel import Message
from socialrec.errors import InputError
from socialrec.inputs import to_token_row
from socialrec.inputs.addresses import to_address
from socialrec.inputs.limits import MAX_ROW
from socialrec.jsonable import to_json
from socialrec.model import Document, TokenRow
from socialrec.model.changes import Change
from socialrec.model.profiles import MENDABLE
from socialrec.platforms.rows import text

MAX_FLOW_BYTES = 2**20


def event_message(body: Document) -> Message:
    """Two deliveries of one event have one id."""
    return Message(json.dumps(body).encode(), id=f"{body['tokenAddress']} {body['recordedAt']}")


def change_message(change: Change) -> Message:
    return Message(to_json(change).encode(), id=f"change {change.id}")


def read_object(body: bytes) -> Document:
    try:
        value = json.loads(body)
    except ValueError, RecursionError:
        raise InputError("the body is not JSON") from None
    if not isinstance(value, dict):
        raise InputError("the body is not a JSON object")
    return value


def address_in(body: bytes) -> str:
    """Of a `token.flow` message or our own event. Nothing else in it is trusted."""
    if len(body) > MAX_FLOW_BYTES:
        raise InputError(f"the body is longer than the limit of {MAX_FLOW_BYTES:,} bytes")
    message = read_object(body)
    if "tokenAddress" not in message:
        raise InputError("the body has no tokenAddress")
    return to_address(message["tokenAddress"])


@attrs.frozen
class Parcel:
    """Some tokens of a distributed job."""

    id: str
    budget: str | None
    rows: Sequence[TokenRow]
    listed_in: str | None = None
    """The id of the upstream's reply that the rows are from. Without one they are a user's."""

    @property
    def is_feed(self) -> bool:
        return self.listed_in is not None

    def to_body(self) -> bytes:
        return to_json(self).encode()

    @classmethod
    def of(cls, body: bytes) -> Parcel:
        match read_object(body):
            case {"id": str(id), "budget": str() | None as budget, "rows": list(rows), **rest}:
                listed_in = str(reply) if (reply := rest.get("listed_in")) else None
                try:
                    return cls(id, budget, [_row(TokenRow(**row)) for row in rows], listed_in)
                except TypeError, ValueError:
                    pass
        raise InputError("the body is not a parcel of tokens that this version of socialrec can read")


def _row(sent: TokenRow) -> TokenRow:
    """A launch keeps what the chain said of it, which no user's row can claim."""
    on_chain = tuple([name for name in MENDABLE if name in sent.on_chain])
    return attrs.evolve(to_token_row(sent), uri=text(sent.uri, MAX_ROW), on_chain=on_chain)
