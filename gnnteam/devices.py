"""Which device trains, and in which precision."""

import logging
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from gnnteam.errors import DeviceError

logger = logging.getLogger(__name__)

CPU = torch.device("cpu")
REINSTALL = (
    "install a CUDA build that suits it (delete .venv and run make setup, or see pytorch.org)"
)


def choose_device(gpu: str | None) -> torch.device:
    """The device for ``--gpu``: a CUDA index, ``cpu``, or None for the best one."""
    if gpu == "cpu":
        return CPU
    if gpu is not None and not gpu.isdecimal():
        raise DeviceError(f"--gpu here takes one GPU's index, such as 0, or cpu; found {gpu!r}")
    if not torch.cuda.is_available() and not _has_nvidia_gpu():
        if gpu is not None:
            logger.info("No NVIDIA GPU on this machine, so training runs on the CPU.")
        return CPU
    device = _gpu_numbered(int(gpu or 0))
    problem = _why_unusable(device)
    if problem is None:
        return device
    if gpu is not None:
        raise DeviceError(f"{problem}, or train with --gpu cpu")
    logger.warning("%s. Training on the CPU.", problem)
    return CPU


def choose_devices(gpu: str | None) -> list[torch.device]:
    """A device for each process, from a list such as ``0,1``. Without GPUs, one CPU stands in.

    Several GPUs are not tried out here, which would take memory on each. A process tries its own
    with ``checked_device``.
    """
    if gpu is None:
        return [choose_device(None)]
    names = [name.strip() for name in gpu.split(",")]
    if set(names) == {"cpu"}:
        return [CPU] * len(names)
    if len(set(names)) < len(names) or not all(map(str.isdecimal, names)):
        raise DeviceError(f"--gpu takes cpu, or distinct GPU indexes such as 0,1; found {gpu!r}")
    if len(names) == 1 or not torch.cuda.is_available():
        return [choose_device(names[0])]
    return [_gpu_numbered(int(name)) for name in names]


def checked_device(name: str | torch.device) -> torch.device:
    """``choose_device`` for torch's names: ``cpu``, ``cuda`` and ``cuda:1``."""
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda"):
        raise DeviceError(f"the device is cpu, cuda or cuda:INDEX; found {str(name)!r}")
    return CPU if kind == "cpu" else choose_device(index or "0")


def choose_precision(device: torch.device) -> str:
    if device.type == "cuda":
        native_bfloat16 = torch.cuda.get_device_capability(device) >= (8, 0)
        return "bf16-mixed" if native_bfloat16 else "16-mixed"
    return "bf16-mixed" if torch.cpu._is_avx512_bf16_supported() else "32-true"


def free_bytes(gpu: torch.device) -> int:
    """The memory that this process could still take on a GPU, with what torch holds in reserve."""
    reserve = torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)
    return torch.cuda.mem_get_info(gpu)[0] + reserve


def describe_device(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


@contextmanager
def within_memory(device: torch.device) -> Iterator[None]:
    """Give a full GPU a message with the remedies."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise DeviceError(
            f"{describe_device(device)} ran out of memory. Stop other programs on it, or use the "
            "CPU (--gpu cpu). In training, a lower model.size or train.batch_size needs less"
        ) from error


def _gpu_numbered(index: int) -> torch.device:
    if torch.cuda.is_available() and index >= (count := torch.cuda.device_count()):
        raise DeviceError(
            f"there is no GPU {index}: torch sees {count}, numbered from 0. "
            "Choose one of those, or check CUDA_VISIBLE_DEVICES"
        )
    return torch.device("cuda", index)


def _has_nvidia_gpu() -> bool:
    if any(Path("/dev").glob("nvidia[0-9]*")):
        return True
    program = shutil.which("nvidia-smi")
    if program is None:
        return False
    return subprocess.run([program, "-L"], capture_output=True, check=False).returncode == 0


def _why_unusable(gpu: torch.device) -> str | None:
    """The cause and its remedy, or None if torch can compute on the GPU."""
    if torch.cuda.is_available():
        try:
            torch.ones(1, device=gpu).add(1).item()
        except RuntimeError as error:
            cause = str(error).splitlines()[0]
            return f"torch cannot compute on GPU {gpu.index}: {cause}. Free it, or {REINSTALL}"
        return None
    if torch.version.cuda is None:
        return (
            f"this machine has an NVIDIA GPU, but torch {torch.__version__} is a CPU build. "
            f"To use the GPU, {REINSTALL}"
        )
    return (
        f"this machine has an NVIDIA GPU, but torch cannot start CUDA {torch.version.cuda}. Check "
        f"that CUDA_VISIBLE_DEVICES does not hide it. Update the NVIDIA driver, or {REINSTALL}"
    )
