"""A user's webhook on loopback, and a timer that makes second looks."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trio


class Hook:
    """Keeps what it is sent, unless `status` refuses it. While `answering` is clear it hangs."""

    def __init__(self):
        self.bodies, self.status, self.requests, self.answering = [], 200, 0, threading.Event()
        self.times = []
        self.answering.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), hook.status
                hook.requests += 1
                hook.answering.wait()
                if status == 200:
                    hook.bodies.append(body)
                    hook.times.append(time.time())
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    self.send_header("Content-Length", "0")
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hunter2"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def fired(self):
        return sorted((body["rule"], body["event"], body["address"]) for body in self.bodies)


@contextlib.asynccontextmanager
async def with_timer(world, **changes):
    async with world.recorder(**changes) as recorder, trio.open_nursery() as nursery:
        nursery.start_soon(recorder.run_retry_timer, 0.05)
        yield recorder
        nursery.cancel_scope.cancel()
