"""Publishes the changes, in order, from a place that is kept in the store."""

from socialrec.broker.channel import Channel
from socialrec.broker.messages import change_message
from socialrec.broker.topology import CHANGE_KEY, EVENT_EXCHANGE
from socialrec.model.changes import Change
from socialrec.pipeline.context import Context
from socialrec.store import events
from socialrec.store.changes import changes_after
from socialrec.store.duties import claim_duty

_DUTY, _DUTY_SECONDS = "changes", 10
_BATCH = 200


async def publish_changes(context: Context, channel: Channel) -> bool | None:
    """A page. True means that there may be more, and None that a full queue has refused one, which stays owed."""
    database = context.database

    async def owed() -> list[Change]:
        return await changes_after(database, await events.last_published_change(database), _BATCH)

    if not (await owed() and await claim_duty(database, _DUTY, context.run, _DUTY_SECONDS)):
        return False
    changes = await owed()
    confirmed = await channel.publish(EVENT_EXCHANGE, CHANGE_KEY, list(map(change_message, changes)))
    if count := [*confirmed, False].index(False):
        await events.note_published_change(database, changes[count - 1].id)
    await claim_duty(database, _DUTY, context.run, 0)
    return None if count < len(changes) else count == _BATCH
