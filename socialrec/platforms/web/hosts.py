"""The five kinds of website, by host. A listed name also stands for its subdomains."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

SITE = "site"
KINDS = ("tool", "social", "reference", "directory", SITE)
UNREAD = frozenset({"tool", "social"})
"""The kinds that get no request."""


def kind_of(host: str, added: Mapping[str, Iterable[str]]) -> str:
    """The longest listed name decides, and the user's lists come before ours."""
    listed = _built_in()
    while host:
        for kind, names in added.items():
            if any(name.lower().removeprefix("www.") == host for name in names):
                return kind
        if host in listed:
            return listed[host]
        host = host.partition(".")[2]
    return SITE


@cache
def _built_in() -> Mapping[str, str]:
    lists = tomllib.loads(files(__package__).joinpath("hosts.toml").read_text(encoding="utf-8"))
    return {name: kind for kind, groups in lists.items() for names in groups.values() for name in names.split()}
