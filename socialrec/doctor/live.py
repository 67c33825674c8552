"""One real look-up of a well-known target. It is paid for like any other, and only its reply is stored."""

from socialrec.doctor.findings import Finding, State
from socialrec.doctor.providers import ProviderCheck, Trial
from socialrec.errors import UpstreamError
from socialrec.model import Result, Status
from socialrec.pipeline.budget import Purse
from socialrec.pipeline.context import Context
from socialrec.pipeline.providers.call import Call
from socialrec.pipeline.providers.gate import Gate
from socialrec.platforms.contract import Paused
from socialrec.sources import Upstreams
from socialrec.sources.checks import UpstreamCheck

_NO_ITEM = Result(Status.INVALID, "the reply has no item for it")


async def try_provider(context: Context, check: ProviderCheck) -> Finding:
    finding, trial = check.finding, check.trial
    if trial is None:
        is_ready = finding.state is State.READY
        return finding.now(State.READY, "it has no well-known target to try") if is_ready else finding
    try:
        result = await _look_up(context, trial)
    except Paused as trouble:
        return finding.now(State.FAILED, f"{trouble.hold}: {trouble}")
    if result is None:
        return finding.now(State.HELD, "the budget has no room for this check")
    if result.status is Status.OK and (result.rows or result.facts):
        return finding.now(State.OK, f"read {trial.target.id}")
    found = f"{trial.target.id} gave {result.status} ({result.reason or 'nothing in the reply'})"
    return finding.now(State.FAILED, found if result.status is Status.ERROR else f"{found}; its API may have changed")


async def _look_up(context: Context, trial: Trial) -> Result | None:
    """None means that the budget has no room."""
    provider, target = trial.service.provider, trial.target
    gate = Gate(context, provider, provider.gate(target) if provider.gate else "")
    await gate.permit()
    call = Call(context, trial.service, gate.permit, is_probe=True)
    try:
        if not await call.reserve(Purse(context.settings.policy.job), 1):
            return None
        heard = await call.fetch([target])
        return heard.failure or heard.results.get(target, _NO_ITEM)
    finally:
        call.book()


async def try_upstream(upstreams: Upstreams, check: UpstreamCheck, finding: Finding) -> Finding:
    try:
        return finding.now(State.OK, await check.live(upstreams)) if check.live else finding
    except UpstreamError as error:
        return finding.now(State.FAILED, str(error))
