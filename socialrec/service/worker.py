"""One worker: what `socialrec serve` runs."""

from collections.abc import Callable

import trio

from actors import plain_errors
from socialrec.api.recorder import open_recorder
from socialrec.service.access import is_loopback
from socialrec.service.app import make_app
from socialrec.service.listening import listen, serve_http, url_of
from socialrec.service.parts import Parts
from socialrec.settings import Settings

_CONNECT_SECONDS = 5


async def run_worker(
    settings: Settings,
    *,
    watch: bool = False,
    on_ready: Callable[[str], None],
    on_stopping: Callable[[], None] = lambda: None,
) -> None:
    """Until cancelled, or until a part fails in a way that it does not mend itself. `on_ready` gets its URL."""
    with listen(settings) as listener, plain_errors():
        async with open_recorder(settings) as recorder, trio.open_nursery() as nursery:
            parts = Parts.around(recorder)
            app = make_app(parts, on_loopback=is_loopback(listener.getsockname()[0]))
            nursery.start_soon(serve_http, app, listener)
            nursery.start_soon(recorder.run_retry_timer, settings.timer_seconds)
            if watch:
                nursery.start_soon(recorder.watch)
            for part in (*parts.consumers, parts.jobs, parts.pace):
                nursery.start_soon(part.run)
            try:
                with trio.move_on_after(_CONNECT_SECONDS):
                    for connection in parts.connections:
                        await connection.tried.wait()
                on_ready(url_of(listener))
                await trio.sleep_forever()
            finally:
                on_stopping()
