"""A link's looks in order, also when other tokens have caused very many."""

from socialrec.reports import timeline as timelines
from socialrec.reports.token import token_facts
from socialrec.sandbox.facts import TelegramChat
from socialrec.store import open_database
from tests.support.reading import launching, report_of

CHAT = "https://t.me/pond"


async def test_the_met_look_and_the_last_reading_outlast_a_long_run_of_later_looks(world):
    await world.sandbox.script(TelegramChat("pond", bio="first"))
    await world.record(row := launching(world, CHAT))
    async with world.recorder() as recorder:
        for chat, times in ((TelegramChat("pond", bio="second"), 1), (TelegramChat("pond", state="gone"), 22)):
            await world.sandbox.script(chat)
            for _ in range(times):
                await recorder.record(launching(world, CHAT))
    async with open_database(world.settings) as database:
        found = await timelines.timeline(database, await token_facts(database, row["address"]))
    met, gone = (moment.looks for moment in found.moments if moment.looks)
    assert ([(look.is_met, look.seen.text) for look in met], found.cut) == ([(True, "first")], [CHAT])
    assert [look.status for look in gone] == ["not_found"] * timelines.LOOKS
    assert next(moment.change.after for moment in found.moments if moment.change) == {"description": "second"}
    changes = (await report_of(world, row)).entries[0].changes
    assert {change.field: change.after for change in changes}.items() >= {
        "status": "not_found",
        "text": "second",
    }.items()
