"""Processes for several devices: found under torchrun or srun, or else started here."""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning.plugins.environments import SLURMEnvironment, TorchElasticEnvironment

from gnnteam.devices import choose_device, choose_devices
from gnnteam.errors import DeviceError, GnnteamError
from gnnteam.progress import log_to_standard_error
from gnnteam.ranks import Rank, joined

Job = Callable[[torch.device], Any]
# How long a stopped worker may take to finish its step.
GRACE_SECONDS = 30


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
    with joined(rank, meeting, device):
        return job(device)


def _supervise(job: Job, devices: Sequence[torch.device]) -> Any:
    """The first worker's result. As soon as one fails, the others are stopped."""
    level = logging.getLogger("gnnteam").getEffectiveLevel()
    threads = max(1, torch.get_num_threads() // len(devices))
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor() as pool, ExitStack() as stack:
        meeting, waits = Path(home, "meeting").as_uri(), {}
        for index, device in enumerate(devices):
            worker, outcome = stack.enter_context(_worker(threads)), Path(home, str(index))
            assert worker.stdin
            order = level, outcome, (job, Rank(index, len(devices)), meeting, device)
            pickle.dump(order, worker.stdin)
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
    """A new interpreter: multiprocessing would run an unguarded user's script again."""
    local = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    environment = local | dict(os.environ) | {"OMP_NUM_THREADS": str(threads)}
    with subprocess.Popen(
        [sys.executable, "-m", __name__], stdin=subprocess.PIPE, env=environment
    ) as worker:
        try:
            yield worker
        finally:
            worker.terminate()
            try:
                worker.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                worker.kill()


def _work() -> int:
    level, outcome, arguments = pickle.load(sys.stdin.buffer)
    log_to_standard_error(level)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    try:
        outcome.write_bytes(pickle.dumps(_as_rank(*arguments)))
    except (GnnteamError, OSError) as error:
        outcome.write_bytes(pickle.dumps(error))
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


def _end_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the other end of the pipe is gone.
    os._exit(1)


if __name__ == "__main__":
    sys.exit(_work())
