"""Real look-ups of well-known targets. They are paid for like any other, and only their replies are stored."""

from collections.abc import Sequence

import attrs

from socialrec.doctor.fields import differences, expected, fields_in
from socialrec.doctor.findings import Finding, State
from socialrec.doctor.providers import ProviderCheck, Trial
from socialrec.errors import UpstreamError
from socialrec.model import Exchange, Result, Status, Target
from socialrec.net import Http
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.context import Context
from socialrec.pipeline.providers.call import Call
from socialrec.pipeline.providers.gate import Gate
from socialrec.platforms.contract import Paused
from socialrec.platforms.tape import Tape
from socialrec.sources import Upstreams
from socialrec.sources.checks import UpstreamCheck
from socialrec.store.providers import claims_in

_NO_ITEM = Result(Status.INVALID, "the reply has no item for it")
_WORST_FIRST = (State.FAILED, State.HELD, State.OK, State.READY)


class Examiner:
    """Makes the live checks, and keeps what each was sent."""

    def __init__(self, context: Context) -> None:
        self.replies: dict[str, tuple[Exchange, ...]] = {}
        self._context = context
        self._gates: dict[tuple[str, str], Gate] = {}

    async def try_provider(self, check: ProviderCheck) -> Finding:
        """Its routes take turns, and a refused key or a spent quota ends them."""
        routes: list[Finding] = []
        for trial in check.trials:
            route = Finding(name=trial.service.route.kind, state=State.READY)
            try:
                routes.append(await self._try_route(trial, route))
            except Paused as trouble:
                routes.append(route.now(State.FAILED, self._safe(f"{trouble.hold}: {trouble}")))
                break
        if not routes:
            return check.finding
        worst = min(routes, key=lambda each: _WORST_FIRST.index(each.state))
        tried = [each.name for each in routes if each.state is State.OK]
        detail = f"read {', '.join(tried)}" if worst.state is State.OK else worst.detail
        return attrs.evolve(check.finding, state=worst.state, detail=detail, routes=tuple(routes))

    async def _try_route(self, trial: Trial, route: Finding) -> Finding:
        if (target := trial.target) is None:
            return route.now(State.READY, "it has no well-known target to try")
        result = await self._look_up(trial, target)
        if result is None:
            return route.now(State.HELD, "the budget has no room for this check")
        route = self._compared(route, trial.service.name, result)
        if result.status is Status.OK and (result.rows or result.facts or result.follow_ups or result.redirect):
            return route.now(State.OK, f"read {target.id}")
        found = self._safe(f"{target.id} gave {result.status} ({result.reason or 'nothing in the reply'})")
        return route.now(State.FAILED, found if result.status is Status.ERROR else f"{found}; its API may have changed")

    async def _look_up(self, trial: Trial, target: Target) -> Result | None:
        """None means that the budget has no room."""
        context, provider = self._context, trial.service.provider
        host = provider.gate(target) if provider.gate else ""
        gate = self._gates.setdefault((provider.name, host), Gate(context, provider, host))
        await gate.permit()
        call = Call(context, trial.service, gate.permit, is_probe=True)
        try:
            if not await call.reserve(Purse(context.settings.policy.job), 1):
                return None
            heard = await call.fetch([target])
            return heard.failure or heard.results.get(target, _NO_ITEM)
        finally:
            self.replies[trial.service.name] = call.http.exchanges
            call.book()

    async def try_upstream(self, check: UpstreamCheck, finding: Finding) -> Finding:
        if check.live is None:
            return finding
        context = self._context
        tape = _TapeWithNode(context)
        try:
            said = await check.live(Upstreams(tape, context.settings, context.clock, claims_in(context.database)))
            finding = finding.now(State.OK, said)
        except UpstreamError as error:
            finding = finding.now(State.FAILED, self._safe(str(error)))
        self.replies[check.name] = (*tape.node.exchanges, *tape.exchanges)
        return self._compared(finding, check.name)

    def _compared(self, finding: Finding, name: str, result: Result | None = None) -> Finding:
        if not _is_answer(exchanges := self.replies[name]):
            return finding
        got = fields_in(exchanges, result)
        found = min((differences(shape, got) for shape in expected().get(name, [{}])), key=len)
        return attrs.evolve(finding, differences=tuple(map(self._safe, found)))

    def _safe(self, text: str) -> str:
        return self._context.settings.without_secrets(text)


def _is_answer(exchanges: Sequence[Exchange]) -> bool:
    """An error page lacks every field, and that says nothing."""
    return bool(exchanges) and 200 <= exchanges[-1].status < 300


class _TapeWithNode(Tape):
    """Also notes what the user's own Solana node sends, whose address may hold a key."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.http, context.clock)
        settings = context.settings
        to_node = context.http.to_own_server(settings.solana_rpc_url)
        self.node = Tape(to_node, context.clock, shown_url=settings.shown_rpc_url)

    def to_own_server(self, url: str) -> Http:
        return self.node
