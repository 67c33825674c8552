"""Installing a program, from a channel of one small package on loopback."""

import hashlib
import io
import json
import os
import random
import signal
import subprocess
import tarfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from socialrec.local.conda import InstallError, install
from tests.local.commands import python, wait_for

SPEC = "hello 1.*"
RECORD = {
    "name": "hello",
    "version": "1.0",
    "build": "0",
    "build_number": 0,
    "subdir": "noarch",
    "depends": [],
}
INSTALL = "import sys, socialrec.local.conda as c; print(c.install(sys.argv[1], channel=sys.argv[2]), end='')"


def package():
    files = {
        "info/index.json": json.dumps(RECORD).encode(),
        "info/files": b"bin/hello\nballast\n",
        "bin/hello": b"#!/bin/sh\necho hello\n",
        "ballast": random.Random(1).randbytes(200_000),
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:bz2", compresslevel=1) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


class Channel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChannelHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/channel"
        self.package = package()
        record = RECORD | {"size": len(self.package), "sha256": hashlib.sha256(self.package).hexdigest()}
        self.index = json.dumps({"packages": {"hello-1.0-0.tar.bz2": record}}).encode()
        self.downloads = 0
        self.may_finish = threading.Event()
        """A download stalls halfway until this is set."""


class ChannelHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_package = self.path.endswith("/hello-1.0-0.tar.bz2")
        if not is_package and not self.path.endswith("/noarch/repodata.json"):
            self.send_error(404)
            return
        body = self.server.package if is_package else self.server.index
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2])
            if is_package:
                self.server.downloads += 1
                self.server.may_finish.wait()
            self.wfile.write(body[len(body) // 2 :])

    def do_HEAD(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def channel(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Channel() as channel:
        threading.Thread(target=channel.serve_forever, args=[0.01]).start()
        yield channel
        channel.may_finish.set()
        channel.shutdown()


def works(prefix):
    return subprocess.check_output([f"{prefix}/bin/hello"]) == b"hello\n"


def test_a_program_is_downloaded_once_with_one_line_of_notice(channel, capfd):
    channel.may_finish.set()
    assert works(install(SPEC, channel=channel.url))
    assert works(install(SPEC, channel=channel.url))
    output, errors = capfd.readouterr()
    assert (channel.downloads, output, errors.count("\n")) == (1, "", 1)
    assert errors.startswith(f"Downloading {SPEC}")


def test_two_at_once_download_it_once(channel):
    with python(INSTALL, SPEC, channel.url) as first, python(INSTALL, SPEC, channel.url) as second:
        notices = [command.stderr.readline() for command in (first, second)]
        channel.may_finish.set()
        assert all(works(command.communicate()[0]) for command in (first, second)), notices
    assert channel.downloads == 1


@pytest.mark.parametrize(
    ("kill", "number"),
    [(os.killpg, signal.SIGINT), (os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "all killed", "command killed"],
)
def test_an_interrupted_download_is_made_good_by_the_next(channel, kill, number):
    with python(INSTALL, SPEC, channel.url, start_new_session=True) as command:
        wait_for(lambda: channel.downloads)
        kill(command.pid, number)
        command.wait()
        channel.may_finish.set()
        assert works(install(SPEC, channel=channel.url))


def test_a_stalled_download_can_be_cancelled(channel):
    def check_cancelled():
        if channel.downloads:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install(SPEC, channel=channel.url, check_cancelled=check_cancelled)


def test_a_package_that_is_missing_or_damaged_is_a_clear_error(channel):
    channel.may_finish.set()
    with pytest.raises(InstallError, match=r"hello 2\.\* could not be installed from .*No candidates"):
        install("hello 2.*", channel=channel.url)
    channel.package = bytes(len(channel.package))
    with pytest.raises(InstallError, match=r"hello 1\.\* could not be installed from .*hello-1\.0"):
        install(SPEC, channel=channel.url)
