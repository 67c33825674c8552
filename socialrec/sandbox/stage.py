"""One request's way through the sandbox: key, limits, faults, the provider's answer and the bill."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from socialrec.sandbox.faults import ActiveFault
from socialrec.sandbox.ledger import Ledger
from socialrec.sandbox.options import Options
from socialrec.sandbox.provider import Errand, Provider
from socialrec.sandbox.providers.apify import Apify
from socialrec.sandbox.providers.fxtwitter import FxTwitter
from socialrec.sandbox.providers.github import GitHub
from socialrec.sandbox.providers.ipfs import Ipfs
from socialrec.sandbox.providers.rdap import Rdap
from socialrec.sandbox.providers.shortlinks import ShortLinks
from socialrec.sandbox.providers.slack import Slack
from socialrec.sandbox.providers.solana import Solana
from socialrec.sandbox.providers.telegram import Telegram
from socialrec.sandbox.providers.twitterapi import TwitterApi
from socialrec.sandbox.providers.upstreams import DexScreener, Jupiter, SolanaTracker
from socialrec.sandbox.providers.urlscan import Urlscan
from socialrec.sandbox.providers.web import Web
from socialrec.sandbox.providers.youtube import YouTube
from socialrec.sandbox.reports import LoggedRequest
from socialrec.sandbox.wire import BadRequest, Reply, Request
from socialrec.sandbox.world import World

Outcome = Reply | Callable[[], Awaitable[Reply | None]]
"""A reply, or the way to wait for one. None in its place drops the connection."""

_OTHERS = (TwitterApi, FxTwitter, YouTube, GitHub, Telegram, Urlscan, Solana, Ipfs, Jupiter, DexScreener, SolanaTracker)


class Stage:
    """All that a reset forgets."""

    def __init__(self, options: Options) -> None:
        self.world = world = World(options)
        self.ledger = Ledger()
        self.faults: list[ActiveFault] = []
        self.sockets: set[asyncio.Transport] = set()
        self.apify = Apify(world, lambda: self.ledger)
        self.slack = Slack(world)
        self._rdap, self._shortlinks, self._web = Rdap(world), ShortLinks(world), Web(world)
        providers = (self.apify, self.slack, self._rdap, *(provider(world) for provider in _OTHERS))
        self._by_host = {host: provider for provider in providers for host in provider.hosts}

    def drop_sockets(self) -> None:
        for socket in list(self.sockets):
            socket.abort()

    def heal(self, provider: str | None) -> None:
        for active in self.faults:
            if provider in (None, active.fault.provider):
                active.heal()
        self.faults = [active for active in self.faults if not active.healed.is_set()]

    def serve(self, request: Request) -> Outcome:
        """The work is done and billed on arrival, so a reply that never gets back still costs."""
        provider = self._provider_of(request)
        self.ledger.note_arrival(provider.name, request, provider.key(request))
        try:
            errand = provider.read(request)
        except BadRequest as error:
            errand = Errand(partial(provider.error, request, 400, str(error)))
        fault = None
        if self.faults:
            fault = next((one for one in self.faults if one.strikes(provider, request, errand)), None)
            self.ledger.counts[provider.name]["faulted"] += fault is not None
        reply = self._answer(provider, request, errand, fault)
        self.ledger.note_reply(provider.name, request, errand, reply)

        options = self.world.options
        if options["log"]:
            self._log(provider, request, errand, None if _drops(fault) else reply.status)
        latency = options["latency"]
        seconds = latency.get(provider.name, 0) if isinstance(latency, Mapping) else latency
        if seconds or fault or reply.later:
            return partial(_deliver, reply, errand, fault, seconds)
        return reply

    def _provider_of(self, request: Request) -> Provider:
        if provider := self._by_host.get(request.host):
            return provider
        if self._shortlinks.owns(request):
            return self._shortlinks
        return self._rdap if request.host.startswith("rdap.") else self._web

    def _answer(self, provider: Provider, request: Request, errand: Errand, fault: ActiveFault | None) -> Reply:
        if fault and (refusal := fault.refusal(provider, request)):
            return _unanswered(refusal)
        try:
            if refusal := provider.deny(request):
                return _unanswered(refusal)
            if refusal := provider.throttle(request):
                self.ledger.counts[provider.name]["rate_limited"] += 1
                return _unanswered(refusal)
            return fault.answer(provider, errand) if fault else errand.answer()
        except BadRequest as error:
            return _unanswered(provider.error(request, 400, str(error)))

    def _log(self, provider: Provider, request: Request, errand: Errand, status: int | None) -> None:
        self.ledger.log.append(
            LoggedRequest(
                at=request.at,
                provider=provider.name,
                method=request.method,
                host=request.host,
                path=request.target,
                headers=request.headers,
                ids=errand.ids,
                status=status,
            )
        )


def _unanswered(reply: Reply) -> Reply:
    reply.unanswered = None
    return reply


def _drops(fault: ActiveFault | None) -> bool:
    return fault is not None and fault.fault.effect in ("drop", "silence", "lost_reply")


async def _deliver(reply: Reply, errand: Errand, fault: ActiveFault | None, seconds: float) -> Reply | None:
    if reply.later:
        reply = await reply.later()
    if fault:
        fault.spoil(reply, errand)
        if fault.fault.effect in ("hang", "silence"):
            await fault.wait_healed()
    await asyncio.sleep(seconds)
    return None if _drops(fault) else reply
