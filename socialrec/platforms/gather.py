"""From the answers about a target and its follow-ups to a bundle."""

from collections import deque

from socialrec.model import Answer, Bundle, FollowUp, Placed, Status
from socialrec.model.status import UNSETTLED
from socialrec.platforms.contract import Ask, Link

MAX_DEPTH = 2
MAX_HOPS = 5
"""How many redirects from one target to another an entry follows."""


def bundle_without_rows(answer: Answer) -> Bundle:
    """The bundle of a target that failed, is held back or leads elsewhere."""
    result = answer.result
    return Bundle(result.status, result.reason, (), result.redirect, answer.due_at, answer.observed_at)


def follow(link: Link, ask: Ask, *, follow_ups: bool = True) -> Bundle | None:
    """Walk from the link's target through its follow-ups. None means that an answer is still to come."""
    if link.target is None:
        return Bundle(Status.UNSUPPORTED, link.kind if link.key else None)
    root = ask(link.target)
    if root is None:
        return None
    if root.result.status is not Status.OK or root.result.redirect:
        return bundle_without_rows(root)

    rows: list[Placed] = []
    seen = {link.target}
    todo = deque([(root, 0)])
    waiting = False
    unsettled: Answer | None = None
    while todo:
        answer, depth = todo.popleft()
        rows += [Placed(row, depth, answer.observed_at) for row in answer.result.rows]
        for follow_up in answer.result.follow_ups if follow_ups else ():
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


def _counts(follow_up: FollowUp, answer: Answer) -> bool:
    if answer.result.status is not Status.OK:
        return False
    return follow_up.expect is None or any(row.id == follow_up.expect for row in answer.result.rows)
