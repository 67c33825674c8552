"""Whether MongoDB and RabbitMQ answer. No address is shown with its password."""

from socialrec.bridge import open_bridge
from socialrec.broker.address import BrokerAddress
from socialrec.broker.channel import open_channel
from socialrec.doctor.findings import Finding, State
from socialrec.errors import SocialrecError
from socialrec.settings import Settings
from socialrec.store import open_database
from socialrec.store.opening import layer_sizes
from socialrec.store.tokens import count_tokens


async def check_mongodb(settings: Settings) -> Finding:
    try:
        async with open_database(settings) as database:
            tokens, sizes = (await count_tokens(database))["tokens"], await layer_sizes(database)
    except SocialrecError as error:
        return Finding(name="mongodb", state=State.FAILED, detail=str(error))
    server = "your server" if settings.mongo_uri else "built in"
    detail = f"{server}; database {settings.database}; tokens stored: {tokens:,}"
    if tokens:
        detail += "; on disk: " + ", ".join(f"{layer} {size.on_disk / 1e6:,.1f} MB" for layer, size in sizes.items())
    return Finding(name="mongodb", state=State.OK, detail=detail)


async def check_rabbitmq(settings: Settings) -> Finding:
    if not settings.amqp_url:
        detail = "SOCIALREC_AMQP_URL is not set; only the live queue and events need it"
        return Finding(name="rabbitmq", state=State.OFF, detail=detail)
    try:
        address = BrokerAddress.of(settings)
        async with open_bridge() as bridge, open_channel(bridge, address):
            pass
    except SocialrecError as error:
        return Finding(name="rabbitmq", state=State.FAILED, detail=str(error))
    return Finding(name="rabbitmq", state=State.OK, detail=address.shown)
