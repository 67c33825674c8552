"""The recorder, for a host that runs trio."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator
from datetime import datetime

import trio

from actors import plain_errors
from socialrec.api.feeding import TokenInput, Tokens
from socialrec.api.operation import Operation
from socialrec.api.reader import Reader
from socialrec.api.results import Results
from socialrec.api.statistics import Statistics
from socialrec.api.summary import Summary
from socialrec.api.timer import run_timer
from socialrec.api.watching import Watch
from socialrec.broker.address import BrokerAddress
from socialrec.config import load_settings
from socialrec.errors import UpstreamError, UsageError
from socialrec.inputs import to_token_row
from socialrec.model import Clock, Status, utc_now
from socialrec.pipeline.engine import Engine, run_engine
from socialrec.pipeline.jobs import Job, Pace, TokenResult, Way
from socialrec.settings import Settings
from socialrec.sources import Source
from socialrec.store import Database
lazy from socialrec.alerts.firing import Alerts
lazy from socialrec.alerts.matching import check_rules
lazy from socialrec.broker.relay import Relay

_CLOSED = "this recorder is closed; open another with open_recorder()"


class Recorder(Reader):
    """Made by `open_recorder`. Any number of tasks may use it at once. It is a `Reader` too.

    Cancelling a call stops the wait, not the work: a token that was accepted is still recorded.
    """

    def __init__(self, engine: Engine, relay: Relay | None) -> None:
        self.relay = relay
        """Like `engine`, it is not part of the promised interface."""
        self._engine = engine
        self._budget = engine.context.settings.policy.job
        self._calls: set[trio.CancelScope] = set()
        self._submitted = Job(Way.RECORD, Pace.LIVE, self._budget)
        self._abandoned: list[Job] = []
        """Those of `record` calls that were cancelled, whose tokens are recorded all the same."""

    @property
    def engine(self) -> Engine:
        """For socialrec's own commands and service. It is not part of the promised interface."""
        if self._engine.is_stopped:
            raise UsageError(_CLOSED)
        return self._engine

    @property
    def _database(self) -> Database:
        return self.engine.context.database

    @contextlib.contextmanager
    def _while_open(self) -> Iterator[Engine]:
        """A caller from outside the recorder's block would otherwise wait for ever once it has closed."""
        with trio.CancelScope() as scope:
            self._calls.add(scope)
            try:
                yield self.engine
            finally:
                self._calls.remove(scope)
        if scope.cancelled_caught:
            raise UsageError(_CLOSED)

    async def _operate(self, work: Callable[[Operation], Awaitable[None]]) -> Summary:
        with self._while_open() as engine:
            operation = Operation(engine)
            await work(operation)
            return await operation.summary()

    async def record(self, token: TokenInput) -> TokenResult:
        """Record one token, and return when nothing more can be done for it now.

        Raises InputError for a bad address or row, and UpstreamError if its profile cannot be read.
        """
        results = list[TokenResult]()
        row, job = to_token_row(token), Job(Way.RECORD, Pace.AWAITED, self._budget, on_result=results.append)
        with self._while_open() as engine:
            try:
                try:
                    _checked(await engine.accept_one(job, row))
                finally:
                    job.done()
                await engine.finish(job)
            except trio.Cancelled:
                self._abandoned = [each for each in (*self._abandoned, job) if not each.finished.is_set()]
                raise
        return results[-1]

    async def submit(self, token: TokenInput) -> bool:
        """Return once the token is stored; its look-ups follow. False means that the upstream does not know it.

        Raises as `record` does.
        """
        with self._while_open() as engine:
            result = await engine.accept_one(self._submitted, to_token_row(token))
        return _checked(result).token is not None

    async def record_many(self, tokens: Tokens) -> Summary:
        """Record any number of tokens in full batches and flat memory. A bad row is counted and skipped.

        A plain iterable is read on trio's thread, so give an async one if reading can block for long.
        """
        return await self._operate(lambda operation: operation.record(tokens))

    @contextlib.asynccontextmanager
    async def stream(self, tokens: Tokens) -> AsyncIterator[AsyncIterator[TokenResult]]:
        """Like `record_many`, giving each token's result as it is ready, in no fixed order.

        A token that was held back comes again if it gets further before the stream ends.
        """
        results = Results(self.engine.context.database)

        async def record() -> None:
            with self._while_open() as engine:
                await Operation(engine, results.put).record(tokens)
            results.end()

        with plain_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(record)
                yield results
                nursery.cancel_scope.cancel()

    @contextlib.asynccontextmanager
    async def convergences(self) -> AsyncIterator[AsyncIterator[TokenResult]]:
        """Every token that converges in this recorder from now on, by any way in, the retry timer included."""
        results = Results(self.engine.context.database)
        with (
            self._while_open() as engine,
            engine.listening(lambda token: results.put(TokenResult(token.address, token))),
        ):
            yield results

    async def backfill(self, start: datetime, end: datetime, *, limit: int | None = None) -> Summary:
        """Record the launches of a time range, or the first `limit` of them that are not stored yet."""
        return await self._operate(lambda operation: operation.backfill(start, end, limit))

    async def retry(self, *, reopen: Collection[Status | str] = ()) -> Summary:
        """Take up what is unfinished on all stored tokens, and at once the entries with a status in `reopen`."""
        return await self._operate(lambda operation: operation.retry(reopen))

    async def refresh(self, tokens: Tokens) -> Summary:
        """Read the profiles again for added links, and observe the `ok` targets again. This pays again.

        One that was held back or stopped goes on when it is called again with the same list, or `budget_name`.
        """
        return await self._operate(lambda operation: operation.refresh(tokens))

    async def watch(self) -> None:
        """Until cancelled, record new launches as they come. Start it in your own nursery, beside the timer."""
        with self._while_open() as engine:
            await Watch(engine, *(Job(Way.FEED, pace, self._budget) for pace in (Pace.LIVE, Pace.BACKGROUND))).run()

    async def run_retry_timer(self, seconds: float = 30) -> None:
        """Until cancelled, make second looks, and take up what is due or was left. Start it in your own nursery."""
        with self._while_open() as engine:
            await run_timer(engine, seconds)

    def statistics(self) -> Statistics:
        return Statistics.of(self._engine)

    def _end_calls(self) -> None:
        for scope in self._calls:
            scope.cancel()

    async def _finish_submitted(self) -> None:
        await self._engine.end_input()
        self._submitted.done()
        for job in (self._submitted, *self._abandoned):
            await self._engine.finish(job)
        if self.relay:
            await self.relay.flush()


def _start_relay(engine: Engine, broker: BrokerAddress) -> Relay:
    relay = Relay(engine, broker)
    engine.accompany(relay)
    return relay


def _checked(result: TokenResult) -> TokenResult:
    if result.problem:
        raise UpstreamError(result.problem)
    return result


@contextlib.asynccontextmanager
async def open_recorder(
    settings: Settings | None = None, *, source: Source | None = None, clock: Clock = utc_now
) -> AsyncIterator[Recorder]:
    """With no `settings` they are read from the environment and `socialrec.toml`.

    Leaving the block waits for the tokens of `submit` and `record`. On cancellation or an error it only stores what
    was paid for, within `drain_seconds`; the rest stays `pending` in MongoDB.

    With `amqp_url` set, events are published for as long as it is open, and what is owed when it closes.
    """
    settings = settings or load_settings()
    broker = BrokerAddress.of(settings) if settings.amqp_url else None
    rules = check_rules(settings.rules) if settings.rules else []
    host_error: Exception | None = None
    with plain_errors():
        async with trio.open_nursery() as nursery:
            engine = await nursery.start(run_engine, settings, clock, source)
            recorder = Recorder(engine, _start_relay(engine, broker) if broker else None)
            input_done = False
            try:
                if rules:
                    await (alerts := Alerts(engine, rules)).load()
                    engine.accompany(alerts)
                yield recorder
                await recorder._finish_submitted()
                input_done = True
            except Exception as error:
                host_error = error  # It goes back to the host as it came, outside any group of ours.
            finally:
                engine.stop(input_done=input_done)
                recorder._end_calls()
    if host_error:
        raise host_error
