"""The upstreams that turn an address into a profile, and that list launches."""

from socialrec.sources.checks import UpstreamCheck, upstream_checks
from socialrec.sources.contract import Rows, Source
from socialrec.sources.upstreams import Upstreams

__all__ = ["Rows", "Source", "UpstreamCheck", "Upstreams", "upstream_checks"]
