"""How old the post, the account and the domain were at the launch, and the domain's registrar."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from operator import itemgetter

from socialrec.platforms.contract import Role
from socialrec.platforms.traits import SITE
from socialrec.reports.facts import EntryFacts, TokenFacts, author_in
from socialrec.reports.seen import Seen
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


def made_at(
    entry: EntryFacts, pick: Callable[[Sequence[Seen]], Seen | None], of_domain: bool = False
) -> datetime | None:
    """A reply dates by itself when something was made, so that is known from then on, whenever it was read."""
    for seen in [entry.own] if of_domain and entry.own else filter(None, (pick(entry.objects), pick(entry.met))):
        at: datetime | None = seen.data.get("domainCreatedDate") if of_domain else seen.created_at
        if at and at <= entry.until:
            return at
    return None


def subject_in(objects: Sequence[Seen]) -> Seen | None:
    return objects[0] if objects else None


def signals(token: TokenFacts) -> Iterator[Signal]:
    for entry in token.entries:
        if entry.role is Role.POST:
            yield _age("post", token, entry, subject_in)
            yield _age("author", token, entry, author_in)
        elif entry.role is Role.PROFILE:
            yield _age("account", token, entry, subject_in)
        has_site = entry.role is Role.WEBSITE and any(key.startswith(SITE) for key, _ in entry.entry.traits)
        if met := entry.own or (subject_in(entry.met) if has_site else None):
            yield _age("domain", token, entry, subject_in)
            data = entry.site.data if entry.site else {}
            evidence = [{"domain": data["domain"]}] if "registrar" in data else []
            yield Signal("registrar", entry.url, data.get("registrar"), evidence, entry.seen_at, met.id)


def _age(thing: str, token: TokenFacts, entry: EntryFacts, pick: Callable[[Sequence[Seen]], Seen | None]) -> Signal:
    created_at = made_at(entry, pick, of_domain=thing == "domain")
    seen = entry.own if thing == "domain" and entry.own else pick(entry.met)
    return Signal(
        f"{thing}_age_seconds",
        entry.url,
        age_at_launch(token, created_at),
        [{"created_at": created_at, "launched_at": token.launched_at}] if created_at else (),
        entry.seen_at,
        seen.id if seen else None,
    )
