"""A token's row as an observation, like that of any target."""

from datetime import datetime

from socialrec.model.observations import Observation, Result, Target, observation_id
from socialrec.model.replies import new_reply_id
from socialrec.model.status import Status
from socialrec.model.tokens import TokenRow

PROFILE = "token"
"""The kind of target whose key is an address."""
MENDABLE = ("symbol", "image", "launched_at", "name", "description", "creator", "launchpad")
CHAIN, METADATA, HISTORY = "solana", "metadata", "history"
"""Parts of a profile: the token's accounts, the JSON that they name, and its first transaction. Trackers are others."""
FIRST = "first"
"""The `cause` of an observation that is part of a token's first profile."""
_FIELDS = (*MENDABLE, "links", "uri", "graduated", "on_chain")


def profile_target(address: str) -> Target:
    return Target(PROFILE, address)


def fields_in(row: TokenRow) -> list[str]:
    """Those that are not empty."""
    return [name for name in _FIELDS if (value := getattr(row, name)) or value is False]


def joined_sources(first: str | None, second: str | None) -> str | None:
    return "+".join(dict.fromkeys(name for each in (first, second) if each for name in each.split("+"))) or None


def observation_of(row: TokenRow, at: datetime, reply_id: str | None = None) -> Observation:
    """A row as it came, before any cleaning. A user's own has no reply and no provider."""
    target, facts = profile_target(row.address), {name: getattr(row, name) for name in fields_in(row)}
    id = observation_id(reply_id or new_reply_id(at), target.id)
    return Observation(target, Result(Status.OK, facts=facts), at, id, row.source)


def row_in(observation: Observation) -> TokenRow:
    facts = dict(observation.result.facts or {})
    links = tuple([(field, raw) for field, raw in facts.pop("links", ())])
    on_chain = tuple(facts.pop("on_chain", ()))
    return TokenRow(observation.target.key, links=links, source=observation.provider, on_chain=on_chain, **facts)
