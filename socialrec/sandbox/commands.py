"""The server's side of the handle: one method for each command."""

from collections.abc import Sequence
from typing import Any

from socialrec.sandbox.bad_days import Fault
from socialrec.sandbox.codec import decode, encode
from socialrec.sandbox.facts import Fact
from socialrec.sandbox.faults import ActiveFault
from socialrec.sandbox.ledger import Ledger
from socialrec.sandbox.options import Options
from socialrec.sandbox.reports import ApifyRun, Bill, LoggedRequest, Lookup
from socialrec.sandbox.stage import Stage
from socialrec.sandbox.wire import JSON, Reply, Request, text_reply


class Commands:
    def __init__(self) -> None:
        self.stage = Stage({})

    def obey(self, request: Request) -> Reply:
        command = getattr(self, f"do_{request.path[1:]}", None)
        if request.method != "POST" or command is None:
            return text_reply(f"there is no command {request.method} {request.path}", 404, "text/plain")
        self.stage.apify.settle()
        return Reply(200, encode(command(*decode(request.body))), JSON)

    def do_reset(self, options: Options) -> None:
        self.stage.heal(None)
        self.stage.drop_sockets()
        self.stage = Stage(options)

    def do_configure(self, options: Options) -> None:
        self.stage.world.options.update(options)

    def do_script(self, *facts: Fact) -> None:
        self.stage.world.script(facts)

    def do_fail(self, fault: Fault) -> None:
        self.stage.faults.append(ActiveFault(fault))
        if fault.provider in (None, "solana") and fault.effect in ("drop", "silence"):
            self.stage.drop_sockets()

    def do_heal(self, provider: str | None) -> None:
        self.stage.heal(provider)

    def do_clear_bill(self) -> None:
        self.stage.ledger = Ledger()

    def do_bill(self) -> Bill:
        return self.stage.ledger.bill()

    def do_lookups(self, provider: str | None, kind: str | None, id: str | None, repeated: bool) -> list[Lookup]:
        return list(self.stage.ledger.lookups(provider, kind, id, repeated))

    def do_keys(self) -> dict[str, list[str]]:
        return {host: list(keys) for host, keys in self.stage.ledger.keys.items()}

    def do_log(self) -> Sequence[LoggedRequest]:
        return self.stage.ledger.log

    def do_apify_runs(self) -> Sequence[ApifyRun]:
        return self.stage.apify.report()

    def do_slack_messages(self) -> Sequence[dict[str, Any]]:
        return self.stage.slack.messages
