"""What the tests of a misbehaving broker share."""

from tests.support.world import eventually

WEBHOOK = "https://hooks.slack.com/services/T0/B0/webhook-secret"  # The sandbox plays it.


async def metric(client, line):
    async def is_there():
        return f"socialrec_{line}\n" in (await client.get("/metrics")).text

    await eventually(is_there)
