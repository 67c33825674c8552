"""The routes of all platforms, with the settings applied."""

from collections.abc import Collection, Iterable

import attrs

from socialrec.errors import SettingsError
from socialrec.model import Answer, Bundle, Price, Result, Status, Target, to_micro
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Ask, Link, Provider, Route
from socialrec.platforms.gather import follow
from socialrec.settings import Settings

_UPSTREAMS = ("jupiter", "dexscreener", "solanatracker", "slack")


@attrs.frozen(eq=False)
class Service:
    """How one kind of target is looked up under these settings."""

    platform: str
    provider: Provider
    route: Route
    refusal: Result | None
    """Why it cannot be, if it cannot."""

    @property
    def leased(self) -> bool:
        return self.route.price is not None or self.provider.quota is not None


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.services: dict[str, Service] = {}
        providers = set(_UPSTREAMS)
        for platform in all_platforms().values():
            for provider in platform.providers(settings):
                providers.add(provider.name)
                provider = self._tuned(provider)
                for route in provider.routes:
                    service = Service(platform.name, provider, route, self._refusal(provider, route))
                    self.services.setdefault(route.kind, service)
        policy = settings.policy
        _check_names("platforms", policy.platforms or (), all_platforms())
        paid = {service.provider.name for service in self.services.values() if service.route.price}
        _check_names("provider_caps", policy.provider_caps, paid)
        _check_names("rates", settings.rates, providers)
        _check_names("prices", settings.prices, self.services)
        _check_names("batch_sizes", settings.batch_sizes, self.services)

    def _tuned(self, provider: Provider) -> Provider:
        routes = tuple(self._tuned_route(route) for route in provider.routes)
        if rate := self.settings.rates.get(provider.name):
            return attrs.evolve(provider, routes=routes, rate=rate, read_rate=None)
        return attrs.evolve(provider, routes=routes)

    def _tuned_route(self, route: Route) -> Route:
        if route.price and (parts := self.settings.prices.get(route.kind)):
            _check_names(f"prices.{route.kind}", parts, attrs.fields_dict(Price))
            price = attrs.evolve(route.price, **{part: to_micro(usd) for part, usd in parts.items()})
            route = attrs.evolve(route, price=price)
        if route.batch > 1:
            route = attrs.evolve(route, batch=self.settings.batch_sizes.get(route.kind, route.batch))
        return route

    def _refusal(self, provider: Provider, route: Route) -> Result | None:
        if route.price and not self.settings.policy.paid:
            return Result(Status.SKIPPED_PAID, "paid_calls_off")
        return Result(Status.SKIPPED_PAID, "no_key") if provider.missing_key else None

    def _is_wanted(self, link: Link) -> bool:
        wanted = self.settings.policy.platforms
        return wanted is None or link.platform in wanted

    def gather(self, link: Link, ask: Ask) -> Bundle | None:
        """The bundle of a link that has no row of its own, or None while answers are still to come."""
        if not self._is_wanted(link):
            paid = link.target and self.services[link.target.kind].route.price
            return Bundle(Status.SKIPPED_PAID if paid else Status.UNSUPPORTED, "platform_off")
        own = all_platforms()[link.platform].gather
        return own(link, ask, self.settings) if own else follow(link, ask)

    def first_service(self, link: Link) -> Service | None:
        """The one that a pass over this link asks first, if it asks any."""
        asked: list[Target] = []

        def note(target: Target) -> Answer | None:
            asked.append(target)
            return None

        self.gather(link, note)
        return self.services[asked[0].kind] if asked else None

    def is_possible(self, link: Link) -> bool:
        if link.row:
            return self._is_wanted(link)
        service = self.first_service(link)
        return service is not None and service.refusal is None


def _check_names(setting: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{setting}: {name!r} is not one of {', '.join(sorted(known))}")
