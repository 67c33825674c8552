"""The `socialrec` command. Each module here imports what is slow lazily, to keep `--help` quick."""

import importlib
import os
import sys
from collections import UserDict
from typing import Any

import click

from socialrec.errors import SocialrecError, UsageError
lazy from socialrec.cli.text import printable

EXIT_FAILED, EXIT_WRONG_USE, EXIT_UNDONE, EXIT_INTERRUPTED = 1, 2, 3, 130

# httpx loads a command line of its own wherever click and rich are installed, which is a tenth of our start.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

_MODULE_OF = {
    "demo": "demo",
    "record": "record",
    "backfill": "record",
    "watch": "record",
    "retry": "record",
    "refresh": "record",
    "plan": "plan",
    "show": "show",
    "who": "who",
    "changes": "changes",
    "rules": "changes",
    "related": "related",
    "export": "export",
    "evidence": "evidence",
    "spend": "spend",
    "reparse": "upkeep",
    "forget": "upkeep",
    "verify": "verify",
    "doctor": "doctor",
    "serve": "serve",
    "events": "events",
    "classify": "classify",
    "db": "db",
}


class _ImportedOnUse(UserDict[str, Any]):
    """Click takes the names from here too, to suggest one for a typo."""

    def __getitem__(self, name: str) -> Any:
        return getattr(importlib.import_module(f"socialrec.cli.{self.data[name]}"), name)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SocialrecError as error:
            click.echo(f"socialrec: {printable(str(error), lines=True)}", err=True)
            sys.exit(EXIT_WRONG_USE if isinstance(error, UsageError) else EXIT_FAILED)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            sys.exit(EXIT_INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit fails too.
            sys.exit(EXIT_FAILED)


@click.group(
    cls=_Commands,
    commands=_ImportedOnUse(_MODULE_OF),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="socialrec")
def main() -> None:
    """Records the social links of Solana tokens: each target looked up once, stored as a graph in MongoDB.

    Start with `socialrec demo`. Settings come from flags, then SOCIALREC_* variables, then socialrec.toml.

    Exit status: 0 done, 1 failed, 2 wrong use or unreadable input, 3 something left undone, 130 Ctrl-C.
    """
