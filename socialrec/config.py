"""Reads settings from flags, then the environment, then `socialrec.toml`."""

import difflib
import os
import tomllib
import types
import typing
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import attrs

from socialrec.errors import SettingsError, is_it
from socialrec.model.rules import Rule
from socialrec.platforms import all_keys
from socialrec.settings import Policy, Settings

PREFIX = "SOCIALREC_"
FILE = "socialrec.toml"

_CONFIG = f"{PREFIX}CONFIG"
_POLICY = attrs.fields_dict(Policy)
_FIELDS = {name: field.type for name, field in (attrs.fields_dict(Settings) | _POLICY).items()}
_TYPES = dict.fromkeys(all_keys(), str) | {
    name: kind for name, kind in _FIELDS.items() if name not in ("policy", "keys")
}
_VARIABLES = {name: f"{PREFIX}{name.upper()}" for name in _TYPES}
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def load_settings(defaults: Mapping[str, Any] | None = None, /, **flags: Any) -> Settings:
    """`flags` are named like the fields of `Settings` and `Policy`. One that is None is not set.

    `defaults` replace the built-in defaults.

    The file is the one that SOCIALREC_CONFIG names, or else `socialrec.toml` in the working directory.
    """
    values = dict(defaults or {}) | _from_file() | _from_environment()
    values |= {name: value for name, value in flags.items() if value is not None}
    policy = Policy(**{name: values.pop(name) for name in _POLICY if name in values})
    keys = {name: values.pop(name) for name in all_keys() if name in values}
    return Settings(policy=policy, **values).with_keys(keys)


def misspelt_variables() -> dict[str, str]:
    """Each variable that is nearly a setting's, with the one that was probably meant.

    These are no error, since Kubernetes and the like add variables of their own with a service's name.
    """
    unknown = os.environ.keys() - {*_VARIABLES.values(), _CONFIG}
    return {
        variable: _VARIABLES[likely]
        for variable in sorted(unknown)
        if variable.startswith(PREFIX) and (likely := _likely(variable))
    }


def _likely(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name.lower().removeprefix(PREFIX.lower()), _TYPES)), None)


def _from_file() -> dict[str, Any]:
    named = os.environ.get(_CONFIG)
    path = Path(named or FILE)
    if not named and not path.exists():
        return {}
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path} cannot be read: {error}") from None
    for name in table.keys() - _TYPES.keys():
        raise SettingsError(
            f"{path}: there is no setting {name!r}{is_it(name.lower().removeprefix(PREFIX.lower()), _TYPES)}"
        )
    return {name: _typed(f"{path}: {name}", _TYPES[name], value) for name, value in table.items()}


def _from_environment() -> dict[str, Any]:
    return {
        name: _typed(variable, _TYPES[name], value)
        for name, variable in _VARIABLES.items()
        if (value := os.environ.get(variable, "").strip())
    }


def _typed(where: str, kind: Any, value: Any) -> Any:
    """The value as its field's type. Errors never quote it, since it may be a secret."""
    if isinstance(kind, types.UnionType):
        kind = typing.get_args(kind)[0]
    container, members = typing.get_origin(kind), typing.get_args(kind)
    if container is Mapping:
        if not isinstance(value, dict):
            raise SettingsError(f"{where} must be a table in {FILE}")
        return {key: _typed(f"{where}.{key}", members[1], member) for key, member in value.items()}
    if members[:1] == (Rule,):
        if not (isinstance(value, list) and all(isinstance(each, dict) for each in value)):
            raise SettingsError(f"{where} must be written as [[rules]] tables in {FILE}")
        return tuple([_rule(where, place, table) for place, table in enumerate(value, 1)])
    if container:
        items = value if isinstance(value, list) else str(value).split(",")
        return container(str(item).strip() for item in items)
    if kind is bool and str(value).lower() in _YES + _NO:
        return str(value).lower() in _YES
    if kind is Decimal or (kind in (str, Path) and isinstance(value, str)):
        return Path(value).expanduser() if kind is Path else value
    if kind in (int, float):
        try:
            return kind(str(value))
        except ValueError:
            pass
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, "text")
    raise SettingsError(f"{where} must be {wanted}")


def _rule(where: str, place: int, table: dict[str, Any]) -> Rule:
    where, fields = f"{where}: rule {table.get('name', place)!r}", attrs.fields_dict(Rule)
    for name in table.keys() - fields.keys():
        raise SettingsError(f"{where} has no field {name!r}{is_it(name, fields)}")
    for name in {"name", "webhook"} - table.keys():
        raise SettingsError(f"{where} needs a `{name}`")
    return Rule(**table)
