"""Claiming the folder of a run or a sweep, and recognising interrupted work in it."""

import hashlib
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gnnteam.data.fingerprint import fingerprint
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError, RunError
from gnnteam.files import atomic_path, recover, remove, standing, write_text
from gnnteam.guard import declare_output
from gnnteam.store import folder
from gnnteam.store.locks import locked
from gnnteam.store.publishing import (
    DRAFT,
    FINGERPRINT,
    TRACKING,
    check_destination,
    is_drafted,
    is_free,
    publish,
    tidy,
)
from gnnteam.training.config.files import dump_config
from gnnteam.training.config.schema import Config
from gnnteam.training.updating.retraining import was_updated

logger = logging.getLogger(__name__)

# These settings may change between an interruption and the resumption.
INCIDENTAL = {
    "data",
    "experts",
    "skill_table",
    "vectors",
    "list_separator",
    "gpu",
    "memory_gib",
    "wandb",
}


@contextmanager
def claimed(out: Path, config: Config, teams: Teams, overwrite: bool) -> Iterator[Path]:
    """Hold ``out``, and yield the folder for checkpoints, which stay until the run is done.

    An unfinished run goes on if its data and settings are these. A finished one that is to be
    overwritten stays whole until ``publish`` replaces it.
    """
    is_new, was_free = not out.exists(), is_free(out)
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        check_destination(out, overwrite)
        work = out / folder.UNFINISHED
        recover(work)
        _begin(work, config, job_fingerprint(config, teams), overwrite)
        try:
            yield work
        except (ConfigError, DataError):
            # The same input would fail again, so there is nothing to resume.
            if was_free:
                remove(out / TRACKING)
            remove(out if is_new else work)
            raise
        except BaseException as error:
            if not is_drafted(work):  # Its room may be what the user needs most.
                shutil.rmtree(work / DRAFT, ignore_errors=True)
            when = (
                "Failed. Once the cause is gone"
                if isinstance(error, Exception)
                else "Interrupted. To go on"
            )
            logger.info("%s: %s", when, folder.ways_on(out))
            raise
        tidy(out)


def is_begun(out: Path, config: Config, teams: Teams) -> bool:
    """Whether ``out`` holds an unfinished run of this data and these settings."""
    stamp = standing(out / folder.UNFINISHED) / FINGERPRINT
    return stamp.exists() and stamp.read_text(encoding="ascii") == job_fingerprint(config, teams)


def _begin(work: Path, config: Config, expected: str, overwrite: bool) -> None:
    out, stamp = work.parent, work / FINGERPRINT
    if stamp.exists() and stamp.read_text(encoding="ascii") == expected:
        write_text(work / folder.CONFIG, dump_config(config))
        return
    if stamp.exists() and not overwrite:
        raise RunError(
            f"{out} holds an unfinished run with other data or settings; continue it with "
            f"`{folder.resume_command(out)}` on the same data, or pass --overwrite"
        )
    if is_drafted(work):  # The run before it may be half gone.
        publish(work)
    with atomic_path(work) as fresh:
        write_text(fresh / FINGERPRINT, expected)
        write_text(fresh / folder.CONFIG, dump_config(config))


@contextmanager
def claimed_series(
    out: Path, kind: str, outputs: Sequence[str], expected: str, overwrite: bool
) -> Iterator[None]:
    """Hold the folder of a series of fits, which goes on if its fingerprint is ``expected``.

    ``outputs`` are glob patterns of all that the series writes, and that ``overwrite`` removes.
    """
    stamp, mark = out / FINGERPRINT, f"{kind}\n{expected}"
    found = stamp.read_text(encoding="ascii", errors="replace") if stamp.exists() else ""
    if not (found.startswith(f"{kind}\n") or is_free(out)):
        raise RunError(f"{out} exists and is not a {kind}; choose a new or empty folder for --out")
    declare_output(out)
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        if overwrite:
            old = [path for pattern in outputs for path in out.glob(pattern)]
            if updated := [path for path in old if was_updated(path)]:
                raise RunError(
                    f"{updated[0]} has been updated, and that would be lost; move it away"
                )
            for path in old:
                remove(path)
        elif found and found != mark:
            raise RunError(
                f"{out} holds a {kind} with other data or settings; "
                "choose another --out, or pass --overwrite"
            )
        write_text(stamp, mark)
        yield


def job_fingerprint(config: Config, teams: Teams, more: str = "") -> str:
    """Equal for work that may be resumed as the same."""
    settings = config.model_dump_json(exclude=INCIDENTAL)
    return hashlib.sha256((settings + fingerprint(teams) + more).encode()).hexdigest()


def unfinished_config(run: Path) -> Path:
    """The config with which an interrupted run goes on."""
    path = run / folder.UNFINISHED / folder.CONFIG
    if not path.exists():
        state = "is finished" if (run / folder.MANIFEST).exists() else "holds no interrupted run"
        raise RunError(f"{run} {state}, so there is nothing to resume")
    return path
