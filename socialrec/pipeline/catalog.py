"""The routes of all platforms, with the settings applied."""

from collections.abc import Collection, Iterable
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime, timedelta

import attrs

from socialrec.errors import SettingsError
from socialrec.model import Bundle, Consent, Document, Entry, Exchange, Price, Reply, Result, Status, Target, to_micro
from socialrec.net import Http, open_http
from socialrec.platforms import all_platforms
from socialrec.platforms.contract import Ask, Link, Provider, Route
from socialrec.platforms.walking import Walk, walk
from socialrec.platforms.web import hosts
from socialrec.settings import Settings

PAID_CALLS_OFF = Result(Status.SKIPPED_PAID, "paid_calls_off")
_NOT_FREE = Result(Status.SKIPPED_PAID, "second_look")

_ANY_TIME = datetime.fromtimestamp(0, UTC)
_UPSTREAMS = ("solana", "solana_history", "ipfs", "jupiter", "dexscreener", "solanatracker", "slack")


@attrs.frozen(eq=False)
class Service:
    """How one kind of target is looked up under these settings."""

    platform: str
    provider: Provider
    route: Route
    refusal: Result | None
    """Why it cannot be, if it cannot."""

    @property
    def name(self) -> str:
        return f"{self.provider.name} {self.route.kind}"

    @property
    def probe(self) -> Target | None:
        shared = self.provider.probe
        return self.route.probe or (
            shared if shared and (self.provider.gate or shared.kind == self.route.kind) else None
        )

    @property
    def leased(self) -> bool:
        """Whether a look-up takes money or quota, so that no two processes may make it."""
        return self.route.price is not None or self.provider.quota is not None

    def reply(
        self,
        id: str,
        targets: Iterable[Target],
        exchanges: tuple[Exchange, ...],
        note: Document | None = None,
        seen_by: datetime | None = None,
    ) -> Reply:
        return Reply(
            id=id,
            provider=self.provider.name,
            kind=self.route.kind,
            targets=tuple(targets),
            exchanges=exchanges,
            paid=self.route.price is not None,
            note=note,
            seen_by=seen_by,
        )


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.services: dict[str, Service] = {}
        """By kind of target, the one that a first look uses."""
        self._free: dict[str, Service] = {}
        self._narrowed: dict[Consent, Catalog] = {}
        providers = set(_UPSTREAMS)
        for platform in all_platforms().values():
            for provider in platform.providers(settings):
                providers.add(provider.name)
                provider = self._tuned(provider)
                for route in provider.routes:
                    service = Service(platform.name, provider, route, self._refusal(provider, route))
                    self.services.setdefault(route.kind, service)
                    if not (service.leased or service.refusal):
                        self._free.setdefault(route.kind, service)
        policy = settings.policy
        self.consent = Consent(policy.paid, policy.platforms, policy.instagram_owners)
        self.owed_for = timedelta(days=min(settings.owed_days, 100 * 365))
        _check_names("platforms", policy.platforms or (), all_platforms())
        paid = {service.provider.name for service in self.services.values() if service.route.price}
        _check_names("provider_caps", policy.provider_caps, paid)
        _check_names("rates", settings.rates, providers)
        _check_names("prices", settings.prices, self.services)
        _check_names("batch_sizes", settings.batch_sizes, self.services)
        _check_names("web_hosts", settings.web_hosts, hosts.KINDS)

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
            return PAID_CALLS_OFF
        return Result(Status.SKIPPED_PAID, "no_key") if provider.missing_key else None

    @property
    def all_services(self) -> list[Service]:
        return list(dict.fromkeys((*self.services.values(), *self._free.values())))

    def service_for(self, kind: str, *, is_spare: bool, may_pay: bool) -> tuple[Service, Result | None]:
        """The one to ask, and why it cannot be, if so. A second look takes no quota, and money only if that is set."""
        service = self.services[kind]
        refusal = PAID_CALLS_OFF if service.route.price and not may_pay else service.refusal
        is_allowed = service.route.price and self.settings.second_looks_paid and not refusal
        if not (is_spare and service.leased) or is_allowed:
            return service, refusal
        return (self._free[kind], None) if kind in self._free else (service, refusal or _NOT_FREE)

    def within(self, consent: Consent) -> Catalog:
        """What both these settings and the consent allow."""
        if consent not in self._narrowed:
            own, known = self.consent, frozenset(all_platforms())
            platforms = [names for names in (own.platforms, consent.platforms) if names is not None]
            policy = attrs.evolve(
                self.settings.policy,
                paid=own.paid and consent.paid,
                platforms=known.intersection(*platforms) if platforms else None,
                instagram_owners=own.instagram_owners and consent.instagram_owners,
            )
            self._narrowed[consent] = Catalog(attrs.evolve(self.settings, policy=policy))
        return self._narrowed[consent]

    def walk(self, entry: Entry, ask: Ask, *, stay: bool = False) -> Walk:
        return walk(entry, ask, self.settings, self._declined, stay=stay)

    def _declined(self, link: Link) -> Bundle | None:
        wanted = self.consent.platforms
        if wanted is None or link.platform in wanted:
            return None
        is_paid = link.target and self.services[link.target.kind].route.price
        return Bundle(Status.SKIPPED_PAID if is_paid else Status.UNSUPPORTED, "platform_off")

    def is_possible(self, link: Link, *, is_spare: bool = False) -> bool:
        """Whether a pass over this link could get further than `unsupported` or `skipped_paid`."""
        asked: list[Target] = []
        bundle = self.walk(Entry(link.url, _ANY_TIME), asked.append).bundle
        if asked:
            return self.service_for(asked[0].kind, is_spare=is_spare, may_pay=self.consent.paid)[1] is None
        return bool(bundle and bundle.rows)

    def owed_since(self, now: datetime) -> datetime:
        """Parts that have been owed for longer are given up."""
        return now - self.owed_for

    def is_owed(self, entry: Entry, now: datetime) -> bool:
        return entry.owed_since is not None and entry.owed_since >= self.owed_since(now)


def http_for(settings: Settings) -> AbstractAsyncContextManager[Http]:
    return open_http(settings.gateway, settings.request_seconds, user_agent=settings.user_agent)


def _check_names(setting: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{setting}: {name!r} is not one of {', '.join(sorted(known))}")
