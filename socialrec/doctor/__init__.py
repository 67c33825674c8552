"""Says what is ready under some settings, and can try each route on a well-known target."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from functools import partial

import attrs

from actors import together
from socialrec.api.recorder import open_recorder
from socialrec.doctor.findings import Finding, State
from socialrec.doctor.live import Examiner
from socialrec.doctor.providers import provider_checks
from socialrec.doctor.servers import check_mongodb, check_rabbitmq
from socialrec.model import Exchange, to_usd
from socialrec.pipeline.catalog import Catalog
from socialrec.settings import Settings
from socialrec.sources import upstream_checks
from socialrec.sources.checks import UpstreamCheck


@attrs.frozen(kw_only=True)
class Diagnosis:
    servers: tuple[Finding, ...]
    providers: tuple[Finding, ...]
    upstreams: tuple[Finding, ...]
    spent_usd: Decimal = Decimal(0)
    replies: Mapping[str, tuple[Exchange, ...]] = attrs.field(factory=dict, repr=False)
    """What each live check was sent."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.servers, *self.providers, *self.upstreams)


def live_prices(settings: Settings) -> dict[str, Decimal]:
    """The most that `diagnose(live=True)` can cost, by paid provider."""
    prices = Counter[str]()
    for check in provider_checks(Catalog(settings)):
        for trial in check.trials:
            if trial.target and (price := trial.service.route.price):
                prices[check.finding.name] += price.of(1) + trial.service.route.margin
    return {name: to_usd(micro) for name, micro in prices.items()}


async def diagnose(settings: Settings, *, live: bool = False) -> Diagnosis:
    """Without `live` no provider is called and nothing is written. With it, only the books are."""
    providers, upstreams = provider_checks(Catalog(settings)), upstream_checks(settings)
    mongodb, rabbitmq = await together(partial(check_mongodb, settings), partial(check_rabbitmq, settings))
    diagnosis = Diagnosis(
        servers=(mongodb, rabbitmq),
        providers=tuple(check.finding for check in providers),
        upstreams=tuple(map(_readiness, upstreams)),
    )
    if not live or mongodb.state is State.FAILED:
        return diagnosis

    # A recorder that knows of a broker would make every later token owe an event.
    async with open_recorder(attrs.evolve(settings, amqp_url=None)) as recorder:
        context = recorder.engine.context
        examiner = Examiner(context)
        findings = await together(
            *(partial(examiner.try_provider, check) for check in providers),
            *(partial(examiner.try_upstream, check, _readiness(check)) for check in upstreams),
        )
    return attrs.evolve(
        diagnosis,
        providers=tuple(findings[: len(providers)]),
        upstreams=tuple(findings[len(providers) :]),
        replies=examiner.replies,
        spent_usd=to_usd(context.treasury.spent_by_platform.total()),
    )


def _readiness(check: UpstreamCheck) -> Finding:
    state = State.READY if check.ready else State.NO_KEY
    return Finding(name=check.name, state=state, missing_key=check.missing_key, advice=check.advice)
