"""Simulated providers, in a process of their own that keeps its own bill. Start with `open_sandbox`."""

# Lazy, because the server's own process imports this package too and needs none of it.
lazy from socialrec.sandbox.session import Session, open_sandbox

__all__ = ["Session", "open_sandbox"]
