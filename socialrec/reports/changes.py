"""The stored changes, and each in words."""

from collections.abc import AsyncIterator
from datetime import datetime

from socialrec.model.changes import Change, ChangeKind, Value
from socialrec.reports.words import counted, shortened
from socialrec.store import Database
from socialrec.store.changes import change_pages

__all__ = ["Change", "ChangeKind", "changes", "concerning", "in_words"]

_WIDTH = 80
_WORDS = {
    ChangeKind.LINK_ADDED: "Link added: {url}",
    ChangeKind.LINK_LIVE: "Now live: {url}",
    ChangeKind.POST_DELETED: "Post deleted: {url}",
    ChangeKind.ACCOUNT_SUSPENDED: "Account suspended: {url}",
    ChangeKind.ACCOUNT_GONE: "Account gone: {url}",
    ChangeKind.ACCOUNT_RENAMED: "Account renamed from @{before} to @{after}: {url}",
    ChangeKind.HANDLE_CHANGED_OWNER: "Handle taken by another account: {url}",
    ChangeKind.PROFILE_CHANGED: "Profile changed: {url}, {fields}",
    ChangeKind.SITE_CHANGED: "Site changed: {url}, {fields}",
    ChangeKind.SITE_GONE: "Site gone: {url}",
    ChangeKind.GRADUATED: "Graduated",
}


async def changes(
    database: Database, since: datetime | None = None, address: str | None = None, *, up_to: int | None = None
) -> AsyncIterator[Change]:
    """Oldest first: all from `since` on, or those that concern one token. `up_to` is an id."""
    async for page in change_pages(database, {"$gte": since} if since else None, address, up_to):
        for change in page:
            yield change


def in_words(change: Change) -> str:
    """They can hold a stranger's text."""
    before, after, fields = change.before, change.after, []
    if isinstance(before, dict) and isinstance(after, dict):
        fields = [f"{name.replace('_', ' ')} {_shown(before[name])} → {_shown(after[name])}" for name in after]
    url = shortened(change.url or "", 2 * _WIDTH)
    return _WORDS[change.kind].format(url=url, before=before, after=after, fields="; ".join(fields))


def concerning(change: Change) -> str:
    """Its latest token, and how many others."""
    others = f" and {counted(change.token_count - 1, 'other')}" if change.token_count > 1 else ""
    return change.addresses[0] + others if change.addresses else "a forgotten token"


def _shown(value: Value | list[str]) -> str:
    text = " ".join(value) if isinstance(value, list) else str(value or "")
    return f'"{shortened(text, _WIDTH)}"' if text else "(empty)"
