"""Taking possession of the folder that a run is written to."""

import hashlib
import itertools
import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from gnnteam.data.groups import Groups
from gnnteam.data.periods import periods_of
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError, RunError
from gnnteam.files import atomic_path, names_in, recover, remove, standing, write_text
from gnnteam.runs import folder
from gnnteam.runs.state import CONTENTS
from gnnteam.training.config import Config
from gnnteam.training.config_files import dump_config

logger = logging.getLogger(__name__)

LOCK = ".lock"
TRACKING = "wandb"
UPDATING = ".update"
FINGERPRINT = "fingerprint.txt"
# Inside the unfinished folder: the new run, the same once the old one is out of its way, and that.
DRAFT, ARRIVING, REPLACED = "draft", "arriving", "replaced"
# These settings may change between an interruption and the resumption.
INCIDENTAL = {"data", "experts", "list_separator", "gpu", "memory_gib", "wandb"}


def new_run_folder(model: str, data: str) -> Path:
    """A folder under ``runs`` that no other process got."""
    name = re.sub(r"[^\w.-]+", "-", f"{model}-{data}-{datetime.now():%Y%m%d-%H%M%S}")
    Path("runs").mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        path = Path("runs", name if attempt == 1 else f"{name}-{attempt}")
        try:
            path.mkdir()
        except FileExistsError:
            continue
        break
    return path


def check_destination(out: Path, overwrite: bool) -> None:
    """Only files that training wrote mark a run: anyone's folder may have a ``serving`` in it."""
    if _is_free(out) or (standing(out / folder.UNFINISHED) / FINGERPRINT).exists():
        return
    if not any((out / state / CONTENTS).exists() for state in folder.STATES):
        raise RunError(f"{out} exists and is not a run; choose a new or empty folder for --out")
    if not overwrite:
        raise RunError(f"{out} already holds a run; choose another --out, or pass --overwrite")


def _is_free(out: Path) -> bool:
    return not out.exists() or (out.is_dir() and set(names_in(out)) <= {LOCK})


@contextmanager
def locked(run: Path) -> Iterator[None]:
    """Be the only writer of a run. The lock ends with the process, however that ends."""
    lock = FileLock(run / LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise RunError(
            f"another process is writing {run}; wait for it, or choose another folder"
        ) from None
    try:
        yield
    finally:
        lock.release()


def tidy(run: Path) -> None:
    """Clear away what a killed writer left in a run that is now ``locked``."""
    work = run / folder.UNFINISHED
    shutil.rmtree(run / UPDATING, ignore_errors=True)
    for name in (*folder.OUTPUTS, folder.UNFINISHED):
        recover(run / name)
    if (work / ARRIVING).exists() and (run / folder.MANIFEST).exists():
        remove(work)


@contextmanager
def claimed(out: Path, config: Config, teams: Teams, overwrite: bool) -> Iterator[Path]:
    """Hold ``out``, and yield the folder for checkpoints, which stay until the run is done.

    An unfinished run goes on if its data and settings are these. A finished one that is to be
    overwritten stays whole until ``publish`` replaces it.
    """
    is_new, was_free = not out.exists(), _is_free(out)
    out.mkdir(parents=True, exist_ok=True)
    with locked(out):
        check_destination(out, overwrite)
        work = out / folder.UNFINISHED
        recover(work)
        _begin(work, config, fingerprint(config, teams), overwrite)
        try:
            yield work
        except (ConfigError, DataError):
            # The same input would fail again, so there is nothing to resume.
            if was_free:
                remove(out / TRACKING)
            remove(out if is_new else work)
            raise
        except BaseException:
            if not is_drafted(work):  # Its room may be what the user needs most.
                shutil.rmtree(work / DRAFT, ignore_errors=True)
            logger.info("Interrupted. To go on: %s", folder.ways_on(out))
            raise
        tidy(out)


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
    out.mkdir(parents=True, exist_ok=True)
    found = stamp.read_text(encoding="ascii", errors="replace") if stamp.exists() else ""
    if not (found.startswith(f"{kind}\n") or _is_free(out)):
        raise RunError(f"{out} exists and is not a {kind}; choose a new or empty folder for --out")
    with locked(out):
        if overwrite:
            for path in [path for pattern in outputs for path in out.glob(pattern)]:
                remove(path)
        elif found and found != mark:
            raise RunError(
                f"{out} holds a {kind} with other data or settings; "
                "choose another --out, or pass --overwrite"
            )
        write_text(stamp, mark)
        yield


def is_drafted(work: Path) -> bool:
    """Whether nothing is left to do but ``publish``."""
    return (work / DRAFT / folder.MANIFEST).exists() or (work / ARRIVING).exists()


def publish(work: Path) -> None:
    """Move a complete run into place, by renames alone. After a kill, a second call goes on.

    The manifest leaves first and arrives last, so that no mixture of two runs can be opened.
    """
    out = work.parent
    if not (work / ARRIVING).exists():
        for name in folder.OUTPUTS:
            recover(out / name)
        (work / REPLACED).mkdir(exist_ok=True)
        _move(folder.OUTPUTS, out, work / REPLACED)
        (work / DRAFT).rename(work / ARRIVING)
    _move(folder.OUTPUTS[::-1], work / ARRIVING, out)


def _move(names: Sequence[str], source: Path, destination: Path) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).rename(destination / name)


def fingerprint(config: Config, teams: Teams, more: str = "") -> str:
    """Equal for work that may be resumed as the same."""
    digest = hashlib.sha256((config.model_dump_json(exclude=INCIDENTAL) + more).encode())
    for matrix in (teams.skills, teams.members):
        digest.update(matrix.indptr.tobytes() + matrix.indices.tobytes())
    for values in teams.years, teams.outcomes, teams.places[1]:
        digest.update(values.tobytes())
    if config.stream:
        digest.update(periods_of(teams, config.stream.period).tobytes())
    if config.fairness:
        digest.update(Groups.of(teams, config.fairness.groups).labels.tobytes())
    if split := teams.published:
        folds = [rows for fold in split.folds.values() for rows in (fold.train, fold.valid)]
        digest.update(b"|".join(rows.tobytes() for rows in (split.test, *folds)))
    return digest.hexdigest()


def unfinished_config(run: Path) -> Path:
    """The config with which an interrupted run goes on."""
    path = run / folder.UNFINISHED / folder.CONFIG
    if not path.exists():
        state = "is finished" if (run / folder.MANIFEST).exists() else "holds no interrupted run"
        raise RunError(f"{run} {state}, so there is nothing to resume")
    return path
