"""The settings of a run against the sandbox."""

import math

import attrs

from socialrec.platforms import all_keys
from socialrec.settings import PUBLIC_RPC_URL, Settings

DEFAULTS = {"daily_budget": None, "rate_scale": math.inf}
"""With no real money and no real providers, caps and rate limits apply only when asked for."""

KEY = "sandbox-key"


def sandboxed(settings: Settings, *, gateway: str | None, database: str) -> Settings:
    """No real key is sent, and no invented event reaches a real broker, whose exchange all environments share."""
    return attrs.evolve(
        settings.with_keys(dict.fromkeys(all_keys(), KEY)),
        gateway=gateway,
        database=database,
        amqp_url=None,
        solana_rpc_url=PUBLIC_RPC_URL,
        solana_ws_url=None,
        ipfs_gateways=Settings().ipfs_gateways,
        solana_tracker_api_key=KEY,
        slack_webhook_url=settings.slack_webhook_url and "https://hooks.slack.com/services/T0/B0/sandbox",
    )
