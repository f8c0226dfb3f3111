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


def choose_device(gpu: str | None) -> torch.device:
    """The device for ``--gpu``: a CUDA index, ``cpu``, or None for the best one."""
    if gpu == "cpu":
        return CPU
    if gpu is not None and not gpu.isdecimal():
        raise DeviceError(f"--gpu here takes one GPU's index, such as 0, or cpu; found {gpu!r}")
    if torch.cuda.is_available():
        return _working_gpu(int(gpu or 0))
    if _has_nvidia_gpu():
        problem = f"this machine has an NVIDIA GPU, but {_why_unusable()}"
        if gpu is not None:
            raise DeviceError(f"{problem}, or train with --gpu cpu")
        logger.warning("%s. Training on the CPU.", problem)
    elif gpu is not None:
        logger.info("No NVIDIA GPU on this machine, so training runs on the CPU.")
    return CPU


def choose_devices(gpu: str | None) -> list[torch.device]:
    """A device for each process, from a list such as ``0,1``. Without GPUs, one CPU stands in."""
    if gpu is None:
        return [choose_device(None)]
    names = [name.strip() for name in gpu.split(",")]
    if set(names) == {"cpu"}:
        return [CPU] * len(names)
    if len(set(names)) < len(names) or not all(map(str.isdecimal, names)):
        raise DeviceError(f"--gpu takes cpu, or distinct GPU indexes such as 0,1; found {gpu!r}")
    first = choose_device(names[0])
    return [first] if first == CPU else [first, *map(choose_device, names[1:])]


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


def describe_device(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else "cpu"


@contextmanager
def within_memory(device: torch.device) -> Iterator[None]:
    """Give a full GPU a message with the remedies."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise DeviceError(
            f"{describe_device(device)} ran out of memory. Free it, lower train.batch_size or "
            "model.size, or use --gpu cpu"
        ) from error


def _working_gpu(index: int) -> torch.device:
    count = torch.cuda.device_count()
    if index >= count:
        raise DeviceError(
            f"there is no GPU {index}: torch sees {count}, numbered from 0. "
            "Choose one of those, or check CUDA_VISIBLE_DEVICES"
        )
    device = torch.device("cuda", index)
    try:
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        raise DeviceError(
            f"torch cannot compute on GPU {index}: {str(error).splitlines()[0]}. Free the GPU, "
            "install a torch build that supports it (pytorch.org), or train with --gpu cpu"
        ) from error
    return device


def _has_nvidia_gpu() -> bool:
    if any(Path("/dev").glob("nvidia[0-9]*")):
        return True
    program = shutil.which("nvidia-smi")
    if program is None:
        return False
    return subprocess.run([program, "-L"], capture_output=True, check=False).returncode == 0


def _why_unusable() -> str:
    if torch.version.cuda is None:
        return (
            f"torch {torch.__version__} is a CPU build. Install a CUDA build "
            "(delete .venv, then make setup CPU_ONLY=0; or see pytorch.org)"
        )
    return (
        f"torch cannot start CUDA {torch.version.cuda}. Update the NVIDIA driver or install a "
        "torch build for an older CUDA, and check that CUDA_VISIBLE_DEVICES does not hide the GPU"
    )
