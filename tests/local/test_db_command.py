import json
import time

import pytest
from click.testing import CliRunner

from socialrec.cli.db import db
from socialrec.errors import StoreError
from socialrec.local import server
from socialrec.local.keeper import LINGER_SECONDS

STOPPED = {"state": "stopped", "pid": None, "uri": None, "kept": False}


def run(home, *arguments, **env):
    env = {"SOCIALREC_HOME": str(home), "SOCIALREC_MONGO_URI": None} | env
    return CliRunner().invoke(db, arguments, env=env, catch_exceptions=False)


def test_start_keeps_it_up_until_stop(home):
    uri = run(home, "start").stdout.strip()
    time.sleep(LINGER_SECONDS + 0.5)
    status = json.loads(run(home, "status", "--json").stdout)
    assert status == {"state": "running", "pid": server.status(home).pid, "uri": uri, "kept": True}
    assert run(home, "status").stdout.splitlines() == [
        "state  running until `socialrec db stop`",
        f"pid    {status['pid']}",
        f"uri    {uri}",
    ]
    assert json.loads(run(home, "start", "--json").stdout) == status
    assert json.loads(run(home, "stop", "--json").stdout) == STOPPED
    assert server.status(home).state == "stopped"


def test_stop_leaves_it_to_the_commands_that_use_it(home):
    run(home, "start")
    with server.using(home):
        with pytest.raises(StoreError, match="still in use"):
            run(home, "stop")
        assert "running while commands use it" in run(home, "status").stdout


def test_status_and_stop_create_nothing(home):
    assert json.loads(run(home, "status", "--json").stdout) == STOPPED
    assert run(home, "stop").stdout == "state  stopped\n"
    assert list(home.iterdir()) == []


def test_it_says_when_commands_use_another_server_without_showing_its_password(home):
    result = run(home, "status", SOCIALREC_MONGO_URI="mongodb://me:hunter2@db.example")
    assert "not the built-in one" in result.stderr
    assert "hunter2" not in result.output
