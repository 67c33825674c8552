"""What the Apify platform needs from each actor."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs

from socialrec.sandbox.wire import BadRequest
from socialrec.sandbox.world import World

Json = dict[str, Any]

IDENTITY = ("id", "parsedId", "shortCode", "ownerId")


class Job(NamedTuple):
    """One input of a run."""

    kind: str
    id: str
    items: Callable[[], list[Json]]
    refused: bool = False
    """Whether it fails the actor's pattern, which gets the whole run refused."""
    is_false: bool = False
    """Whether a fault has put other items in place of the true ones."""


@attrs.frozen(kw_only=True)
class Actor:
    """Prices are in millionths of a dollar."""

    jobs: Callable[[World, Json], Mapping[str, list[Job]]]
    """The jobs of an input, by the field that lists them."""
    item_price: int
    start_price: int = 0
    start_price_per_gb: int = 0
    lowest_cap: int = 0
    default_memory: int = 1024
    false_items: Callable[[str, Job, str], list[Json]] = lambda effect, job, entry: []
    """What a blocked scraper yields for an entry of its input."""
    most_items: Callable[[Json], int | None] = lambda _: None


def field[T](given: Json, name: str, default: T) -> T:
    """An input field, which must have the type of its default."""
    value = given.get(name, default)
    if type(value) is not type(default):
        raise BadRequest(f"Input is not valid: Field input.{name} must be {type(default).__name__}")
    return value


def strings(given: Json, name: str) -> list[str]:
    values: list[str] = field(given, name, [])
    if not all(isinstance(value, str) for value in values):
        raise BadRequest(f"Input is not valid: Items in input.{name} must be strings")
    return values
