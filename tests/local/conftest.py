import tempfile
from pathlib import Path

import pytest

from socialrec.local import server


@pytest.fixture(scope="module")
def homes():
    """Servers are waited for at the end of the module, so that they linger and stop side by side."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)
        for data in list(Path(folder).glob("**/mongo/data-*")):
            assert server.stop(data.parents[1])


@pytest.fixture
def home(homes):
    return Path(tempfile.mkdtemp(prefix="Home", dir=homes))
