"""Finds pump.fun's creations in a log frame or a transaction, and believes only those that pump.fun itself gave."""

import base64
import contextlib
import re
from collections.abc import Iterable, Iterator

from socialrec import base58
from socialrec.inputs.limits import MAX_NAME, MAX_ROW
from socialrec.inputs.rows import time_or_none, to_symbol
from socialrec.model import TokenRow
from socialrec.model.profiles import CHAIN
from socialrec.platforms.replies import dig, list_at, string_at
from socialrec.platforms.rows import text
from socialrec.sources.chain.keys import PUMP
from socialrec.sources.chain.layouts import Creation, create_event

LAUNCHPAD = "pump.fun"

_STEP = re.compile(r"Program (\w{32,44}) (?:(invoke \[\d+\]$)|success$|failed)")
_DATA = "Program data: "
_TRUNCATED = "Log truncated"
_EVENT_INSTRUCTION = bytes.fromhex("e445a52e51cb9a1d")
_LONGEST_INSTRUCTION = 2000
_CERTAIN = ("symbol", "name", "creator", "launchpad", "launched_at")


def launches_in_frame(frame: object) -> list[TokenRow] | None:
    """None means that its logs were cut short, so that only the transaction can tell."""
    value = dig(frame, "params", "result", "value")
    if dig(value, "err") is not None:
        return []
    lines = list_at(value, "logs")
    return None if not lines or _TRUNCATED in lines else [_row(each, None) for each in creations_in_logs(lines)]


def launches_in_transaction(transaction: object) -> list[TokenRow]:
    """As `getTransaction` gives it, parsed."""
    if dig(transaction, "meta", "err") is not None:
        return []
    found = [*creations_in_logs(list_at(transaction, "meta", "logMessages")), *_in_inner_instructions(transaction)]
    return [_row(each, dig(transaction, "blockTime")) for each in {each.mint: each for each in found}.values()]


def creations_in_logs(lines: Iterable[object]) -> Iterator[Creation]:
    """Any program can print the event, so it counts only while pump.fun is the one that runs."""
    running: list[str] = []
    for line in lines:
        if not isinstance(line, str) or line == _TRUNCATED:
            return  # Lines that follow have lost their place in the stack.
        if step := _STEP.match(line):
            running = [*running[-8:], step[1]] if step[2] else running[:-1]
        elif line.startswith(_DATA) and running[-1:] == [PUMP]:
            with contextlib.suppress(ValueError):
                if creation := create_event(base64.b64decode(line.removeprefix(_DATA))):
                    yield creation


def _in_inner_instructions(transaction: object) -> Iterator[Creation]:
    """pump.fun accepts this instruction only from itself, and the transaction has succeeded."""
    for group in list_at(transaction, "meta", "innerInstructions"):
        for instruction in list_at(group, "instructions"):
            if dig(instruction, "programId") == PUMP and (creation := creation_in(string_at(instruction, "data"))):
                yield creation


def creation_in(instruction: str) -> Creation | None:
    try:
        data = base58.decode(instruction) if len(instruction) <= _LONGEST_INSTRUCTION else b""
    except ValueError:
        return None
    return create_event(data.removeprefix(_EVENT_INSTRUCTION)) if data.startswith(_EVENT_INSTRUCTION) else None


def _row(creation: Creation, block_time: object) -> TokenRow:
    return TokenRow(
        creation.mint,
        to_symbol(creation.symbol),
        launched_at=time_or_none(creation.timestamp or block_time),
        links=(),
        source=CHAIN,
        name=to_symbol(creation.name, MAX_NAME),
        creator=creation.user,
        launchpad=LAUNCHPAD,
        uri=text(creation.uri, MAX_ROW),
        on_chain=_CERTAIN,
    )
