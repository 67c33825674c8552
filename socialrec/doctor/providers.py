"""Which providers the settings allow, and what each would be asked in a live check."""

from collections import defaultdict

import attrs

from socialrec.doctor.findings import Finding, State
from socialrec.model import Target
from socialrec.pipeline.catalog import Catalog, Service


@attrs.frozen
class Trial:
    service: Service
    target: Target


@attrs.frozen
class ProviderCheck:
    finding: Finding
    trial: Trial | None = None
    """None unless the provider is ready and has a well-known target of its own."""


def provider_checks(catalog: Catalog) -> list[ProviderCheck]:
    """One for each provider and platform, so Apify has three. A provider of many hosts has one for all."""
    groups: dict[tuple[str, str], list[Service]] = defaultdict(list)
    for service in catalog.services.values():
        groups[service.provider.name, "" if service.provider.gate else service.platform].append(service)
    checks = [_check(catalog, services) for services in groups.values()]
    names = [name for name, _ in groups]
    return sorted(checks, key=lambda check: (len(check.finding.platforms), names.index(check.finding.name)))


def _check(catalog: Catalog, services: list[Service]) -> ProviderCheck:
    provider, wanted = services[0].provider, catalog.settings.policy.platforms
    platforms = tuple(dict.fromkeys(service.platform for service in services))
    finding = Finding(name=provider.name, state=State.READY, platforms=platforms)
    if wanted is not None and wanted.isdisjoint(platforms):
        return ProviderCheck(finding.now(State.OFF, "its platform is switched off"))
    finding = attrs.evolve(finding, missing_key=provider.missing_key, advice=provider.advice)
    if provider.missing_key:
        return ProviderCheck(attrs.evolve(finding, state=State.NO_KEY))
    if all(service.refusal for service in services):
        return ProviderCheck(finding.now(State.OFF, "paid calls are switched off"))
    # A provider of many hosts may have another's page for its probe, which says nothing about itself.
    trials = (
        Trial(service, target)
        for service in services
        if (target := service.probe) and service.route.kind == target.kind
    )
    return ProviderCheck(finding, next(trials, None))
