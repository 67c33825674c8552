"""Checks the invariants after every case, and with `--verdicts` prints the table of the rubric."""

from collections import Counter

import pytest


@pytest.fixture
async def world(world, record_property):
    yield world
    if world.moved:
        record_property("note", f"moves the clock by {str(world.moved).removesuffix(', 0:00:00')}")
    await world.assert_clean()


def pytest_addoption(parser):
    parser.addoption("--verdicts", action="store_true", help="Run only the rubric's cases and print their table.")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("verdicts", False):
        return
    items[:] = [item for item in items if hasattr(item, "callspec") and "case" in item.callspec.params]
    for item in items:
        item.user_properties.append(("case", item.callspec.id))  # It travels with the report, also under xdist.


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("verdicts", False):
        return
    table = {}
    for outcome in ("passed", "skipped", "failed", "error"):
        for report in terminalreporter.stats.get(outcome, ()):
            facts = dict(getattr(report, "user_properties", ()))
            if "case" in facts:
                verdict = "PASS" if outcome == "passed" else facts.get("verdict", "FAIL")
                table[facts["case"]] = verdict, facts.get("note", "")
    terminalreporter.section("rubric")
    for case, (verdict, note) in sorted(table.items()):
        terminalreporter.line(f"{case:40} {verdict:8} {note}".rstrip())
    counts = Counter(verdict for verdict, _ in table.values())
    terminalreporter.line(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("PASS", "ALLOWED", "FAIL")))
