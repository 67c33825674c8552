"""The rules of reuse, backoff and exhaustion, as pure functions."""

from datetime import datetime, timedelta

import attrs

from socialrec.model import Answer, Known, Result, Status
from socialrec.model.status import FAILED
from socialrec.platforms.contract import Reuse
from socialrec.settings import Settings

_DAY = timedelta(days=1)


@attrs.frozen
class Asker:
    """The entry on whose behalf targets are asked about."""

    cause: str
    stored_at: datetime
    launched_at: datetime | None = None
    since: datetime | None = None
    """Only observations made after this will do."""
    reopened: bool = False
    settled: bool = False
    budget: str | None = None
    live: bool = False
    patient: bool = False
    """Whether more tokens may follow at any time, so that its batch lingers to the end."""


def cause_of(address: str, url: str) -> str:
    return f"{address} {url}"


@attrs.frozen
class Rules:
    reuse: timedelta
    launch_grace: timedelta
    backoff: timedelta
    max_attempts: int

    @classmethod
    def of(cls, settings: Settings) -> "Rules":
        return cls(
            timedelta(days=min(settings.policy.reuse_days, 100 * 365)),
            timedelta(minutes=settings.launch_grace_minutes),
            timedelta(minutes=settings.backoff_minutes),
            settings.max_attempts,
        )

    def reusable(self, known: Known, kind: Reuse, asker: Asker, now: datetime) -> Answer | None:
        """The stored answer that serves this asker, or None if the target must be looked up."""
        for answer in (known.answer, known.failure):
            if answer and self._serves(answer, kind, asker, now):
                return answer
        return None

    def _serves(self, answer: Answer, kind: Reuse, asker: Asker, now: datetime) -> bool:
        observed_at, status = answer.observed_at, answer.result.status
        if status is Status.OK and not asker.settled and observed_at >= asker.stored_at:
            return True  # No row holds it yet, so looking again could lose it.
        if asker.since and observed_at <= asker.since:
            return False
        if status in FAILED:
            return now < observed_at + self.backoff
        if observed_at >= asker.stored_at:
            return True  # It was made while the entry waited, so a new one could only be further from the launch.
        if kind is Reuse.NEVER and status is not Status.EXHAUSTED:
            return False
        if now - observed_at >= (_DAY if kind is Reuse.DAY else self.reuse):
            return False
        if kind in (Reuse.STABLE, Reuse.DAY) or asker.launched_at is None:
            return True
        return asker.launched_at - observed_at <= self.launch_grace

    def observe(self, known: Known, result: Result, asker: Asker, at: datetime) -> Known:
        """What is known after one more look-up.

        Attempts are "in a row" only when they try the same question again: after a failure, or on reopening.
        A missing name that five separate launches ask about stays `not_found`.
        """
        if result.status is Status.OK:
            return Known(Answer(result, at, asker.cause))
        last = known.failure or known.answer
        tried_again = last is not None and (
            last.result.status in FAILED or (asker.reopened and last.result.status is not Status.EXHAUSTED)
        )
        streak = known.streak + 1 if tried_again else 1
        if streak >= self.max_attempts:
            result = Result(Status.EXHAUSTED, result.reason or result.status.value, reply=result.reply)
        elif result.status not in FAILED:
            return Known(Answer(result, at, asker.cause), None, streak)
        kept = known.answer if known.answer and known.answer.result.status is Status.OK else None
        due_at = at + self.backoff if result.status is Status.ERROR else None
        return Known(kept, Answer(result, at, asker.cause, due_at), streak)
