"""The inspector: pages rendered on the server, with no script and nothing loaded from elsewhere."""

from socialrec.inspector.pages import routes

__all__ = ["routes"]
