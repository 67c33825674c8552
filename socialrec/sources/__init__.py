"""The upstreams that turn an address into a profile, and that list launches."""

from socialrec.sources.checks import UpstreamCheck, upstream_checks
from socialrec.sources.contract import Source
from socialrec.sources.default import default_source
from socialrec.sources.launches import Launches, follow_launches
from socialrec.sources.scan import scan_range

__all__ = [
    "Launches",
    "Source",
    "UpstreamCheck",
    "default_source",
    "follow_launches",
    "scan_range",
    "upstream_checks",
]
