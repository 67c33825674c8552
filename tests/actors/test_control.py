"""The rule of doubt: bad news is believed only after good news that was asked for later."""

import pytest
import trio

from actors import Control, Verdict


def new_control():
    return Control(in_a_row=3, first_wait=1, longest_wait=60)


def probe_giving(answer, calls):
    async def probe():
        calls.append(trio.current_time())
        await trio.sleep(1)
        return answer

    return probe


@pytest.mark.parametrize(("answer", "verdict"), [(True, Verdict.BELIEVED), (False, Verdict.OUTAGE)])
async def test_one_probe_decides_for_all_who_wait_and_earlier_good_news_does_not(autojump_clock, answer, verdict):
    control, calls, verdicts = new_control(), [], []
    control.hear_good(sent_at=0)
    await trio.sleep(1)

    async def confirm():
        verdicts.append(await control.confirm(0.5, probe_giving(answer, calls)))

    async with trio.open_nursery() as nursery:
        for _ in range(5):
            nursery.start_soon(confirm)
    assert (verdicts, len(calls), control.is_down) == ([verdict] * 5, 1, not answer)


async def test_other_work_is_a_control_only_if_it_was_sent_after_the_bad_news_came(autojump_clock):
    control, calls = new_control(), []

    async def other_work():
        for sent_at in (0.5, 2.5):
            await trio.sleep(1)
            control.hear_good(sent_at)

    await trio.sleep(1)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(other_work)
        verdict = await control.confirm(0, probe_giving(False, calls), has_other_work=lambda: True)
        assert (verdict, trio.current_time(), calls) == (Verdict.BELIEVED, 3, [])


async def test_with_nothing_to_probe_nothing_is_believed(autojump_clock):
    assert await new_control().confirm(0, probe_giving(None, [])) is Verdict.NO_PROBE


async def test_what_was_asked_before_an_outage_was_found_is_not_believed_after_it(autojump_clock):
    control = new_control()
    assert await control.confirm(0, probe_giving(False, [])) is Verdict.OUTAGE
    await trio.sleep(5)
    assert await control.probe(probe_giving(True, [])) and not control.is_down
    assert await control.confirm(0.5, probe_giving(True, [])) is Verdict.OUTAGE


async def test_patience_ends_as_soon_as_no_more_work_can_come(autojump_clock):
    def patience():
        return 2 if trio.current_time() < 0.5 else 0

    assert await new_control().confirm(0, probe_giving(True, calls := []), patience=patience) is Verdict.BELIEVED
    assert len(calls) == 1 and 0.5 <= calls[0] < 0.6
