"""What one `serve` process runs beside its recorder."""

import logging

import attrs

from socialrec.api.recorder import Recorder
from socialrec.broker.address import BrokerAddress
from socialrec.broker.bulk import BulkConsumer
from socialrec.broker.connection import Connection
from socialrec.broker.flow import FlowConsumer
from socialrec.pipeline.context import Context
from socialrec.service.alert import AlertConsumer
from socialrec.service.jobs import Jobs
from socialrec.service.pace import PaceWatch

log = logging.getLogger(__name__)

Consumer = FlowConsumer | BulkConsumer | AlertConsumer


@attrs.frozen
class Parts:
    recorder: Recorder
    context: Context
    consumers: tuple[Consumer, ...]
    jobs: Jobs
    pace: PaceWatch

    @classmethod
    def around(cls, recorder: Recorder) -> Parts:
        engine = recorder.engine
        return cls(recorder, engine.context, _consumers(recorder), Jobs(engine), PaceWatch(engine.context))

    @property
    def connections(self) -> list[Connection]:
        return [part.connection for part in (self.recorder.relay, *self.consumers) if part]


def _consumers(recorder: Recorder) -> tuple[Consumer, ...]:
    engine = recorder.engine
    settings = engine.context.settings
    if not settings.amqp_url:
        log.info("SOCIALREC_AMQP_URL is not set, so no live token comes in, and no event or alert goes out.")
        return ()
    address = BrokerAddress.of(settings)
    exchange, webhook = settings.flow_exchange, settings.slack_webhook_url
    if not exchange:
        log.info("SOCIALREC_FLOW_EXCHANGE is not set, so no live token comes in.")
    flow = FlowConsumer(engine, address, exchange) if exchange else None
    bulk = BulkConsumer(engine, address, flow.is_live if flow else lambda: False)
    alert = AlertConsumer(engine.context, address, webhook) if webhook else None
    return tuple(consumer for consumer in (flow, bulk, alert) if consumer)
