"""What a command needs around it: settings, the sandbox if asked for, signals, and the database."""

import contextlib
import logging
import math
import os
import signal
import stat
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import attrs
import trio

from actors import plain_errors
from socialrec.cli.logs import log_to_stderr
from socialrec.config import load_settings, misspelt_variables
from socialrec.errors import UsageError
from socialrec.net import raise_file_limit
from socialrec.pipeline.helpers.process import collect_garbage_seldom
from socialrec.sandbox.settings import DEFAULTS, sandboxed
from socialrec.settings import Settings
from socialrec.store import Database, open_database
lazy from socialrec.sandbox.bad_days import Fault
lazy from socialrec.sandbox.control import Sandbox, start_sandbox

log = logging.getLogger(__name__)

_DEFAULTS = {"helper_processes": 1}


def run[T](function: Callable[[], Awaitable[T]], *, json_logs: bool = False) -> T:
    log_to_stderr(as_json=json_logs)
    raise_file_limit()
    for variable, meant in misspelt_variables().items():
        log.warning("%s is no setting, and is ignored. Is it %s?", variable, meant)
    collect_garbage_seldom()
    with plain_errors():
        return trio.run(function)


def settings_for(sandbox: bool, **flags: Any) -> Settings:
    """For a command that calls no provider. With `sandbox`, they name the sandbox's database."""
    if not sandbox:
        return load_settings(_DEFAULTS, **flags)
    settings = load_settings(_DEFAULTS | DEFAULTS, **flags)
    return sandboxed(settings, gateway=None, database=f"{settings.database}_sandbox")


@contextlib.asynccontextmanager
async def providers(
    sandbox: bool, bad_days: list[Fault] | None = None, **flags: Any
) -> AsyncIterator[tuple[Settings, Sandbox | None]]:
    """For a command that calls providers: its settings, and the running sandbox if one was asked for."""
    settings = settings_for(sandbox, **flags)
    if not sandbox:
        if bad_days:
            raise UsageError("--bad-day needs --sandbox")
        yield settings, None
        return

    async with start_sandbox(rate_scale=None if settings.rate_scale == math.inf else settings.rate_scale) as running:
        await running.play(*bad_days or ())
        yield attrs.evolve(settings, gateway=running.url), running


def named(settings: Settings, job: str) -> Settings:
    """A job budget that has no name gets that of its command."""
    return attrs.evolve(settings, policy=attrs.evolve(settings.policy, budget_name=settings.policy.budget_name or job))


def read[T](sandbox: bool, function: Callable[[Database], Awaitable[T]], *, write: bool = False) -> T:
    """Run a function that needs only the store."""

    async def with_database() -> T:
        async with open_database(settings_for(sandbox), write=write) as database:
            return await function(database)

    return run(with_database)


@attrs.define
class Interruption:
    signal: int | None = None


@contextlib.asynccontextmanager
async def until_signal() -> AsyncIterator[Interruption]:
    """Ctrl-C, SIGTERM or a closed terminal cancels the block. A second Ctrl-C or SIGTERM ends the process at once."""
    interruption, body = Interruption(), trio.CancelScope()

    async def listen(signals: AsyncIterator[int]) -> None:
        async for number in signals:
            if number == signal.SIGHUP:
                _leave_terminal()
            elif interruption.signal:
                os._exit(128 + number)
            interruption.signal = interruption.signal or number
            log.info("Stopping, and storing what was paid for. Press Ctrl-C again to stop at once.")
            body.cancel()

    hang_up = () if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else (signal.SIGHUP,)  # As under nohup.
    with plain_errors(), trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *hang_up) as signals:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(listen, signals)
            with body:
                yield interruption
            nursery.cancel_scope.cancel()


def _leave_terminal() -> None:
    """Writing to one that has closed fails, and would cut the stop short. Files and pipes are left as they are."""
    for descriptor in (1, 2):
        if stat.S_ISCHR(os.fstat(descriptor).st_mode):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
