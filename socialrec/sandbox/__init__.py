"""Simulated providers, in a process of their own that keeps its own bill. Start with `open_sandbox`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from socialrec.sandbox.session import Session as Session
    from socialrec.sandbox.session import open_sandbox as open_sandbox
else:

    def __getattr__(name: str) -> Any:
        # On first use, because the server's own process imports this package too and needs none of it.
        if name not in ("Session", "open_sandbox"):
            raise AttributeError(f"module 'socialrec.sandbox' has no attribute {name!r}")
        from socialrec.sandbox import session

        return getattr(session, name)
