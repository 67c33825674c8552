"""Prometheus metrics, read from the running parts at each scrape. Nothing is registered globally."""

from collections.abc import Iterable, Iterator, Sequence
from typing import SupportsFloat

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from socialrec.model import to_usd
from socialrec.service.parts import Parts

_Sample = tuple[Sequence[str], SupportsFloat]


def render_metrics(parts: Parts, events_owed: int | None, awaited: int | None) -> bytes:
    """The counts are None while the store is away."""
    counts = [] if awaited is None else [_single("tokens_awaited", "Launches that no upstream knows yet.", awaited)]
    return generate_latest(_Scrape([*_recording(parts), *_money(parts), *_messaging(parts, events_owed), *counts]))


class _Scrape(Collector):
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> list[Metric]:
        return self._metrics


def _metric(name: str, meaning: str, labels: Sequence[str], samples: Iterable[_Sample]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"socialrec_{name}", meaning, labels=labels)
    for values, number in samples:
        family.add_metric(values, float(number))
    return family


def _single(name: str, meaning: str, number: SupportsFloat) -> Metric:
    return _metric(name, meaning, (), [((), number)])


def _recording(parts: Parts) -> Iterator[Metric]:
    statistics = parts.recorder.statistics()
    for name, field, meaning in (
        ("entries_done_total", "done", "Entries that were given a result."),
        ("entries_reused_total", "reused", "Those that needed no look-up of their own."),
        ("entries_waiting", "waiting", "Entries that this worker has in hand."),
        ("entries_held", "held", "Entries that it has left pending, for a budget or a paused provider."),
        ("spent_usd_total", "spent_usd", "Dollars that this worker has spent."),
    ):
        samples = [([platform], getattr(own, field)) for platform, own in statistics.platforms.items()]
        yield _metric(name, meaning, ["platform"], samples)
    yield _single("tokens_converged_total", "Tokens that have converged.", statistics.tokens_converged)
    for name, label, meaning, counts in (
        ("second_looks_total", "outcome", "Second looks, made or merged into the next.", statistics.second_looks),
        ("changes_total", "kind", "Changes that this worker has found.", statistics.changes),
    ):
        yield _metric(name, meaning, [label], [([key], count) for key, count in counts.items()])
    paused = [(labels, 1) for labels in statistics.paused.items()]
    yield _metric("provider_paused", "Present while a provider is paused.", ["provider", "reason"], paused)
    yield _single("writes_waiting", "Writes that wait for the writer.", statistics.writes_waiting)
    yield _single("store_up", "Whether MongoDB answers.", not statistics.store_away)
    yield _single("jobs_running", "Jobs that the API has started here.", parts.jobs.running)


def _money(parts: Parts) -> Iterator[Metric]:
    for name, meaning, amounts in (
        ("daily_spent_usd", "What all workers have drawn from today's budget.", parts.pace.spent),
        ("daily_cap_usd", "The daily budget and its caps.", parts.pace.caps),
    ):
        yield _metric(name, meaning, ["account"], [([key], to_usd(micro)) for key, micro in amounts.items()])


def _messaging(parts: Parts, events_owed: int | None) -> Iterator[Metric]:
    up = [([connection.name], connection.is_up) for connection in parts.connections]
    yield _metric("broker_up", "Whether each connection to RabbitMQ works.", ["connection"], up)
    blocked = [([connection.name], bool(connection.alarm)) for connection in parts.connections]
    yield _metric("broker_blocked", "Whether a disk or memory alarm holds up its publishing.", ["connection"], blocked)
    ended = [
        ([consumer.connection.name, outcome], count)
        for consumer in parts.consumers
        for outcome, count in consumer.queue.outcomes.items()
    ]
    yield _metric("messages_total", "Messages, by how they ended.", ["queue", "outcome"], ended)
    if relay := parts.recorder.relay:
        yield _single("events_published_total", "Events that the broker has confirmed.", relay.published)
        yield _single("events_refused_total", "Sendings of an event that a full queue has refused.", relay.refused)
    if events_owed is not None:
        yield _single("events_owed", "Events in the store that are still to be published.", events_owed)
