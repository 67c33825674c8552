"""The changes between two versions of a stored row: a token's, an account's or a venue's."""

from collections.abc import Iterator
from datetime import datetime

from socialrec.model import Document, Token
from socialrec.model.changes import ChangeKind, Noticed
from socialrec.pipeline.changes import wording
from socialrec.platforms.traits import BY


def of_token(before: Token, after: Token, now: datetime) -> Iterator[Noticed]:
    happened = list[tuple[ChangeKind, str | None, bool | None, str | bool]]()
    happened += [
        (ChangeKind.LINK_ADDED, entry.url, None, entry.url)
        for entry in after.entries[len(before.entries) :]
        if entry.added_at
    ]
    address, since = after.address, before.stored_at or now
    # A launch that was seen on the chain began on its curve, and some graduate before their first second look.
    was_seen_launched = "launched_at" in before.on_chain and not before.is_backfilled
    if after.has_graduated and not before.has_graduated and (before.graduation or was_seen_launched):
        happened.append((ChangeKind.GRADUATED, None, False, True))
        since = since if before.graduation else before.launched_at or since
    for kind, url, old, new in happened:
        yield Noticed(kind=kind, subject=address, since=since, at=now, before=old, after=new, url=url, address=address)


def of_profile(before: Document, after: Document, linked_as: tuple[str, ...]) -> Iterator[Noticed]:
    """An account is seen through any of its posts too. `linked_as` has the traits of the links that name it."""
    id, times = after["_id"], {"since": before["observed_at"], "at": after["observed_at"]}
    if times["at"] <= times["since"]:
        return
    old, new = before.get("handle"), after.get("handle")
    if old and new and old.lower() != new.lower():
        yield Noticed(kind=ChangeKind.ACCOUNT_RENAMED, subject=id, before=old, after=new, traits=(id, BY + id), **times)
    old, new = wording.in_profile(before, after)
    if new:
        traits = (id,) if "handle" in after else linked_as
        if traits:
            yield Noticed(kind=ChangeKind.PROFILE_CHANGED, subject=id, before=old, after=new, traits=traits, **times)
