"""From the observations of a target and its follow-ups to a bundle."""

from collections import deque

from socialrec.model import Bundle, FollowUp, Observation, Placed, Status
from socialrec.model.status import UNSETTLED
from socialrec.platforms.contract import Ask, Link

MAX_DEPTH = 2


def bundle_without_rows(observation: Observation) -> Bundle:
    """The bundle of a target that failed, is held back or leads elsewhere."""
    result, due_at = observation.result, observation.due_at
    owed = (observation.target.id,) if due_at and result.status is Status.NOT_FOUND else ()
    return Bundle(result.status, result.reason, (), result.redirect, due_at, observation.observed_at, owed)


def follow(link: Link, ask: Ask, *, follow_ups: bool = True) -> Bundle | None:
    """Walk from the link's target through its follow-ups. None means that an observation is still to come."""
    if link.target is None:
        return Bundle(Status.UNSUPPORTED, link.kind if link.key else None)
    root = ask(link.target)
    if root and root.result.status is not Status.OK and root.result.follow_ups:
        root = _by_id(link, root, ask)
    if root is None:
        return None
    if root.result.status is not Status.OK or root.result.redirect:
        return bundle_without_rows(root)

    rows: list[Placed] = []
    seen = {link.target}
    todo = deque([(root, 0)])
    waiting = False
    unsettled: Observation | None = None
    while todo:
        observation, depth = todo.popleft()
        rows += [Placed(row, depth, observation.observed_at) for row in observation.result.rows]
        for follow_up in observation.result.follow_ups if follow_ups else ():
            if follow_up.target in seen or depth + follow_up.deeper > MAX_DEPTH:
                continue
            seen.add(follow_up.target)
            further = ask(follow_up.target)
            if further is None:
                waiting = True
            elif further.result.status in UNSETTLED:
                unsettled = further
            elif _counts(follow_up, further):
                todo.append((further, depth + follow_up.deeper))
    if waiting:
        return None
    # An `ok` entry is never looked at again, so it waits until its follow-ups have had their last try.
    return bundle_without_rows(unsettled) if unsettled else Bundle(Status.OK, rows=tuple(rows))


def _by_id(link: Link, missing: Observation, ask: Ask) -> Observation | None:
    """A handle that is no longer found names its last account. Only an entry that met that account goes on with it."""
    [account] = missing.result.follow_ups
    found = ask(account.target)
    if found is None:
        return None
    is_ours = account.expect == link.subject and found.result.status in (Status.OK, Status.PENDING)
    return found if is_ours else missing


def _counts(follow_up: FollowUp, observation: Observation) -> bool:
    if observation.result.status is not Status.OK:
        return False
    return follow_up.expect is None or any(row.id == follow_up.expect for row in observation.result.rows)
