"""The errors that socialrec raises to its callers.

SocialrecError
├── UsageError          the caller's mistake; the command exits with 2
│   ├── SettingsError
│   └── InputError
└── ServiceError        the outside world's failure; the command exits with 1
    ├── StoreError
    ├── BrokerError
    └── UpstreamError
"""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class SocialrecError(Exception):
    """The base of every error here. The message is written for a person and holds no secret."""


class UsageError(SocialrecError):
    """The caller asked for something that cannot be done."""


class SettingsError(UsageError):
    """A setting is unknown or has a value that it cannot take."""


class InputError(UsageError):
    """A token, row or file cannot be read."""


class ServiceError(SocialrecError):
    """Something that socialrec depends on has failed."""


class StoreError(ServiceError):
    """MongoDB cannot be reached, started or understood."""


class BrokerError(ServiceError):
    """RabbitMQ cannot be reached, or refuses what we ask."""


class UpstreamError(ServiceError):
    """A source of token profiles cannot be read."""


def is_it(wrong: str, names: Iterable[str], *, alike: float = 0.6) -> str:
    """The end of a message about a name that does not exist."""
    return "".join(f"; is it {name!r}?" for name in get_close_matches(wrong, list(names), 1, alike))
