"""Which providers the settings allow, and what each would be asked in a live check."""

from collections import defaultdict

import attrs

from socialrec.doctor.findings import Finding, State
from socialrec.model import Target
from socialrec.pipeline.catalog import Catalog, Service
from socialrec.platforms.links import classify
from socialrec.platforms.web.rdap import BOOTSTRAP

# For the routes whose probe is of another kind.
_WELL_KNOWN_URLS = (
    "https://x.com/i/communities/1493446837214187523",
    "https://www.tiktok.com/@scout2015/video/6718335390845095173",
    "https://www.youtube.com/user/google",
)
_WELL_KNOWN = (
    *(classify(url).target for url in _WELL_KNOWN_URLS),
    Target("feed", "github.blog/feed", "https://github.blog/feed/"),
    BOOTSTRAP,
)


@attrs.frozen
class Trial:
    service: Service
    target: Target | None
    """None for a route that has no well-known one. Short links come and go."""


@attrs.frozen
class ProviderCheck:
    finding: Finding
    trials: tuple[Trial, ...] = ()
    """One for each route that may be called."""


def provider_checks(catalog: Catalog) -> list[ProviderCheck]:
    """One for each provider and platform, so Apify has three. A provider of many hosts has one for all."""
    groups: dict[tuple[str, str], list[Service]] = defaultdict(list)
    for service in catalog.all_services:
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
    allowed = [each for each in services if not each.refusal and (wanted is None or each.platform in wanted)]
    return ProviderCheck(finding, tuple(Trial(service, _target_for(service)) for service in allowed))


def _target_for(service: Service) -> Target | None:
    return next((each for each in (service.probe, *_WELL_KNOWN) if each and each.kind == service.route.kind), None)
