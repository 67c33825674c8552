"""The limit on open files makes requests wait, and is never a host's failure."""

import errno
import os
import resource
import socket
from contextlib import contextmanager

import pytest
import trio

from socialrec.net import MAX_CONNECTIONS, LocalFailure, raise_file_limit
from socialrec.net.descriptors import connections_allowed
from socialrec.net.resolver import SystemResolver
from tests.net.world import PUBLIC, no_such_name, ours_only

SITE = "http://site.example"


@contextmanager
def soft_limit(files):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize(
    ("limit", "connections"), [(8, 1), (64, 13), (256, 86), (1024, 768), (resource.RLIM_INFINITY, MAX_CONNECTIONS)]
)
def test_the_pool_leaves_room_for_the_rest_of_the_process(monkeypatch, limit, connections):
    with monkeypatch.context() as patch:
        patch.setattr(resource, "getrlimit", lambda _: (limit, limit))
        patch.setattr(os, "listdir", lambda _: ["open"] * 10)
        assert connections_allowed() == connections


@pytest.mark.parametrize(
    ("limits", "calls"),
    [
        ((256, 1000), [(1000, 1000)]),
        ((256, resource.RLIM_INFINITY), [(4096, resource.RLIM_INFINITY)]),
        ((256, 256), []),
        ((9000, 9999), []),
    ],
)
def test_the_soft_limit_is_raised_within_the_hard_one_and_never_lowered(monkeypatch, limits, calls):
    made = []
    monkeypatch.setattr(resource, "getrlimit", lambda _: limits)
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: made.append(new))
    raise_file_limit()
    assert made == calls


@ours_only
async def test_hundreds_of_requests_at_once_succeed_under_a_low_limit(world):
    bodies = []

    async def fetch(number):
        bodies.append((await http.get(f"http://site{number}.example")).body)

    with soft_limit(256 + len(os.listdir("/dev/fd"))):
        async with world.open() as http, trio.open_nursery() as nursery:
            for number in range(600):
                nursery.start_soon(fetch, number)
    assert bodies == [b"ok"] * 600


@ours_only
@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENFILE])
async def test_a_request_outwaits_a_shortage_longer_than_its_deadline(world, mock_clock, code):
    async def dialler(address, port):
        if trio.current_time() < 5:
            raise OSError(code, "Too many open files")
        mock_clock.autojump_threshold = float("inf")
        return await world.dial(address, port)

    mock_clock.autojump_threshold = 0
    async with world.open(dialler=dialler) as http:
        assert (await http.get(SITE, seconds=1)).body == b"ok"


@pytest.mark.parametrize("step", ["resolve", "dial"])
async def test_a_lasting_shortage_is_our_own_failure(world, autojump_clock, step):
    async def dialler(address, port):
        # The last address fails in another way, which must not hide the shortage.
        raise OSError(errno.EMFILE if address == PUBLIC else errno.ENETUNREACH, "failed")

    addresses = [PUBLIC, "2606:2800:220:1::1"]
    world.names["site.example"] = OSError(errno.ENFILE, "failed") if step == "resolve" else addresses
    async with world.open(dialler=dialler) as http:
        with pytest.raises(LocalFailure, match="no_descriptors") as caught:
            await http.get(SITE, seconds=1)
    assert not caught.value.sent


@pytest.mark.parametrize("error", [no_such_name(), socket.gaierror(socket.EAI_AGAIN, "Temporary failure")])
async def test_a_resolver_with_no_descriptor_does_not_blame_the_name(error):
    def look_up(host):
        if host == "site.example":
            raise error
        return [PUBLIC]

    resolve = SystemResolver(look_up)
    await resolve("warm.example")
    with pytest.raises(OSError) as caught, soft_limit(0):
        await resolve("site.example")
    assert caught.value.errno == errno.EMFILE


async def test_roots_that_cannot_be_read_are_our_own_failure(world, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    async with world.open() as http:
        with pytest.raises(LocalFailure, match="no_tls_roots"):
            await http.get("https://site.example")
