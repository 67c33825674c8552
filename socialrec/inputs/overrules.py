"""The columns that a user names for fields, in place of those that their names would give."""

from collections.abc import Mapping, Sequence

from socialrec.errors import InputError
from socialrec.inputs.headings import heading_of
from socialrec.inputs.limits import shown
from socialrec.inputs.names import FIELDS, folded, link_fields

Overrules = tuple[tuple[str, str], ...]
"""(field, column). An empty column means that the field is not read."""


def to_overrules(columns: Mapping[str, str | Sequence[str]]) -> Overrules:
    pairs = [
        (_field(field), name.strip())
        for field, names in columns.items()
        for name in ([names] if isinstance(names, str) else names)
    ]
    overrules = tuple(dict.fromkeys(pairs))
    for field in FIELDS:
        if sum(named == field for named, _ in overrules) > 1:
            raise InputError(f"several columns are named for {field}, which takes one")
    if ("address", "") in overrules:
        raise InputError("the address needs a column")
    return overrules


def position_of(name: str, header: Sequence[str]) -> int | None:
    """The exact spelling comes first, since two columns can differ only in punctuation."""
    if name in header:
        return header.index(name)
    wanted = folded(name)
    return next((position for position, column in enumerate(header) if wanted and folded(column) == wanted), None)


def _field(name: str) -> str:
    """A field goes by all the names of its columns, such as `mint` and `time`."""
    fields = (*FIELDS, *link_fields())
    heading = heading_of(name)
    if heading is None or heading.owner or heading.field not in fields:
        raise InputError(f"{shown(name)} is no field of a token; the fields are {', '.join(fields)}")
    return heading.field
