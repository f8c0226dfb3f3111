"""Progress bars and messages, on standard error."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

import click

logger = logging.getLogger("gnnteam")


def shows_bars() -> bool:
    """Whether standard error is a terminal, and messages are not silenced."""
    return logger.level < logging.ERROR and bool(sys.stderr and sys.stderr.isatty())


def progress(
    items: Iterable[Any] | None,
    label: str,
    total: int | None = None,
    *,
    delay: float = 1,
    hidden: bool = False,
) -> Any:
    """Wrap ``items`` in a bar that appears on a terminal after ``delay`` seconds."""
    from tqdm import tqdm  # Its import would be half of `gnnteam --help`.

    silenced = hidden or not shows_bars()
    return tqdm(items, desc=label, total=total, delay=delay, leave=False, disable=silenced)


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + record.getMessage(), err=True)


def log_to_standard_error(level: int = logging.INFO) -> None:
    logger.handlers = [_StandardErrorHandler()]
    logger.setLevel(level)
