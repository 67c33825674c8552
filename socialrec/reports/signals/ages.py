"""How old the post, the account and the domain were at the launch, and the domain's registrar."""

from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter

from socialrec.model import Document
from socialrec.reports.facts import POSTS, PROFILES, EntryFacts, TokenFacts
from socialrec.reports.signals.signal import Kind, Signal
from socialrec.reports.words import span


def _says_age(seconds: int, _: Signal) -> str:
    return f"{span(seconds)} old at launch" if seconds >= 0 else f"made {span(-seconds)} after the launch"


KINDS = {
    f"{thing}_age_seconds": Kind(int, f"{thing.title()} age", _says_age, min, stands_out=False)
    for thing in ("post", "author", "account", "domain")
} | {"registrar": Kind(str, "Registrar", lambda name, _: name, itemgetter(0), stands_out=False)}


def age_at_launch(token: TokenFacts, created_at: datetime | None) -> int | None:
    """In seconds. It is negative for something that was made after the launch."""
    return int((token.launched_at - created_at).total_seconds()) if token.launched_at and created_at else None


def signals(token: TokenFacts) -> Iterator[Signal]:
    for entry in token.entries:
        row, author = entry.row, entry.author
        if entry.link.kind in POSTS:
            yield _age("post", token, entry, row, row["published_at"] if row else None)
            yield _age("author", token, entry, author, author["created_at"] if author else None)
        elif entry.link.kind in PROFILES:
            yield _age("account", token, entry, row, row["created_at"] if row else None)
        elif row and entry.marks:
            row = token.as_recorded(row)
            data = row["data"]
            yield _age("domain", token, entry, row, data.get("domainCreatedDate"))
            evidence = [{"domain": data["domain"]}] if "registrar" in data else []
            yield Signal("registrar", entry.url, data.get("registrar"), evidence, row["observed_at"], row["_id"])


def _age(thing: str, token: TokenFacts, entry: EntryFacts, row: Document | None, created_at: datetime | None) -> Signal:
    return Signal(
        f"{thing}_age_seconds",
        entry.url,
        age_at_launch(token, created_at),
        [{"created_at": created_at, "launched_at": token.launched_at}] if created_at else (),
        row["observed_at"] if row else entry.observed_at,
        row["_id"] if row else None,
    )
