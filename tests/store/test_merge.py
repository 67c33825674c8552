"""How an observation changes a stored row."""

from datetime import UTC, datetime, timedelta
from functools import reduce

from hypothesis import given, settings
from hypothesis import strategies as st

from socialrec.model import Placed
from socialrec.platforms import rows
from socialrec.store.merge import MAX_HISTORY, merge_row, merge_series


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def post(number, **seen):
    return Placed(rows.content("x", "1", "tweet", url="https://x.com/ann/status/1", **seen), 0, day(number))


def user(number, handle="ann", **seen):
    return Placed(rows.account("x", "7", handle=handle, **seen), 0, day(number))


def merged(*observations):
    return reduce(merge_row, observations, None)


def test_later_observation_replaces_what_it_saw():
    row = merged(post(1, body="old", metrics={"likes": 9}), post(2, body="new", metrics={"likes": 0}))
    assert (row["text"], row["metrics_latest"]) == ("new", {"likes": 0})
    assert (row["first_observed_at"], row["observed_at"]) == (day(1), day(2))


def test_a_field_that_is_said_to_be_empty_is_empty_whatever_the_order():
    full, cleared = post(1, body="text", outbound_urls=["https://a.com/"]), post(2, body="", outbound_urls=[])
    for row in (merged(full, cleared), merged(cleared, full)):
        assert (row["text"], row["outbound_urls"]) == (None, [])


def test_missing_value_never_erases_a_known_one():
    full = post(1, body="text", outbound_urls=["https://a.com/"], metrics={"likes": 9}, data={"lang": "en"})
    bare = post(2, body=None, metrics={"likes": -1, "views": None}, data={"lang": None, "retweet": False})
    row = merged(full, bare)
    assert (row["text"], row["outbound_urls"]) == ("text", ["https://a.com/"])
    assert row["metrics_latest"] == {"likes": 9, "views": None}
    assert row["data"] == {"lang": "en", "retweet": False}
    assert "history" not in row


def test_older_observation_fills_what_is_unknown_and_replaces_nothing():
    newer = post(2, body="new", metrics={"likes": 0, "views": None}, data={"retweet": False})
    older = post(1, body="old", title="title", metrics={"likes": 5, "views": 8}, data={"retweet": True})
    row = merged(newer, older)
    assert (row["text"], row["title"], row["observed_at"]) == ("new", "title", day(2))
    assert (row["metrics_latest"], row["data"]) == ({"likes": 0, "views": 8}, {"retweet": False})


def test_older_observation_changes_no_handle():
    row = merged(user(2, "otter"), user(1, "ann"))
    assert (row["handle"], row["handle_history"]) == ("otter", [])


def test_history_holds_only_what_was_replaced_with_its_dates():
    row = merged(post(1, body="old", title="same"), post(2, body="old"), post(3, body="new", title="same"))
    assert row["history"] == [{"text": "old", "observed_at": day(2), "replaced_at": day(3)}]


def test_history_is_bounded_and_keeps_the_first_version():
    row = merged(*(post(number, body=str(number)) for number in range(30)))
    assert [int(version["text"]) for version in row["history"]] == [0, *range(30 - MAX_HISTORY, 29)]


def test_each_former_handle_has_its_dates_and_letter_case_is_no_change():
    row = merged(user(1, "ann"), user(2, "Ann"), user(3, "otter"), user(4, "beaver"))
    assert row["handle_history"] == [
        {"handle": "Ann", "first_observed_at": day(1), "observed_at": day(2), "replaced_at": day(3)},
        {"handle": "otter", "first_observed_at": day(3), "observed_at": day(3), "replaced_at": day(4)},
    ]
    assert row["handles"] == ["x:ann", "x:beaver", "x:otter"]


def test_only_an_observation_after_the_suspension_makes_an_account_available():
    suspended = merged(user(1)) | {"unavailable": True, "unavailable_at": day(3)}
    assert merge_row(suspended, user(2))["unavailable"] is True
    assert merge_row(suspended, user(4))["unavailable"] is False


def test_point_that_arrives_late_takes_its_place_in_time():
    series = reduce(merge_series, [post(number, metrics={"likes": number}) for number in (2, 3, 1)], None)
    assert [point["likes"] for point in series["points"]] == [1, 2, 3]


_TEXT = st.sampled_from([None, "", "a", "b"])
_SIGHTS = st.dictionaries(st.integers(0, 9), st.tuples(_TEXT, _TEXT, st.none() | st.integers(-1, 2)), min_size=1)


@settings(max_examples=100, deadline=None)
@given(_SIGHTS)
def test_in_any_order_the_newest_wins_nothing_is_lost_and_a_replay_changes_nothing(sights):
    observations = [
        post(number, title=title, body=body, metrics={"likes": likes})
        for number, (title, body, likes) in sights.items()
    ]
    row, series = merged(*observations), reduce(merge_series, observations, None)
    newest = max(observations, key=lambda placed: placed.observed_at)
    assert row["observed_at"] == newest.observed_at and len(series["points"]) == len(observations)
    for field in ("title", "text"):
        given = [placed.row.fields[field] for placed in observations if field in placed.row.fields]
        assert row[field] == newest.row.fields.get(field, row[field]) and row[field] in (given or [None])
    for placed in observations:
        assert merge_row(row, placed) is row and merge_series(series, placed) is series
