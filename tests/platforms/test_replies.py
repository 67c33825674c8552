"""What all clients share in reading a reply."""

import httpx
import pytest

from socialrec.model import Hold, Result, Status, Target
from socialrec.net import Response
from socialrec.platforms.contract import Doubt, Paused
from socialrec.platforms.replies import KEPT_BYTES, invalid, match_batch, numeric_id, raise_for_status


def response(status, **headers):
    return Response(status, httpx.Headers(headers), b"", "https://api.example/")


@pytest.mark.parametrize(
    ("status", "hold"),
    [(401, Hold.CREDENTIALS), (403, Hold.CREDENTIALS), (402, Hold.QUOTA), (429, Hold.QUOTA)],
)
def test_our_own_trouble_pauses_the_provider(status, hold):
    with pytest.raises(Paused) as caught:
        raise_for_status(response(status))
    assert caught.value.hold is hold


@pytest.mark.parametrize("status", [429, 503])
def test_a_pause_carries_the_wait_that_was_asked_for(status):
    with pytest.raises(Paused) as caught:
        raise_for_status(response(status, **{"retry-after": "30"}))
    assert caught.value.retry_after == 30


@pytest.mark.parametrize("status", [302, 400, 403, 404, 500])
def test_any_other_failure_of_a_keyless_provider_is_a_doubt(status):
    with pytest.raises(Doubt) as caught:
        raise_for_status(response(status), keyed=False)
    assert caught.value.result == Result(Status.ERROR, f"http_{status}")


def test_an_id_is_whole_digits():
    assert [numeric_id(value) for value in ("20", 20)] == ["20", "20"]
    assert {numeric_id(value) for value in (2e18, True, -1, "", "２０", "1/2", "9" * 31, None)} == {None}


def test_an_invalid_result_keeps_a_storable_start_of_the_reply():
    assert invalid("why", b"\xff\0" + b"x" * 5000).reply == "\ufffd" + "x" * (KEPT_BYTES - 2)


@pytest.mark.parametrize(("strays", "status"), [([], Status.NOT_FOUND), ([{}], Status.INVALID), ([7], Status.INVALID)])
def test_an_unanswered_target_is_not_found_only_if_every_item_was_matched(strays, status):
    one, two = Target("thing", "1"), Target("thing", "2")
    results = match_batch(
        [one, two],
        [*strays, {"id": "2"}],
        b"",
        key_of=lambda item: item.get("id"),
        read=lambda _: Result(Status.OK),
    )
    assert (results[one].status, results[two].status) == (status, Status.OK)
