"""A token's report as a tree for the terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from socialrec.cli.text import printable
from socialrec.model import Status
from socialrec.reports.seen import Difference, Seen
from socialrec.reports.signals import KINDS, Signal, describe, stands_out
from socialrec.reports.signals.reuse import KINDS as REUSE
from socialrec.reports.token import EntryReport, TokenReport, why_no_links
from socialrec.reports.words import counted, counters, moment, shortened

_TEXT_WIDTH = 90
_LABEL_WIDTH = max(len(kind.label) for kind in KINDS.values())


class _Node(NamedTuple):
    lines: Sequence[str]
    children: Sequence[_Node] = ()


def token_tree(report: TokenReport) -> str:
    launched = f"launched {moment(report.launched_at)}" if report.launched_at else "launch time unknown"
    state = f"recorded {moment(report.recorded_at)}" if report.converged and report.recorded_at else "unfinished"
    junk = f", {counted(report.junk_links, 'junk link')} dropped" if report.junk_links else ""
    children = [_entry(entry, report.signals_about(entry.url)) for entry in report.entries]
    own = [
        f"{label} {printable(shortened(value, _TEXT_WIDTH))}"
        for label, value in (
            *(("name", report.name), ("description", report.description)),
            *(("wallet", report.creator), ("image", report.image)),
        )
        if value
    ]
    if own:
        children.append(_Node(own, _signals(report.signals_about(None))))
    launched += f" on {printable(report.launchpad)}" if report.launchpad else ""
    if report.graduated_observed_at:
        state += f", {'' if report.graduated else 'not '}graduated as of {moment(report.graduated_observed_at)}"
    if report.owed:
        junk += f"; still to be read: {', '.join(report.owed)}"
    lines = [
        f"{click.style(printable(report.symbol or '(no symbol)'), bold=True)}  {report.address}",
        f"{launched}, {state}{junk}",
        *_branches(children),
    ]
    if not report.entries:
        lines.append(why_no_links(report))
    return "\n".join(lines)


def _branches(nodes: Sequence[_Node]) -> Iterator[str]:
    for position, node in enumerate(nodes, 1):
        fork, trunk = ("└─ ", "   ") if position == len(nodes) else ("├─ ", "│  ")
        first, *rest = *node.lines, *_branches(node.children)
        yield fork + first
        yield from (trunk + line for line in rest)


def _entry(entry: EntryReport, signals: Sequence[Signal]) -> _Node:
    status = (entry.status or "not seen yet") + (f": {printable(entry.reason)}" if entry.reason else "")
    colour = "green" if entry.status is Status.OK else "yellow"
    lines = [f"{click.style(printable(entry.url), bold=True)}  {click.style(f'[{status}]', fg=colour)}"]
    if entry.resolved_url:
        lines.append(f"leads to {printable(entry.resolved_url)}")
    if entry.added_at:
        lines.append(f"added late, {moment(entry.added_at)}")
    if entry.owed:
        lines.append(click.style(f"still to be read: {printable(', '.join(entry.owed))}", dim=True))
    return _Node(lines, [*_objects(entry.objects), *_changes(entry.changes), *_signals(signals)])


def _changes(changes: Sequence[Difference]) -> list[_Node]:
    lines = [
        f"  {printable(change.in_words(_TEXT_WIDTH // 2))}, seen {moment(change.observed_at)}" for change in changes
    ]
    return [_Node(["changed since", *lines])] if lines else []


def _objects(objects: Sequence[Seen], depth: int = 0) -> list[_Node]:
    """What is quoted hangs from what quotes it."""
    nodes = [_Node(_lines(each)) for each in objects if each.depth == depth]
    if nodes:
        nodes[0] = _Node(nodes[0].lines, _objects(objects, depth + 1))
    return nodes


def _lines(found: Seen) -> list[str]:
    is_quote = found.role == "quoted" and found.type == "content"
    role = "quotes " if is_quote else "by " if found.role in ("author", "quoted") else ""
    names = (found.handle and f"@{found.handle}", found.title and shortened(found.title, _TEXT_WIDTH))
    lines = [" ".join([role + found.label, *filter(None, names)])]
    if found.text:
        lines.append(f'  "{shortened(found.text, _TEXT_WIDTH)}"')
    details = [
        found.created_at and f"made {moment(found.created_at)}",
        "pattern" in found.data and f"pattern {found.data['pattern']}",
        found.data.get("pageStatus", "ok") != "ok" and f"page {found.data['pageStatus']}",
        f"seen {moment(found.observed_at)}",
    ]
    quiet = filter(None, [counters(found.metrics), ", ".join(filter(None, details))])  # type: ignore[arg-type]
    return [*map(printable, lines), *(click.style(f"  {printable(line)}", dim=True) for line in quiet)]


def _signals(signals: Sequence[Signal]) -> list[_Node]:
    """What is known, line by line, and then the names of all that is not."""
    lines = []
    for signal in signals:
        if signal.value is not None:
            line = f"{KINDS[signal.name].label:<{_LABEL_WIDTH}}  {printable(describe(signal))}"
            lines.append(click.style(f"* {line}", fg="cyan") if stands_out(signal) else f"  {line}")
            if signal.name in REUSE and signal.evidence:
                lines.append(f"  {'':<{_LABEL_WIDTH}}  the first was {signal.evidence[0]}")
    if unknown := [KINDS[signal.name].label.lower() for signal in signals if signal.value is None]:
        lines.append(click.style(f"  Unknown: {', '.join(unknown)}", dim=True))
    return [_Node(["signals", *lines])] if lines else []
