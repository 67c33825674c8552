"""The inspector: pages rendered on the server, with nothing loaded from elsewhere."""

from socialrec.inspector.pages import routes, with_missing_page

__all__ = ["routes", "with_missing_page"]
