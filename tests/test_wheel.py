"""What `pip install` gives a user. The other tests run on the checkout, where nothing can be missing."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("socialrec", "actors")
SOURCES = [
    path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_wheel_holds_every_file_of_the_packages_and_nothing_else(tmp_path):
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT], check=True)
    [built] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(built) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == {path.relative_to(ROOT).as_posix() for path in SOURCES}
    assert held >= {f"{package}/py.typed" for package in PACKAGES}


def test_what_is_imported_is_what_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    required = [*project["dependencies"], *extras["parquet"], *extras["xlsx"]]
    modules = {name.partition(".")[0] for path in SOURCES if path.suffix == ".py" for name in imports(path)}
    providers = packages_distributions()
    used = {
        providers[module][0].lower().replace("_", "-") for module in modules - sys.stdlib_module_names - set(PACKAGES)
    }
    # zoneinfo reads tzdata where the system has no time zones, and openpyxl uses defusedxml if it is there.
    assert used | {"tzdata", "defusedxml"} == {re.match(r"[\w-]+", line)[0] for line in required}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module
