"""`socialrec serve`."""

import logging
import os
import sys
import threading
from typing import Any

import click

from socialrec.cli import EXIT_FAILED
from socialrec.cli.options import bad_day_option, policy_options, sandbox_option
from socialrec.errors import SocialrecError, UsageError
lazy from socialrec.cli.running import named, providers, run, until_signal
lazy from socialrec.service.worker import run_worker

log = logging.getLogger(__name__)

_SECONDS_BEYOND_DRAIN = 5


@click.command()
@click.option("--host", "http_host", metavar="HOST", help="Any but loopback needs SOCIALREC_API_TOKEN.")
@click.option("--port", "http_port", type=click.IntRange(0, 65535), help="0 picks a free one.  [default: 8787]")
@click.option("--json-logs", is_flag=True, help="Log one JSON object to a line.")
@click.option("--watch", is_flag=True, help="Also record new launches as they come, like `socialrec watch`.")
@policy_options
@sandbox_option
@bad_day_option
def serve(json_logs: bool, watch: bool, sandbox: bool, **flags: Any) -> None:
    """Run the live service, the HTTP API and the inspector.

    It retries what is due. With SOCIALREC_AMQP_URL it also records the tokens of `token.flow` and of distributed
    jobs, publishes the events and sends the alert. Any number can share one MongoDB and one RabbitMQ.
    """

    async def main() -> None:
        async with until_signal(), providers(sandbox, **flags) as (settings, _):
            seconds = settings.drain_seconds + _SECONDS_BEYOND_DRAIN
            # A thread, since what holds up a stop (a client that never reads, say) may be past cancelling.
            deadline = threading.Timer(seconds, _give_up, [seconds])
            deadline.daemon = True
            await run_worker(named(settings, "serve"), watch=watch, on_ready=_announce, on_stopping=deadline.start)

    try:
        run(main, json_logs=json_logs)
    except UsageError:
        raise
    except Exception as error:
        log.error("Stopped by a failure: %s", error, exc_info=not isinstance(error, SocialrecError))
        sys.exit(EXIT_FAILED)


def _announce(url: str) -> None:
    click.echo(f"Ready. The inspector and the API are at {url}")


def _give_up(seconds: float) -> None:
    log.error("Still not stopped after %g s. The next start goes on from what was stored.", seconds)
    os._exit(EXIT_FAILED)
