"""The peers borrow socialrec's clients and rows, which expect trio. Here is what lets them run without it."""

import sys
import time
import types

import trio


async def _inline(function, *arguments, **_):
    return function(*arguments)


# The clients ask trio for the time, and for a thread to parse in. Under the GIL, inline is the cheapest.
trio.current_time, trio.to_thread.run_sync = time.monotonic, _inline
# The store's bridge imports trio-asyncio, which wraps asyncio's own functions and would slow every peer down.
_bridge = sys.modules["socialrec.bridge"] = types.ModuleType("socialrec.bridge")
_bridge.Bridge = _bridge.open_bridge = None
