"""The built-in MongoDB, under trio."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import trio

from socialrec.local.server import using


@asynccontextmanager
async def builtin_mongo(home: Path) -> AsyncIterator[str]:
    """Gives the URI of the MongoDB in `home`, starting it if need be, and holds it up until the block ends.

    If mongod dies meanwhile, it is started again at the same URI. Entering can be cancelled, also during the
    first download, and raises `StoreError` if there is no server to be had. Leaving never waits.
    """
    with ExitStack() as held:
        yield await trio.to_thread.run_sync(held.enter_context, using(home, trio.from_thread.check_cancelled))
