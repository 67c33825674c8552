"""The rules of reuse and of status, with no store and no provider."""

from datetime import UTC, datetime, timedelta

import attrs
import pytest

from socialrec import Settings
from socialrec.model import Bundle, Consent, Entry, Observation, Placed, Result, Status, Target
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.jobs import Pace
from socialrec.pipeline.targets.reuse import Asker, Rules, look_since
from socialrec.pipeline.writer.entries import Outcome, applies, next_entry
from socialrec.platforms import rows
from socialrec.platforms.links import classify

NOW = datetime(2026, 1, 1, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
KEYED, KEYLESS = (Catalog(Settings(x_api_key=key)).services for key in ("key", None))
RULES = Rules.of(Settings())
URL = "https://x.com/frog/status/1"


def seen(kind, status="ok", ago=0, **fields):
    target = Target(kind, "frog.com", "https://frog.com/")
    return Observation(target, Result(Status(status)), NOW - ago * MINUTE, f"{status} {ago}", **fields)


@pytest.mark.parametrize(
    ("service", "status", "ago", "launched_ago", "serves"),
    [
        (KEYED["x_tweet"], "ok", 13 * 1440, 0, True),
        (KEYED["x_tweet"], "ok", 14 * 1440, 0, False),
        (KEYED["x_tweet"], "error", 59, 0, True),
        (KEYED["x_tweet"], "error", 60, 0, False),
        (KEYED["x_profile"], "ok", 60, 0, True),
        (KEYED["x_profile"], "ok", 61, 0, False),
        (KEYLESS["x_profile"], "ok", 1, 0, False),
        (KEYLESS["x_profile"], "ok", 1, 2, True),
        (KEYLESS["x_profile"], "ok", 1, None, True),
        (KEYED["page"], "ok", 1, 0, False),
        (KEYED["rdap"], "ok", 1, 0, True),
        (KEYED["tg_channel"], "ok", 1, 2, False),
        (KEYED["tg_channel"], "ok", 0, 2, True),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_which_observation_serves_a_new_entry(service, status, ago, launched_ago, serves):
    asker = Asker("", NOW, None if launched_ago is None else NOW - launched_ago * MINUTE)
    assert RULES.serves(seen(service.route.kind, status, ago), service, asker, NOW) is serves


@pytest.mark.parametrize(
    ("kind", "status", "serves"), [("page", "ok", False), ("rdap", "ok", True), ("rdap", "not_found", False)]
)
def test_a_second_look_reads_again_only_what_may_change(kind, status, serves):
    asker = Asker("", NOW - 10 * MINUTE, NOW - 10 * MINUTE, since=NOW - MINUTE, settled=True, pace=Pace.SPARE)
    assert RULES.serves(seen(kind, status, 9), KEYED[kind], asker, NOW) is serves


@pytest.mark.parametrize(("age", "since"), [(1, 0.9), (9, 0.9), (10, 9), (2000, 1435)])
def test_a_look_is_served_from_shortly_before_it_fell_due(age, since):
    assert look_since(NOW, NOW + age * MINUTE, Settings().look_spans) == NOW + since * MINUTE


def test_failures_in_a_row_end_exhausted_and_never_displace_an_ok():
    known = (good := seen("x_tweet", ago=99),)
    for ago in range(5, 0, -1):
        known = RULES.observe(known, seen("x_tweet", "error", ago), KEYED["x_tweet"])
    assert (known[0].result.status, known[0].streak, known[1:]) == (Status.EXHAUSTED, 5, (good,))
    [gone] = RULES.observe((good,), seen("x_tweet", "not_found"), KEYED["x_tweet"])
    assert (gone.streak, gone.due_at) == (1, None)


def test_second_looks_use_up_no_tries_within_a_backoff():
    known = ()
    for ago in (200, 199, 190, 180, 170, 160, 100):
        known = RULES.observe(known, seen("page", "error", ago), KEYED["page"], is_spare=True)
    assert (known[0].result.status, known[0].streak) == (Status.ERROR, 2)


@pytest.mark.parametrize(("status", "answer"), [("blocked", "ok"), ("not_found", "not_found")])
def test_what_only_the_free_provider_cannot_read_stays_bought(status, answer):
    good = seen("x_tweet", ago=9, provider="twitterapi")
    known = RULES.observe([good], seen("x_tweet", status, 1, provider="fxtwitter"), KEYLESS["x_tweet"])
    assert RULES.reusable(known, good.target, KEYED["x_tweet"], Asker("", NOW), NOW).result.status == answer


def test_a_failure_answers_only_its_own_spelling():
    failed = seen("page", "not_found", spelling="https://www.frog.com/")
    assert RULES.reusable([failed], failed.target, KEYED["page"], Asker("", NOW), NOW) is None


def outcome(read, status, **fields):
    placed = (Placed(rows.content("x", "1", "tweet", url=URL), 0, NOW),) if status == "ok" else ()
    observations = (seen("x_tweet", status),)
    bundle = Bundle(Status(status), rows=placed)
    return Outcome("A", read, [classify(URL)], bundle, observations, NOW, NOW, None, Consent(), **fields)


@pytest.mark.parametrize(
    ("read", "current", "found", "ends"),
    [
        ("pending", "pending", "ok", "ok"),
        ("pending", "pending", "error", "error"),
        ("error", "error", "not_found", "not_found"),
        ("not_found", "not_found", "ok", "ok"),
        ("not_found", "not_found", "pending", "not_found"),
        ("ok", "ok", "not_found", "ok"),
        ("ok", "ok", "skipped_paid", "ok"),
        ("pending", "ok", "error", "ok"),
        ("pending", "error", "ok", "ok"),
        ("pending", "not_found", "error", "not_found"),
    ],
)
def test_what_an_outcome_makes_of_an_entry_that_another_pass_may_have_changed(read, current, found, ends):
    entry = Entry(URL, NOW, Status(current))
    result = outcome(attrs.evolve(entry, status=Status(read)), found)
    assert (next_entry(result, entry, 1, NOW) if applies(result, entry) else entry).status == ends


@pytest.mark.parametrize("current", ["pending", "error", "not_found", "ok"])
@pytest.mark.parametrize("found", ["pending", "error", "exhausted", "skipped_paid"])
def test_a_second_look_that_fails_changes_no_entry(current, found):
    entry = Entry(URL, NOW, Status(current))
    assert not applies(outcome(entry, found, is_second_look=True), entry)
