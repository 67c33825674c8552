"""The upstreams that turn an address into a profile, and that list launches."""

from socialrec.sources.contract import Source

__all__ = ["Source"]
