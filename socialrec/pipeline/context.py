"""What every part of one recorder is given."""

import attrs

from socialrec.model import Clock
from socialrec.net import Http
from socialrec.pipeline.catalog import Catalog
from socialrec.pipeline.lease import Lease
from socialrec.pipeline.reuse import Rules
from socialrec.pipeline.treasury import Treasury
from socialrec.settings import Settings
from socialrec.store import Database


@attrs.define
class Counters:
    """One platform's progress in this run."""

    done: int = 0
    waiting: int = 0
    reused: int = 0
    held: int = 0
    spent: int = 0


@attrs.frozen(kw_only=True)
class Context:
    settings: Settings
    clock: Clock
    database: Database
    http: Http
    catalog: Catalog
    rules: Rules
    lease: Lease
    treasury: Treasury
    counters: dict[str, Counters]
