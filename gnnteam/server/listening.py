"""``serve``: the application on a socket of its own."""

import gc
import logging
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gnnteam.errors import ConfigError, import_extra

logger = logging.getLogger(__name__)


def serve(
    run: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    allow_host: Sequence[str] = (),
    show: Sequence[str] = (),
    groups: Sequence[str] = (),
    allow_quotas: bool = False,
    bookings: Sequence[str | os.PathLike[str]] = (),
    show_bookings: bool = False,
    text_model: str | None = None,
) -> None:
    """Serve a run's HTTP API and its page for finding a team, until interrupted.

    It starts solver processes, so a script needs the usual ``if __name__ == "__main__":``.

    Args:
        run: a run or its folder, which is followed as it is updated.
        host: the address to listen on. Any but loopback needs a token.
        port: 0 picks a free one.
        token: what clients must send. By default the variable ``GNNTEAM_TOKEN``.
        allow_host: further names by which clients know the server.
        show: further attributes of experts to serve, and context columns whose values to list.
        groups: attributes by which lists may be re-ranked, and which are never served.
        allow_quotas: take quotas on those groups, although they reveal the members.
        bookings: tables of existing work and holidays, which are followed as they change.
        show_bookings: let plans say what a person's time is booked for, and when.
        text_model: a sentence-transformers model for descriptions, in place of TF-IDF.
    """
    import_extra("fastapi", "serve")
    import_extra("uvicorn", "serve")
    from gnnteam.server.guard import Access

    if token is None:
        token = os.environ.get("GNNTEAM_TOKEN") or None
    access = Access.listening_on(host, _as_tuple(allow_host), token)
    with _bound(host, port) as listener:
        from gnnteam.server.app import create_app
        from gnnteam.server.connections import server_for
        from gnnteam.server.disclosure import Disclosure

        with _frozen_objects():
            disclosure = Disclosure(_as_tuple(show), _as_tuple(groups), allow_quotas, show_bookings)
            files = [Path(path) for path in _as_tuple(bookings)]
            app = create_app(
                Path(run),
                access=access,
                disclosure=disclosure,
                text_model=text_model,
                bookings=files,
            )
            server = server_for(app)
            listener.listen(server.config.backlog)
            name = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
            url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
            logger.info("Serving %s at %s (Ctrl+C stops it)", Path(run), url)
            with _one_thread(), suppress(KeyboardInterrupt):
                server.run([listener])


def _as_tuple(items: Any) -> tuple[Any, ...]:
    return (items,) if isinstance(items, str | os.PathLike) else tuple(items)


@contextmanager
def _frozen_objects() -> Iterator[None]:
    """Otherwise each full garbage collection pauses requests to go over torch's modules."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@contextmanager
def _one_thread() -> Iterator[None]:
    """Requests are small, and the other cores have other work."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _bound(host: str, port: int) -> socket.socket:
    """Taken before the run is loaded, so that a port in use is reported at once."""
    # With the protocol named, asyncio sends small answers without Nagle's 40 ms delay.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise ConfigError(
            f"cannot listen on {host}, port {port} ({error.strerror}); change --port or --host"
        ) from None
    return listener
