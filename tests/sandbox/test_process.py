import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest
import trio

from socialrec.sandbox.control import Sandbox, SandboxError, start_sandbox
from socialrec.sandbox.facts import Tweet

PARENT = """
import signal
from socialrec.sandbox.control import sandbox_process
with sandbox_process() as url:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    print(url, flush=True)
    signal.sigwait([signal.SIGINT])
    print("interrupted", flush=True)
    input()
"""


def page(sandbox):
    return httpx.get(sandbox.url, headers={"Host": "example.com"}, verify=False, trust_env=False).text


async def test_another_process_invents_the_same_world_and_another_seed_another(sandbox):
    async with start_sandbox(seed=1) as other:
        assert page(other) != page(sandbox)
        await other.reset(seed=0)
        assert page(other) == page(sandbox)
    with pytest.raises(SandboxError, match="no sandbox answers"):
        await other.bill()


def test_the_sandbox_outlives_a_ctrl_c_but_not_a_killed_parent():
    command = [sys.executable, "-c", PARENT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as parent:
        sandbox = Sandbox(parent.stdout.readline().strip())
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "interrupted\n"
        assert "Example Domain" in page(sandbox)
        parent.kill()
        assert parent.stderr.read() == ""  # The sandbox holds this pipe open until it ends.


async def test_pipelined_replies_keep_their_order(sandbox):
    await sandbox.configure(latency={"telegram": 0.05})
    stream = await trio.open_tcp_stream("127.0.0.1", int(sandbox.url.rpartition(":")[2]))
    async with stream:
        await stream.send_all(
            b"GET /s/durov HTTP/1.1\r\nHost: t.me\r\n\r\n"
            b"GET / HTTP/1.1\r\nHost: example.com\r\nConnection: close\r\n\r\n"
        )
        replies = b"".join([chunk async for chunk in stream])
    assert replies.index(b"tgme_channel_info") < replies.index(b"Example Domain")


async def test_a_link_to_the_sandboxs_own_address_is_not_a_command(sandbox, ask):
    await ask("example.com/")
    await ask(sandbox.url.removeprefix("http://") + "/clear_bill", [])
    assert (await sandbox.bill()).requests == 2


async def test_mistakes_in_a_script_are_named(sandbox):
    with pytest.raises(ValueError, match="unknown sandbox options: plane"):
        await sandbox.configure(plane=True)
    with pytest.raises(ValueError, match="unknown providers: x"):
        await sandbox.configure(latency={"x": 1})
    with pytest.raises(ValueError, match="not 'explode'"):
        await sandbox.fail("web", "explode")
    with pytest.raises(ValueError, match="deleted"):
        Tweet("1", state="deleted")


def test_a_taken_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "socialrec.sandbox.server", "--port", str(taken.getsockname()[1])]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert ended.stderr.startswith("the sandbox cannot listen on port")


def test_the_server_imports_nothing_else_of_socialrec():
    code = "import sys, socialrec.sandbox.server; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules if name.startswith("socialrec.")} == {"sandbox"}
    assert "trio" not in modules
