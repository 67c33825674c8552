"""The rules of reuse, backoff and exhaustion, as pure functions."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import attrs

from socialrec.model import FollowUp, Observation, Result, Status, Target
from socialrec.model.status import CONCLUSIVE, FAILED
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.catalog import Service
from socialrec.pipeline.jobs import Pace
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Misses, Reuse, Route
from socialrec.settings import Settings

_DAY = timedelta(days=1)
_ABOUT_THE_TARGET = frozenset({Status.OK, Status.NOT_FOUND, Status.SUSPENDED})
"""Any other status may be one provider's alone."""
_SHARED_LOOK = timedelta(minutes=5)


@attrs.frozen(eq=False)
class Asker:
    """The entry on whose behalf targets are asked about."""

    cause: str
    stored_at: datetime
    launched_at: datetime | None = None
    since: datetime | None = None
    """Only observations made after this will do."""
    missing_since: datetime | None = None
    """Nor will an earlier one that found nothing, where looking again is free."""
    reopened: bool = False
    settled: bool = False
    budget: str | None = None
    pace: Pace = Pace.BULK
    may_pay: bool = True

    @property
    def purse(self) -> Purse:
        return Purse(self.budget, paced=self.budget is None and self.pace in (Pace.BACKGROUND, Pace.SPARE))


@attrs.frozen
class Rules:
    reuse: timedelta
    launch_grace: timedelta
    backoff: timedelta
    max_attempts: int

    @classmethod
    def of(cls, settings: Settings) -> Rules:
        return cls(
            timedelta(days=min(settings.policy.reuse_days, 100 * 365)),
            timedelta(minutes=settings.launch_grace_minutes),
            timedelta(minutes=settings.backoff_minutes),
            settings.max_attempts,
        )

    def reusable(
        self, known: Sequence[Observation], target: Target, service: Service, asker: Asker, now: datetime
    ) -> Observation | None:
        """The one that serves this asker, or None if the target must be looked up. `known` has the latest first."""
        for observation in reversed(known):  # An `ok` one that still stands is older than any failure.
            if is_about_spelling(observation, target) and self.serves(observation, service, asker, now):
                return observation
        return None

    def serves(self, observation: Observation, service: Service, asker: Asker, now: datetime) -> bool:
        observed_at, status, route = observation.observed_at, observation.result.status, service.route
        if status is Status.OK and (asker.reopened or not asker.settled) and observed_at >= asker.stored_at:
            return True  # No row holds it yet, so looking again could lose it.
        if asker.since and observed_at <= asker.since and (not asker.pace.is_spare or _may_change(observation, route)):
            return False
        is_missing = status in CONCLUSIVE and status is not Status.OK and not service.leased
        if is_missing and asker.missing_since and observed_at <= asker.missing_since:
            return False
        if status not in _ABOUT_THE_TARGET and observation.provider not in (None, service.provider.name):
            return False
        if status in FAILED:
            return now < observed_at + self.backoff
        if observation.due_at and now >= observation.due_at:
            return False
        if observed_at >= asker.stored_at:
            return True  # It was made while the entry waited, so a new one could only be further from the launch.
        if route.reuse is Reuse.NEVER and status is not Status.EXHAUSTED:
            return False
        if now - observed_at >= (_DAY if route.reuse is Reuse.DAY else self.reuse):
            return False
        launched_at = asker.launched_at
        if route.reuse in (Reuse.STABLE, Reuse.DAY) or launched_at is None or launched_at <= observed_at:
            return True
        # A launcher rewrites one site and one bio for each token, and looking again at those is free.
        is_read_again = status in CONCLUSIVE and not service.leased and route.is_rewritten(observation)
        return not is_read_again and launched_at - observed_at <= self.launch_grace

    def observe(
        self,
        known: Sequence[Observation],
        seen: Observation,
        service: Service,
        *,
        reopened: bool = False,
        is_spare: bool = False,
    ) -> tuple[Observation, ...]:
        """What is in force after one more look-up: `seen`, completed from what came before it, and what still stands.

        Attempts are "in a row" only when they try the same question again: after a failure, or on reopening.
        A missing name that five separate launches ask about stays `not_found`.
        """
        known = [each for each in known if each.id != seen.id]
        result, spelling = seen.result, seen.target.url if service.route.by_spelling else None
        if result.status is Status.OK:
            return (attrs.evolve(seen, spelling=spelling, same_as=_same_as(known, seen)),)
        last = next((each for each in known if each.spelling == spelling), None)
        before = last.result.status if last else None
        tried_again = before in FAILED or (reopened and before is not Status.EXHAUSTED)
        streak = last.streak + 1 if last and tried_again else 1
        due_at, next_try = None, seen.observed_at + self.backoff
        if is_spare and last and last.due_at and result.status is before and seen.observed_at < last.due_at:
            # Looks can come minutes apart, and a short outage must not use up a target's tries.
            streak, next_try = last.streak, last.due_at
        if streak >= self.max_attempts:
            result = Result(Status.EXHAUSTED, result.reason or result.status.value, reply=result.reply)
        elif result.status is Status.ERROR or _may_be_a_miss(result.status, before, service):
            due_at = next_try
        if result.status is Status.NOT_FOUND and service.route.reuse is Reuse.HANDLE:
            result = attrs.evolve(result, follow_ups=_last_account(known, service))
        # A failure never displaces an `ok` observation that others can reuse, nor anything of another spelling.
        standing = [
            each
            for each in known
            if each.spelling != spelling or (each.result.status is Status.OK and not _displaces(result, seen, each))
        ]
        ids = tuple([each.id for each in standing if each.id])
        return attrs.evolve(
            seen, result=result, due_at=due_at, streak=streak, spelling=spelling, standing=ids
        ), *standing


def look_since(launched_at: datetime, now: datetime, spans: Sequence[timedelta]) -> datetime:
    """A second look is served by any observation from shortly before it fell due, so tokens share their looks."""
    span = max((span for span in spans if launched_at + span <= now), default=now - launched_at)
    return launched_at + span - min(span / 10, _SHARED_LOOK)


def is_about_spelling(observation: Observation, target: Target) -> bool:
    """What was read under one spelling answers all. A failure answers only its own."""
    return observation.result.status is Status.OK or observation.spelling in (None, target.url)


def _displaces(result: Result, seen: Observation, good: Observation) -> bool:
    return result.status in (CONCLUSIVE if seen.provider == good.provider else _ABOUT_THE_TARGET)


def _may_change(observation: Observation, route: Route) -> bool:
    """Registrations, reference data and other people's pages are worth no second look."""
    return observation.result.status is not Status.OK or (
        route.reuse is not Reuse.DAY and route.is_rewritten(observation)
    )


def _same_as(known: Sequence[Observation], seen: Observation) -> str | None:
    result = seen.result
    same = (each for each in known if each.provider == seen.provider and each.result == result)
    earlier = next(same, None) if result.rows or result.facts else None
    # A reply that is read again gives an observation to which later ones may refer already.
    return (earlier.same_as or earlier.id) if earlier and earlier.observed_at < seen.observed_at else None


def _may_be_a_miss(status: Status, before: Status | None, service: Service) -> bool:
    return service.route.misses is Misses.FOR_A_WHILE and status is Status.NOT_FOUND and before is not status


def _last_account(known: Sequence[Observation], service: Service) -> tuple[FollowUp, ...]:
    """A handle that is no longer found may only have been renamed, which a look-up by id tells."""
    kind = all_platforms()[service.platform].account_by_id
    for each in known if kind else ():
        if each.result.status is Status.NOT_FOUND:
            return each.result.follow_ups
        for account in each.result.rows[:1]:
            return (FollowUp(Target(str(kind), account.fields["platform_key"]), expect=account.id),)
    return ()
