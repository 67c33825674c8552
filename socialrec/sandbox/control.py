"""Start the sandbox, script it and read its bill.

async with start_sandbox(plain=True) as sandbox:
    await sandbox.script(Tweet("7", state="gone"))      # from socialrec.sandbox.facts
    await sandbox.fail("twitterapi", 500, times=1)
    ...                                                 # run with sandbox.url as the gateway
    assert (await sandbox.bill())["twitterapi"].calls == 2
"""

import ssl
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any, Unpack, cast

import attrs
import httpx
import trio

from socialrec.sandbox.bad_days import ActorName, Effect, Fault
from socialrec.sandbox.codec import CONTROL_HOST, decode, encode
from socialrec.sandbox.facts import Fact
from socialrec.sandbox.options import Options, ProviderName, check_options
from socialrec.sandbox.reports import ApifyRun, Bill, LoggedRequest, Lookup


class SandboxError(Exception):
    """The sandbox did not start, or does not answer."""


@attrs.frozen
class Sandbox:
    """A handle on a running sandbox. `Sandbox(url)` attaches to one; it holds nothing that needs closing."""

    url: str
    """The gateway: `http://127.0.0.1:PORT`."""
    _base_options: Options = attrs.field(factory=Options)

    async def configure(self, **options: Unpack[Options]) -> None:
        """Changes these options and leaves the others."""
        check_options(options)
        await self._command("configure", options)

    async def reset(self, **options: Unpack[Options]) -> None:
        """Forgets the bill, facts, faults and runs. Options go back to those of the start, plus these."""
        check_options(self._base_options | options)
        await self._command("reset", self._base_options | options)

    async def script(self, *facts: Fact) -> None:
        """Each fact replaces what was scripted or invented for its target."""
        await self._command("script", *facts)

    async def fail(
        self,
        provider: ProviderName | None,
        effect: int | Effect = 500,
        *,
        target: str | None = None,
        path: str | None = None,
        key: str | None = None,
        actor: ActorName | None = None,
        times: int | None = None,
        seconds: float | None = None,
        retry_after: float | None = None,
        body: str | None = None,
    ) -> None:
        """Spoils a provider's requests (None: everyone's) `times` times, for `seconds`, or until `heal`.

        `effect` is an HTTP status, sent with the provider's own error body unless `body` is given, or:

        - "drop": the connection is closed, and nothing is done or billed.
        - "lost_reply": the call is done and billed, then the connection is closed. On Apify, the run starts.
        - "hang": the request is done and billed, and its reply is held until `heal` or `seconds`.
        - "silence": nothing is done, billed or sent, and the connection is closed at `heal` or `seconds`.
        - "maintenance", "maintenance_503": an HTML page with status 200 or 503, which is not billed.
        - "broken_json": the body stops halfway.
        - "no_identity": the objects in the reply lack their ids.
        - "renamed_field": the ids are there, under names that end in `_v2`.
        - "missing": living targets get the provider's reply for those that do not exist.
        - one of Apify's own, which `bad_days.BAD_DAYS` lists and docs/sandbox.md describes.

        It can be narrowed to requests that name a `target` (an id, handle, URL or host), that have `path`
        within their path and query, that carry this `key`, or that concern one Apify `actor` or its runs.
        The oldest fault that fits applies.
        """
        await self.play(Fault(provider, effect, target, path, key, times, seconds, retry_after, body, actor))

    async def play(self, *faults: Fault) -> None:
        """Like `fail`, for faults that are already made, as by `bad_days.parse_bad_day`."""
        for fault in faults:
            await self._command("fail", fault)

    async def heal(self, provider: ProviderName | None = None) -> None:
        """Clears the faults of one provider, or all, and releases the replies that they hold."""
        await self._command("heal", provider)

    async def bill(self) -> Bill:
        return cast(Bill, await self._command("bill"))

    async def clear_bill(self) -> None:
        """Starts a new bill, with its look-ups, keys and log. Facts, faults and Apify runs stay."""
        await self._command("clear_bill")

    async def lookups(
        self,
        provider: ProviderName | None = None,
        kind: str | None = None,
        id: str | None = None,
        *,
        repeated: bool = False,
    ) -> list[Lookup]:
        """The targets that were asked about; with `repeated`, only those answered more than once."""
        return cast(list[Lookup], await self._command("lookups", provider, kind, id, repeated))

    async def wait_for_requests(self, provider: ProviderName, count: int = 1) -> None:
        """Returns once that many requests have arrived, answered or not."""
        while (await self.bill())[provider].requests < count:  # noqa: ASYNC110
            await trio.sleep(0.01)

    async def keys(self) -> dict[str, set[str]]:
        """Every key or token seen, by the host that it was sent to."""
        return {host: set(keys) for host, keys in (await self._command("keys")).items()}

    async def log(self) -> list[LoggedRequest]:
        """The requests that arrived while the option `log` was on, in order."""
        return cast(list[LoggedRequest], await self._command("log"))

    async def apify_runs(self) -> list[ApifyRun]:
        return cast(list[ApifyRun], await self._command("apify_runs"))

    async def slack_messages(self) -> list[dict[str, Any]]:
        """The payloads that the webhook accepted."""
        return cast(list[dict[str, Any]], await self._command("slack_messages"))

    async def _command(self, name: str, *arguments: object) -> Any:
        no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Plain HTTP, and loading them is slow.
        try:
            async with httpx.AsyncClient(verify=no_certificates, trust_env=False, timeout=None) as client:
                response = await client.post(
                    f"{self.url}/{name}", content=encode(arguments), headers={"Host": CONTROL_HOST}
                )
        except httpx.TransportError as error:
            raise SandboxError(f"no sandbox answers at {self.url}") from error
        if response.status_code != 200:
            raise SandboxError(response.text)
        return decode(response.content)


@contextmanager
def sandbox_process() -> Iterator[str]:
    """Runs a sandbox and gives its URL, without trio: for a fixture that many tests share.

    The process ends with the block, or with its parent however that dies. Ctrl-C does not reach it.
    """
    command = [sys.executable, "-P", "-m", "socialrec.sandbox.server", "--tied"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True) as process:
        try:
            assert process.stdout
            if not (url := process.stdout.readline().strip()):
                raise SandboxError(f"the sandbox stopped with status {process.wait()} before it was ready")
            yield url
        finally:
            process.kill()


@asynccontextmanager
async def start_sandbox(**options: Unpack[Options]) -> AsyncIterator[Sandbox]:
    """Runs a sandbox in a process of its own for the length of the block."""
    check_options(options)
    with ExitStack() as stack:
        sandbox = Sandbox(await trio.to_thread.run_sync(stack.enter_context, sandbox_process()), options)
        if options:
            await sandbox.reset()
        yield sandbox
