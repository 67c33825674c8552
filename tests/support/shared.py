"""Recordings and real tokens that are kept beside the checkout, since they may not be redistributed."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def sample(name):
    return shared_file(f"providers/samples/{name}")
