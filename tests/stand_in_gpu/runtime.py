"""The functions of ``torch.cuda``, as they answer on the stand-in GPU."""

from contextlib import nullcontext

import torch

from tests.stand_in_gpu.device import StandInMode
from tests.stand_in_gpu.graphs import Graph

NAME = "stand-in"
CONSTANTS = {
    "is_available": True,
    "device_count": 1,
    "current_device": 0,
    "get_device_name": NAME,
    "get_device_capability": (9, 0),
    "is_bf16_supported": True,
    "mem_get_info": (16 * 2**30, 16 * 2**30),
    "max_memory_allocated": 0,
    "memory_allocated": 0,
    "memory_reserved": 0,
    "stream": nullcontext(),
    "is_current_stream_capturing": False,
    # Random numbers come from the CPU's generator, so there is no state to keep.
    "get_rng_state": torch.zeros(0, dtype=torch.uint8),
    "get_rng_state_all": [],
}
WITHOUT_EFFECT = [
    "_lazy_init",
    "init",
    "Stream",
    "set_device",
    "synchronize",
    "empty_cache",
    "reset_peak_memory_stats",
    "manual_seed_all",
    "set_rng_state",
    "set_rng_state_all",
]


def install():
    """Give this process a GPU, for good."""
    for name, answer in (CONSTANTS | dict.fromkeys(WITHOUT_EFFECT)).items():
        setattr(torch.cuda, name, _returning(answer))
    torch.cuda.CUDAGraph, torch.cuda.graph = Graph, lambda graph, **_: graph
    torch.cuda.graphs.graph_pool_handle = _returning(None)
    # torch.tensor(..., device="cuda") then copies by an operation that the mode sees.
    torch._C._set_only_lift_cpu_tensors(True)
    # A parameter cannot change its class in place.
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    # A mode belongs to one thread, and a GPU's backward pass would have its own.
    torch.autograd.set_multithreading_enabled(False)
    StandInMode().__enter__()


def _returning(answer):
    return lambda *_, **__: answer
