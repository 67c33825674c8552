"""Stored values in words, the same in the terminal and in the inspector."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal

_UNITS = (("year", 31_557_600), ("day", 86_400), ("hour", 3600), ("minute", 60))


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def usd(amount: Decimal) -> str:
    """Cents for large sums; below ten dollars, enough places to show a single tweet."""
    amount = round(amount, 5)
    if amount >= 10 or amount == round(amount, 2):
        return f"${amount:,.2f}"
    return f"${amount:f}".rstrip("0")


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def span(seconds: float) -> str:
    """In the largest unit of which there are two, rounded down."""
    unit, size = next((each for each in _UNITS if seconds >= 2 * each[1]), ("second", 1))
    return counted(int(seconds // size), unit)


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"


def shortened(text: str, most: int) -> str:
    """On one line."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def counters(metrics: Mapping[str, int | None]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {'hidden' if count is None else format(count, ',')}"
        for name, count in metrics.items()
    )


def outcome(graduated: bool | None) -> str:
    return "outcome unknown" if graduated is None else "graduated" if graduated else "not graduated"


def apart(time: datetime, launch: datetime, before: str = "earlier", after: str = "later") -> str:
    seconds = (time - launch).total_seconds()
    return f"{span(abs(seconds))} {before if seconds < 0 else after}"


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


_STATUSES = {
    "pending": "not read yet",
    "ok": "read",
    "not_found": "not found",
    "suspended": "suspended",
    "blocked": "private or blocked",
    "error": "failed for now",
    "invalid": "unreadable reply",
    "exhausted": "given up",
    "unsupported": "not a kind we read",
    "skipped_paid": "skipped",
}
_REASONS = {
    "budget": "a budget's cap was reached",
    "quota": "the provider's quota, credit or rate limit ran out",
    "credentials": "the provider refused the key",
    "outage": "the provider does not answer",
    "no_key": "it needs a key",
    "paid_calls_off": "paid calls were off",
    "platform_off": "its platform was switched off",
    "tool": "a trading tool",
    "social": "another network",
}


def status_words(status: str | None) -> str:
    return _STATUSES.get(status, status) if status else "not seen yet"


def reason_words(reason: str) -> str:
    """A provider's own details are no closed list."""
    return _REASONS.get(reason) or reason.replace("http_", "HTTP ").replace("_", " ")


def kind_words(kind: str) -> str:
    """A kind of shared thing, within a sentence."""
    return {"telegram": "Telegram", "name": "name and symbol"}.get(kind, kind)
