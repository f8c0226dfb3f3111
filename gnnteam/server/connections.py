"""HTTP connections that a stalled client cannot hold. Uvicorn alone times out only idle ones."""

import asyncio

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from gnnteam.server import limits

SHUTDOWN_SECONDS = 5


class TimedConnection(H11Protocol):
    """A client has ``STALL_SECONDS`` to send each request, and as long to take each answer."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()

    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        if self._waits_for_client():
            self.transport.abort()
        else:
            super().shutdown()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(limits.STALL_SECONDS, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        if self._waits_for_client():
            self.transport.abort()
        else:
            self._restart_timer()

    def _waits_for_client(self) -> bool:
        is_sending = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        return is_sending or self.transport.get_write_buffer_size() > 0


def server_for(app: ASGIApp) -> uvicorn.Server:
    """A server with such connections."""
    config = uvicorn.Config(
        app,
        http=TimedConnection,
        ws="none",
        log_config=None,  # Its warnings then go wherever the program sends its own.
        log_level="warning",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
