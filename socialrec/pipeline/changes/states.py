"""The state that an observation shows a link's target in, and the change that a turn from one to another is."""

from collections.abc import Sequence
from typing import NamedTuple

from socialrec.model import Observation, Status
from socialrec.model.changes import ChangeKind, Noticed, Value
from socialrec.model.status import DEAD_SITE, FAILED
from socialrec.pipeline.changes import wording
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Link, Role
from socialrec.platforms.links import role_of
from socialrec.platforms.traits import BY

OK, NOT_FOUND, SUSPENDED, PARKED, DOWN, FORWARDS = "ok", "not_found", "suspended", "parked", "down", "forwards"
_LIVE = (OK, FORWARDS)
_GONE = {Role.POST: ChangeKind.POST_DELETED, Role.WEBSITE: ChangeKind.SITE_GONE}


class _Seen(NamedTuple):
    state: str
    observation: Observation

    @property
    def identity(self) -> str | None:
        """Which account it is, or where it leads."""
        result = self.observation.result
        return result.redirect or next((row.id for row in result.rows), None)


def state_of(observation: Observation) -> str | None:
    """None for one that says nothing of the target: a block, a failure, or a `not_found` that is in doubt."""
    result = observation.result
    if result.status is Status.OK:
        is_parked = result.rows and result.rows[0].fields.get("data", {}).get("pattern") == PARKED
        return FORWARDS if result.redirect else PARKED if is_parked else OK
    if result.status in FAILED or result.status is Status.EXHAUSTED:
        return DOWN if observation.spelling and DEAD_SITE.fullmatch(result.reason or "") else None
    return result.status.value if result.status in (NOT_FOUND, SUSPENDED) and not observation.due_at else None


def is_turn(before: Observation, after: Observation) -> bool:
    """Whether the history of their target is worth reading for a change."""
    old, new = (_Seen(state_of(each) or "", each) for each in (before, after))
    return bool(new.state) and ((old.state, old.identity) != (new.state, new.identity) or any(_rewrite(old, new)))


def last_turn(link: Link, history: Sequence[Observation], by_id: Observation | None = None) -> Noticed | None:
    """The change that brought a target to its latest state. `history` has the oldest first.

    `by_id` is what the search for an account whose handle is missing has found.
    """
    role, told = role_of(link), _telling(history)
    if role is None or len(told) < 2:
        return None
    if role is Role.WEBSITE and any(rewrite := _rewrite(*told[-2:])):
        return _noticed(link, ChangeKind.SITE_CHANGED, told[-2], told[-1], *rewrite)
    start = len(told) - 1
    while start and (told[start - 1].state, told[start - 1].identity) == (told[-1].state, told[-1].identity):
        start -= 1
    if not start:
        return None
    old, new = told[start - 1 : start + 1]
    was_live = next((each for each in reversed(told[:start]) if each.state == OK), None)
    if new.state in _LIVE:
        return _to_live(link, old, new, was_live)
    if old.state not in _LIVE:
        return None
    if new.state == NOT_FOUND and _may_be_renamed(link):
        # The handle alone cannot tell a rename, which the account's own row reports.
        if by_id is None or (state := state_of(by_id)) not in (NOT_FOUND, SUSPENDED):
            return None
        new = _Seen(state, by_id)
    if new.state == SUSPENDED and role is not Role.WEBSITE:
        return _noticed(link, ChangeKind.ACCOUNT_SUSPENDED, old, new, account=_account_in(old, role))
    return _noticed(link, _GONE.get(role, ChangeKind.ACCOUNT_GONE), old, new)


def _may_be_renamed(link: Link) -> bool:
    """Whether a missing handle is looked into by its account's id."""
    return role_of(link) is Role.PROFILE and all_platforms()[link.platform].account_by_id is not None


def _telling(history: Sequence[Observation]) -> list[_Seen]:
    """A site that fails now and then has not gone. Only one that was never up, or has used up its tries, is down."""
    told = list[_Seen]()
    for each in history:
        state = state_of(each)
        if state and (state != DOWN or each.result.status is Status.EXHAUSTED or not told or told[-1].state == DOWN):
            told.append(_Seen(state, each))
    return told


def _to_live(link: Link, old: _Seen, new: _Seen, was_live: _Seen | None) -> Noticed | None:
    role = role_of(link)
    if role is Role.PROFILE and was_live and new.state == OK and was_live.identity != new.identity:
        return _noticed(link, ChangeKind.HANDLE_CHANGED_OWNER, was_live, new, was_live.identity, new.identity)
    if old.state not in _LIVE:
        account = _account_in(new, role) if old.state == SUSPENDED else None
        is_renamed_back = was_live and old.state == NOT_FOUND and _may_be_renamed(link)
        return None if is_renamed_back else _noticed(link, ChangeKind.LINK_LIVE, old, new, account=account)
    if role is Role.WEBSITE:
        before, after = ({"forwards_to": each.observation.result.redirect} for each in (old, new))
        return _noticed(link, ChangeKind.SITE_CHANGED, old, new, before, after) if before != after else None
    return None


def _rewrite(old: _Seen, new: _Seen) -> wording.Differing:
    pages = [row.fields for each in (old, new) for row in each.observation.result.rows if each.observation.spelling]
    is_read_twice = old.state == new.state == OK and len(pages) == 2 and new.observation.same_as != old.observation.id
    return wording.in_page(*pages) if is_read_twice else ({}, {})


def _account_in(seen: _Seen, role: Role | None) -> str | None:
    for row in seen.observation.result.rows[:1]:
        return row.id if role is Role.PROFILE else row.fields.get("creator_id") if role is Role.POST else None
    return None


def _noticed(
    link: Link, kind: ChangeKind, old: _Seen, new: _Seen, *values: Value, account: str | None = None
) -> Noticed:
    """With an `account` it is one change for its profile and all its posts."""
    assert link.target
    before, after = values or (old.state, new.state)
    return Noticed(
        kind=kind,
        subject=account or link.target.id,
        since=old.observation.observed_at,
        at=new.observation.observed_at,
        before=before,
        after=after,
        url=None if account else link.url,
        traits=(account, link.target.id, BY + account) if account else (link.target.id,),
    )
