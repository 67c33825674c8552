"""Compares a live reply with the fields that our parsers read.

expected.json has those fields for each check, with their types. It is not written by hand: a test finds them by taking
each field out of the sandbox's reply in turn, and noting where the result changes.
"""

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import resources

from socialrec.model import Exchange, Result

Fields = dict[str, set[str]]
"""The types that occur at each path, such as `tweets[].author.id`."""

IN_PAGE = "page: "
"""Before the name of a stored field that is read from HTML."""
_TYPES = {dict: "object", list: "list", str: "text", bool: "true or false", int: "number", float: "number"}
_OURS = ("platform", "platform_key", "subtype", "url", "data", "metrics_latest")
_DEEPEST = 20


@cache
def expected() -> Mapping[str, Sequence[Mapping[str, str]]]:
    """By check, each shape that its reply is known to have."""
    return dict(json.loads(resources.files(__package__).joinpath("expected.json").read_bytes()))


def fields_in(exchanges: Iterable[Exchange], result: Result | None = None) -> Fields:
    """Those of the JSON replies, and those that a parser filled in `result`."""
    fields: Fields = defaultdict(set)
    for exchange in exchanges:
        with suppress(ValueError, RecursionError):
            for path, value in _walk(json.loads(exchange.body), "", _DEEPEST):
                fields[path].add(_TYPES.get(type(value), "null"))
    for row in result.rows[:1] if result else ():
        for name, value in (row.fields | (row.fields.get("metrics_latest") or {})).items():
            if name not in _OURS and value not in (None, "", [], {}):
                fields[IN_PAGE + name].add("found")
    return dict(fields)


def step(path: str, key: str | None) -> str:
    """The path of a member, or with None of a list's items."""
    return f"{path}[]" if key is None else f"{path}.{key}" if path else key


def _walk(value: object, path: str, depth: int) -> Iterator[tuple[str, object]]:
    if path:
        yield path, value
    if depth and isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else ((None, each) for each in value):
            yield from _walk(member, step(path, key), depth - 1)


def differences(wanted: Mapping[str, str], got: Fields) -> tuple[str, ...]:
    """A null passes, since providers send one for what a target lacks. What lies under a difference is left out."""
    said, passed_over = [], list[str]()
    for path, kind in sorted(wanted.items()):
        if path.startswith(tuple(passed_over)) or kind in got.get(path, ()):
            continue
        passed_over += [f"{path}.", f"{path}[]"]
        if path.startswith(IN_PAGE):
            said.append(f"the page gave no {path.removeprefix(IN_PAGE)}")
        elif path.endswith("[]") and path not in got:
            said.append(f"{path.removesuffix('[]') or 'the reply'} has no items")
        elif path not in got:
            said.append(f"{path} is missing{_look_alike(path, got.keys() - wanted.keys())}")
        elif others := got[path] - {"null"}:
            said.append(f"{path} is {' or '.join(sorted(others))}, not {kind}")
    return tuple(said)


def _look_alike(path: str, others: Iterable[str]) -> str:
    parent, _, name = path.rpartition(".")
    siblings = [each.rpartition(".")[2] for each in others if each.rpartition(".")[0] == parent]
    return "".join(f" (there is {each[:60]})" for each in difflib.get_close_matches(name, siblings, 1, 0.55))
