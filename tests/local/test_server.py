"""The built-in MongoDB, with a real mongod."""

import os
import signal
import socket
import stat
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pymongo
import pytest
import trio

from socialrec.errors import StoreError
from socialrec.local import server
from socialrec.local.folder import Folder
from socialrec.local.keeper import LINGER_SECONDS, MAX_LOG_BYTES
from socialrec.local.launch import find_mongod
from socialrec.local.locks import try_lock
from socialrec.local.mongo import builtin_mongo
from tests.local.commands import holder, proc, python, unshare, wait_for

ROOT = Path(__file__).parents[2]


def add_row(uri):
    """Gives the number of rows that there are then."""
    with pymongo.MongoClient(uri, journal=True) as client:
        client.test.rows.insert_one({})
        return client.test.rows.count_documents({})


def is_stopped(home):
    return server.status(home).state == "stopped"


def keeper_pid(home):
    parent = subprocess.check_output(["ps", "-o", "ppid=", "-p", str(server.status(home).pid)])
    assert int(parent) > 1
    return int(parent)


def put_on_path(monkeypatch, folder, version, otherwise=""):
    """A stand-in for a mongod on PATH."""
    script = folder / "mongod"
    script.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "db version v{version}" && exit\n{otherwise}\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return script


async def test_commands_in_a_row_share_one_mongod_and_data_outlasts_it(home):
    pids = []
    for rows in (1, 2):
        async with builtin_mongo(home) as uri:
            assert add_row(uri) == rows
        pids.append(server.status(home).pid)
    assert pids[0] == pids[1] is not None
    wait_for(lambda: server.status(home).state != "running")
    async with builtin_mongo(home) as uri:
        assert add_row(uri) == 3
        assert server.status(home).pid != pids[0]


def test_it_listens_only_in_a_private_folder_and_holds_no_keys(home, monkeypatch):
    monkeypatch.setenv("SOCIALREC_X_API_KEY", "hunter2")
    (home / "mongo").mkdir(mode=0o755)
    with server.using(home):
        process = proc(server.status(home).pid)
        sockets = set()
        for descriptor in (process / "fd").iterdir():
            with suppress(FileNotFoundError):
                sockets.add(os.readlink(descriptor).removeprefix("socket:[").removesuffix("]"))
        tcp = [line.split() for table in process.glob("net/tcp*") for line in table.read_text().splitlines()]
        unix = [line.split() for line in (process / "net/unix").read_text().splitlines()]
        assert [row for row in tcp if row[9] in sockets] == []
        assert {row[7] for row in unix if row[6] in sockets and row[7:]} == {f"{home}/mongo/m.sock"}
        assert stat.S_IMODE((home / "mongo").stat().st_mode) == 0o700
        assert b"hunter2" not in (process / "environ").read_bytes()


@pytest.mark.parametrize("name", ["long" * 40, "a b,c:é%41"], ids=["long", "odd"])
def test_a_home_that_cannot_hold_a_socket_works(home, name):
    with server.using(home / name) as uri:
        assert add_row(uri) == 1
    assert stat.S_IMODE(Folder(home / name).socket.parent.stat().st_mode) == 0o700


def test_commands_that_start_at_once_share_a_mongod_that_stops_with_the_last_even_if_it_is_killed(home):
    with holder(home) as first, holder(home) as second, holder(home) as last:
        [line] = {command.stdout.readline() for command in (first, second, last)}
        uri, pid = line.split()
        first.communicate()
        second.kill()
        time.sleep(LINGER_SECONDS + 0.5)
        assert (add_row(uri), server.status(home).pid) == (1, int(pid))
        last.kill()
    wait_for(lambda: is_stopped(home))
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)


def test_ctrl_c_in_the_terminal_of_the_command_that_started_it_does_not_reach_it(home):
    with holder(home, start_new_session=True) as starter:
        uri, pid = starter.stdout.readline().split()
        with server.using(home):
            os.killpg(starter.pid, signal.SIGINT)
            assert "KeyboardInterrupt" in starter.communicate()[1]
            assert (add_row(uri), server.status(home).pid) == (1, int(pid))


@pytest.mark.parametrize("how", ["kill mongod", "terminate everything"])
def test_a_mongod_that_dies_in_use_comes_back_with_its_data(home, how):
    with server.using(home) as uri:
        add_row(uri)
        pid = server.status(home).pid
        if how == "terminate everything":
            os.kill(keeper_pid(home), signal.SIGTERM)
        os.kill(pid, signal.SIGKILL if how == "kill mongod" else signal.SIGTERM)
        wait_for(lambda: server.status(home).pid not in (pid, None))
        assert add_row(uri) == 2


def test_the_mongod_of_a_killed_keeper_is_adopted_and_can_be_stopped(home):
    with server.using(home) as uri:
        pid = server.status(home).pid
        os.kill(keeper_pid(home), signal.SIGKILL)
        wait_for(lambda: not Folder(home).has_keeper())
        with server.using(home):
            assert (add_row(uri), server.status(home).pid) == (1, pid)
    assert server.stop(home)
    assert is_stopped(home)


def test_what_a_power_cut_leaves_behind_does_no_harm(home):
    folder = Folder(home)
    folder.create()
    for leftover in [folder.server_lock, folder.keeper_lock, folder.users_lock, folder.kept]:
        leftover.write_text("4000000")
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(folder.socket))
    assert server.status(home) == server.ServerStatus("stopped")
    with server.using(home) as uri:
        assert add_row(uri) == 1
        assert not server.status(home).kept


def test_a_home_that_is_taken_away_ends_its_mongod_and_can_be_used_afresh(home):
    started = server.start(home / "a")
    add_row(started.uri)
    (home / "a").rename(home / "moved")
    with server.using(home / "a") as uri:
        assert add_row(uri) == 1
    wait_for(lambda: is_stopped(home / "moved"))


def test_the_log_is_bounded(home):
    with server.using(home):
        log = Folder(home).log
        with log.open("ab") as file:
            file.write(bytes(MAX_LOG_BYTES))
        wait_for(lambda: log.stat().st_size < MAX_LOG_BYTES)
        assert b"MongoDB starting" in log.with_suffix(".log.old").read_bytes()


def test_attaching_imports_nothing_heavy(home):
    code = "import sys, pathlib, socialrec.local.server as s\nwith s.using(pathlib.Path(sys.argv[1])): pass"
    modules = python(f"{code}\nprint(*sys.modules)", home).communicate()[0].split()
    assert "socialrec.local.server" in modules
    assert not {"rattler", "trio", "asyncio", "pymongo", "httpx"} & set(modules)


def test_it_runs_for_a_user_who_is_not_root(home):
    under = unshare("--map-user=1000", "--map-group=1000") if os.geteuid() == 0 else ()
    with holder(home, under=under) as command:
        uri, _ = command.stdout.readline().split()
        assert add_row(uri) == 1


def test_data_of_another_series_is_refused_and_left_alone(tmp_path):
    (tmp_path / "mongo/data-7.0").mkdir(parents=True)
    with pytest.raises(StoreError, match=r"MongoDB 7\.0, not 8\.0.*SOCIALREC_MONGO_URI"):
        server.start(tmp_path)
    assert os.listdir(tmp_path / "mongo") == ["data-7.0"]


def test_a_home_that_is_a_file_or_another_users_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="File exists"):
        server.start(tmp_path / "file")
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(StoreError, match="belongs to another user"):
        server.start(tmp_path)


def test_a_mongod_on_path_is_used_only_if_it_is_of_our_series(tmp_path, monkeypatch):
    script = put_on_path(monkeypatch, tmp_path, "8.3.1")
    assert find_mongod() != script
    put_on_path(monkeypatch, tmp_path, "8.0.1")
    assert find_mongod() == script


def test_a_mongod_that_cannot_run_on_this_processor_says_so(home, monkeypatch):
    put_on_path(monkeypatch, home, "8.0.1", "ulimit -c 0; kill -ILL $$")
    with pytest.raises(StoreError, match=r"Illegal instruction.*mongod\.log.*SOCIALREC_MONGO_URI"):
        server.start(home)


def test_damaged_data_gives_mongods_own_reason(home):
    folder = Folder(home)
    folder.create()
    (folder.data / "storage.bson").write_bytes(b"junk")
    with pytest.raises(StoreError, match="storage engine metadata"):
        server.start(home)


async def test_waiting_for_it_can_be_cancelled(home):
    folder = Folder(home)
    folder.create()
    with try_lock(folder.users_lock), trio.move_on_after(0.1) as waiting:
        async with builtin_mongo(home):
            pass
    assert waiting.cancelled_caught
    assert is_stopped(home)


def test_files_that_cannot_grow_give_a_clear_error_and_the_next_start_works(home):
    with holder(home, under=["sh", "-c", 'ulimit -c 0; ulimit -f 2000; exec "$@"', "sh"]) as command:
        assert "could not start: mongod ended: File size limit exceeded" in command.communicate()[1]
    assert server.stop(home)
    with server.using(home) as uri:
        assert add_row(uri) == 1


@pytest.mark.parametrize("scene", ["full_from_the_start", "filling_up_in_use"])
def test_a_full_disk_is_named_and_loses_nothing(home, scene):
    code = f"import sys, tests.local.full_disk as scenes; scenes.play(scenes.{scene}, sys.argv[1])"
    with python(code, home, under=unshare("--map-root-user", "--mount"), cwd=ROOT) as command:
        errors = command.communicate()[1]
    assert command.returncode == 0, errors
