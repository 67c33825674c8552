"""Scenes on a small file system. They run in a mount namespace, which ends with their process."""

import os
import subprocess
from pathlib import Path

import pymongo
import pytest

from socialrec.errors import StoreError
from socialrec.local import server

MEGABYTE = 10**6


def play(scene, folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder], check=True)
    try:
        scene(Path(folder))
    finally:
        server.stop(Path(folder))


def fill(home):
    with (home / "filler").open("wb", buffering=0) as filler, pytest.raises(OSError, match="No space"):
        while True:
            filler.write(bytes(MEGABYTE))


def full_from_the_start(home):
    fill(home)
    with pytest.raises(StoreError, match="is full: 0 MB are free"):
        server.start(home)
    (home / "filler").unlink()
    assert server.start(home).state == "running"


def filling_up_in_use(home):
    with server.using(home) as uri, pymongo.MongoClient(uri, journal=True) as client:
        client.test.rows.insert_one({})
        stored = 1
        fill(home)
        with pytest.raises(pymongo.errors.PyMongoError):
            while True:
                client.test.rows.insert_one({"noise": os.urandom(MEGABYTE)})
                stored += 1
                if stored % 5 == 0:
                    client.admin.command("fsync")
        (home / "filler").unlink()
        found = client.test.rows.count_documents({})
        assert found >= stored, f"{found} rows are left of {stored}"
