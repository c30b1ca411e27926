"""uvicorn inside a running event loop, with the limits that it lacks."""

import asyncio
import socket
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from facetstream.schemas.settings.web import WebSettings

MAX_HEAD = 64 << 10


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The command handles them, since more than the server has to stop."""
        return nullcontext()


class _Bounded(HttpToolsProtocol):
    """Closes a connection whose request's head is too long, or whose request takes too long to arrive."""

    seconds: float
    _head = 0
    """The bytes of this request that are not its body: its line, headers, chunks' sizes and trailers."""
    _unfinished = True
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._timer = self.loop.call_later(self.seconds, transport.abort)

    def data_received(self, data: bytes | memoryview) -> None:
        self._unfinished = True
        for start in range(0, len(data), MAX_HEAD):
            part = data[start : start + MAX_HEAD]
            self._head += len(part)
            super().data_received(part)
            if self._head >= MAX_HEAD:
                self.send_400_response(f"The request's head is longer than {MAX_HEAD} bytes.")
            if self.transport.is_closing():
                return
        if self._unfinished and not self._timer:
            self._timer = self.loop.call_later(self.seconds, self.transport.abort)

    def on_message_begin(self) -> None:
        self._unfinished = True
        super().on_message_begin()

    def on_body(self, body: bytes) -> None:
        self._head -= len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head, self._unfinished = 0, False
        if self._timer:
            self._timer.cancel()
            self._timer = None
        super().on_message_complete()


async def run_server(app: ASGIApp, listener: socket.socket, limits: WebSettings, stop: asyncio.Event) -> None:
    """Until `stop` is set. Requests that are under way are then finished."""

    class Protocol(_Bounded):
        seconds = limits.request_seconds

    config = uvicorn.Config(
        app,
        http=Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=limits.connections + 1,
        # Longer than load balancers keep theirs, or they would send on a connection that is closing.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    stopping = asyncio.ensure_future(stop.wait())
    stopping.add_done_callback(lambda _: setattr(server, "should_exit", True))
    try:
        await server.serve([listener])
    finally:
        stopping.cancel()
