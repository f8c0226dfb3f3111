"""CUDA graphs on the stand-in GPU. As real ones do, they repeat operations and skip all Python."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from experiments.operations import kind_of
from tests.stand_in_gpu.device import dispatch


class Graph(TorchDispatchMode):
    """Within ``with``, records operations. ``replay`` runs them again on the same memory."""

    def __init__(self):
        super().__init__()
        self._launches = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        kind = kind_of(operation, args, kwargs or {}, result)
        if kind in ("syncs", "copies"):
            raise RuntimeError(f"{operation} is not permitted when a stream is capturing")
        if kind:
            self._launches.append((operation, args, kwargs or {}, result))
        return result

    def replay(self):
        with _disable_current_modes(), torch.no_grad():
            for operation, args, kwargs, recorded in self._launches:
                fresh = dispatch(operation, args, kwargs)
                for old, new in zip(tree_leaves(recorded), tree_leaves(fresh), strict=True):
                    if old is not new:
                        _overwrite(old.host, new.host)


def _overwrite(old, new):
    if old.is_sparse:
        old._indices().copy_(new._indices())
        old._values().copy_(new._values())
    else:
        old.copy_(new)
