"""Processes for several devices: found under torchrun or srun, or else started here.

Lightning's launchers serve one call of a ``Trainer``, and a run is several, with evaluation in
between. They also run the caller's script again in each process.
"""

import _thread
import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins.environments import SLURMEnvironment, TorchElasticEnvironment

from gnnteam.devices import checked_device, choose_device, choose_devices
from gnnteam.errors import DeviceError, GnnteamError
from gnnteam.plugins import NAMED
from gnnteam.progress import log_to_standard_error
from gnnteam.ranks import Rank, joined

Job = Callable[[torch.device], Any]
# How long a stopped worker may take to finish its step.
GRACE_SECONDS = 10


def run_on_devices(job: Job, gpu: str | None) -> Any:
    """Call ``job`` with each device, in a process of its own if there are several."""
    if cluster := _cluster():
        rank = Rank(cluster.global_rank(), cluster.world_size())
        os.environ.setdefault("MASTER_ADDR", cluster.main_address)
        os.environ.setdefault("MASTER_PORT", str(cluster.main_port))
        return _as_rank(job, rank, "env://", _local_device(gpu, cluster.local_rank()))
    devices = choose_devices(gpu)
    return job(devices[0]) if len(devices) == 1 else _supervise(job, devices)


def is_first_process() -> bool:
    """Whether this process speaks for those that a launcher started."""
    cluster = _cluster()
    return cluster is None or cluster.global_rank() == 0


def _cluster() -> SLURMEnvironment | TorchElasticEnvironment | None:
    """A batch script has SLURM's variables too, but only srun starts several tasks."""
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment() if int(os.environ["WORLD_SIZE"]) > 1 else None
    if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1:
        return SLURMEnvironment(auto_requeue=False)
    return None


def _local_device(gpu: str | None, local_rank: int) -> torch.device:
    if gpu is None and torch.cuda.is_available():
        # A scheduler may show each task only its own GPU.
        return choose_device(str(local_rank % torch.cuda.device_count()))
    devices = choose_devices(gpu)
    if devices[0].type == "cuda" and local_rank >= len(devices):
        raise DeviceError(f"--gpu {gpu} names too few GPUs for this node's processes; leave it out")
    return devices[local_rank % len(devices)]


def _as_rank(job: Job, rank: Rank, meeting: str, device: torch.device) -> Any:
    if rank.index:
        logging.getLogger("gnnteam").setLevel(logging.ERROR)
    with joined(rank, meeting, checked_device(device)):
        return job(device)


def _supervise(job: Job, devices: Sequence[torch.device]) -> Any:
    """The first worker's result. As soon as one fails, the others are stopped."""
    import cloudpickle  # Unlike pickle, it carries a class that a script or notebook defines.

    level = logging.getLogger("gnnteam").getEffectiveLevel()
    threads = max(1, torch.get_num_threads() // len(devices))
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor() as pool, ExitStack() as stack:
        meeting, waits = Path(home, "meeting").as_uri(), {}
        workers = [stack.enter_context(_worker(threads)) for _ in devices]
        for index, (worker, device) in enumerate(zip(workers, devices, strict=True)):
            assert worker.stdin
            stack.callback(_tell_to_stop, worker)  # All are told before any is waited for.
            outcome = Path(home, str(index))
            order = level, outcome, NAMED, (job, Rank(index, len(devices)), meeting, device)
            cloudpickle.dump(order, worker.stdin)
            worker.stdin.flush()
            waits[pool.submit(worker.wait)] = outcome
        for ended in as_completed(waits):
            if ended.result():
                raise _failure(waits[ended], ended.result())
        return pickle.loads(Path(home, "0").read_bytes())


def _failure(outcome: Path, status: int) -> Exception:
    if outcome.exists():
        return pickle.loads(outcome.read_bytes())
    return DeviceError(
        f"the process of rank {outcome.name} ended with status {status}; "
        "`gnnteam train --resume RUN` goes on from the last checkpoint"
    )


@contextmanager
def _worker(threads: int) -> Iterator[subprocess.Popen[bytes]]:
    """A new interpreter: multiprocessing would run an unguarded user's script again.

    In a session of its own it gets no Ctrl-C, and so hears of that once, from its supervisor.
    """
    local = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    own = {"OMP_NUM_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(sys.path)}
    environment = local | dict(os.environ) | own
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=environment, start_new_session=True
    ) as worker:
        try:
            yield worker
        finally:
            _tell_to_stop(worker)
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                worker.wait(GRACE_SECONDS)
            worker.kill()


def _tell_to_stop(worker: subprocess.Popen[bytes]) -> None:
    assert worker.stdin
    with suppress(BrokenPipeError):
        worker.stdin.close()


def _work() -> int:
    try:
        level, outcome, named, arguments = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # The supervisor was stopped as it gave the order.
        return 1
    log_to_standard_error(level)
    NAMED.update(named)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=_stop_when_told, daemon=True).start()
        result, status = _as_rank(*arguments), 0
    except (GnnteamError, OSError) as error:
        result, status = error, 1
    except Exception:  # Mostly the loss of another rank, whose failure is the one to report.
        result, status = RuntimeError(traceback.format_exc()), 1
    except KeyboardInterrupt:
        return 1
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    outcome.write_bytes(pickle.dumps(result))
    return status


def _stop_when_told() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the supervisor closes the pipe, or is killed.
    _thread.interrupt_main()
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    sys.exit(_work())
