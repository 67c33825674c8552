"""The log of a command, on standard error."""

import logging
import sys
from datetime import UTC, datetime

from socialrec.cli.text import printable
from socialrec.jsonable import to_json


class _Handler(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        message = self.format(record)
        if self._as_json:
            at = datetime.fromtimestamp(record.created, UTC)
            line = to_json({"time": at, "level": record.levelname.lower(), "logger": record.name, "message": message})
        else:
            line = printable(message, lines=record.exc_info is not None)
        # Looked up each time, since the live progress table puts its own stream there.
        print(line, file=sys.stderr, flush=True)


def log_to_stderr(*, as_json: bool = False) -> None:
    logger = logging.getLogger("socialrec")
    logger.handlers = [_Handler(as_json)]
    logger.setLevel(logging.INFO)
    logger.propagate = False
