"""``gnnteam serve``: a run's HTTP API, and a page for finding a team."""

import gc
import os
import socket
from contextlib import suppress
from pathlib import Path

import click

from gnnteam.cli import options, text_options
from gnnteam.errors import ConfigError, import_extra

SHUTDOWN_SECONDS = 5


@click.command("serve")
@options.run
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)
@click.option("--token", envvar="GNNTEAM_TOKEN", show_envvar=True, help="What clients must send.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that clients may use.")
@options.listed("--show", metavar="COLUMNS", help_text="Serve these attributes of experts.")
@options.listed("--groups", metavar="COLUMNS", help_text="Re-rank by these, and never serve them.")
@click.option("--allow-quotas", is_flag=True, help="Take quotas on groups, which reveal members.")
@text_options.model
def command(
    run: Path,
    host: str,
    port: int,
    token: str | None,
    allow_host: tuple[str, ...],
    show: tuple[str, ...],
    groups: tuple[str, ...],
    allow_quotas: bool,
    text_model: str | None,
) -> None:
    """Serve a run: an HTTP API, and a page for finding a team."""
    import_extra("fastapi", "serve")
    uvicorn = import_extra("uvicorn", "serve")
    from gnnteam.server.guard import Access

    access = Access.listening_on(host, allow_host, token)
    with _bound(host, port) as listener:
        import torch

        from gnnteam.server.app import create_app
        from gnnteam.server.disclosure import Disclosure

        gc.freeze()  # Or each full collection pauses requests to go over torch's modules.
        disclosure = Disclosure(show, groups, allow_quotas)
        app = create_app(run, access=access, disclosure=disclosure, text_model=text_model)
        torch.set_num_threads(1)  # Requests are small, and the other cores have other work.
        config = uvicorn.Config(
            app, log_level="warning", ws="none", timeout_graceful_shutdown=SHUTDOWN_SECONDS
        )
        listener.listen(config.backlog)
        name = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, host)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        click.echo(f"Serving {run} at {url} (Ctrl+C stops it)", err=True)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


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
