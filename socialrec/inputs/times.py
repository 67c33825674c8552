"""Launch times as files and upstreams write them. One that could mean two things is refused."""

import re
from datetime import UTC, datetime, timedelta

from socialrec.errors import InputError
from socialrec.inputs.limits import shown
from socialrec.platforms.rows import when

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNKNOWN = frozenset({"", "-", "null", "none", "nan", "nat", "na", "<na>", "n/a", "#n/a", "\\n", "<nil>"})
_PLAIN_LENGTHS = (len("2024-11-14T21:57:12Z"), len("2024-11-14T21:57:12.668Z"))
_NUMBER = re.compile(r"\d{1,19}(\.\d+)?", re.ASCII)
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+?\d+", re.IGNORECASE)
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d?)(:[\d:.]+) ?(?:UTC|GMT|Z)?(\S*))?")
_FIX = "write it like 2024-11-14T21:57:12Z, or as Unix seconds or milliseconds"


def to_time(value: object) -> datetime | None:
    """A UTC time, or None for an empty value. A time with no zone is taken as UTC."""
    if value is None:
        return None
    if type(value) is str and len(value) in _PLAIN_LENGTHS and value[-1] == "Z" and value[0] == "2" and value[4] == "-":
        try:  # Most files' form needs none of the care below.
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    if type(value) is datetime:
        time = when(value)
    elif isinstance(value, list | dict):
        time = None
    elif isinstance(value, int) or (isinstance(value, float) and value >= 0):
        time = _from_number(value)
    elif (written := str(value).strip()).lower() in _UNKNOWN:  # Also a date, a Decimal, NaN and NaT.
        return None
    else:
        time = _from_text(written)
    if time is None:
        raise InputError(f"the launch time {shown(value)} {_fault(value)}; {_FIX}")
    return time if time.year > _EPOCH.year else None  # Programs write their zero time for "unknown".


def _from_text(value: str) -> datetime | None:
    if value[4:5] == "-" and (time := when(value)):
        return time
    if number := _NUMBER.fullmatch(value):
        return _from_number(float(value) if number[1] else int(value))
    if parts := _YEAR_FIRST.fullmatch(value):
        year, month, day, hour, rest, offset = parts.groups("")
        return when(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{offset}")
    return None


def _from_number(number: float) -> datetime | None:
    """The size tells the unit: from 2001 to 2286, Unix seconds have ten digits."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**9 * per_second <= number < 10**10 * per_second:
            return _EPOCH + timedelta(milliseconds=number * 1000 // per_second)
    return _EPOCH if number == 0 else None


def _fault(value: object) -> str:
    if isinstance(value, str) and _ROUNDED.fullmatch(value):
        return "was rounded by a spreadsheet, and its digits are lost"
    if isinstance(value, str) and _YEAR_LAST.match(value):
        return "is in a form that does not say whether the day or the month comes first"
    return "cannot be read"
