"""`socialrec serve`, in this process or in one of its own, with an HTTP client for it."""

import contextlib
import ssl
import subprocess
from functools import partial

import attrs
import httpx
import trio

from actors import Promise, plain_errors
from socialrec.service.worker import run_worker
from tests.support.world import command_line, with_changes

API_TOKEN = "api-token-5c1d"
BEARER = {"Authorization": f"Bearer {API_TOKEN}"}


def client_for(url):
    no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Plain HTTP, and loading them is slow.
    return httpx.AsyncClient(base_url=url, verify=no_certificates, trust_env=False, timeout=60)


@contextlib.asynccontextmanager
async def serving(world, **changes):
    """A worker in this process. Gives a client."""
    defaults = {"http_port": 0, "api_token": API_TOKEN, "apify_linger_seconds": 0.2}
    settings = with_changes(world.settings, **defaults | changes)
    url = Promise()
    with plain_errors():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(partial(run_worker, settings, on_ready=url.give))
            async with client_for(await url.wait()) as client:
                yield client
            nursery.cancel_scope.cancel()


@attrs.define
class Worker:
    process: trio.Process
    log: bytearray = attrs.field(factory=bytearray)
    url: str = ""

    async def stop(self):
        """Send SIGTERM, and give the exit status."""
        self.process.terminate()
        return await self.process.wait()


@contextlib.asynccontextmanager
async def worker_process(environment, *arguments, command=None):
    """It is ready when the block begins, and killed when it ends. Its `log` is whole after that."""
    process = await trio.lowlevel.open_process(
        [*(command or command_line()), "serve", "--port", "0", *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    worker = Worker(process)

    async def keep_log():
        async with process.stderr:
            async for chunk in process.stderr:
                worker.log += chunk

    with plain_errors():
        async with trio.open_nursery() as nursery, process.stdout:
            nursery.start_soon(keep_log)
            try:
                ready = await process.stdout.receive_some()
                assert ready, worker.log.decode()
                worker.url = ready.split()[-1].decode()
                yield worker
            finally:
                process.kill()
                with trio.CancelScope(shield=True):
                    await process.wait()
