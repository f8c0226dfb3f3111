"""Tells what each torch operation costs a GPU.

A launch is an operation on the GPU that is no view or bare allocation; some take several kernels.
A sync makes the host wait for a value or a shape. A copy takes data to the GPU, and waits too.
"""

import traceback
from collections import Counter
from pathlib import Path

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import gnnteam

aten = torch.ops.aten
KINDS = "launches", "syncs", "copies"
ALLOCATIONS = {aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty, aten._unsafe_view}
INDEX_WRITES = {aten.index_put, aten.index_put_, aten._index_put_impl_}
READS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
PACKAGE = Path(gnnteam.__file__).parent


def kind_of(operation, args, kwargs, result):
    """Which of ``KINDS`` an operation is, or None if the GPU has nothing to do for it."""
    inputs, outputs = (
        [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]
        for tree in ((args, kwargs), result)
    )
    name = operation.overloadpacket
    if operation.is_view or name in ALLOCATIONS or not any(t.is_cuda for t in inputs + outputs):
        return None
    if name is aten.index or name in INDEX_WRITES:
        indexes = [index for index in args[1] if index is not None]
        if any(index.dtype == torch.bool for index in indexes):
            return "syncs"
        return "launches" if all(each.is_cuda for each in inputs) else "copies"
    if not all(each.is_cuda for each in outputs):
        return "syncs"
    if READS_VALUES.intersection(operation.tags) and kwargs.get("output_size") is None:
        return "syncs"
    if name in (aten._to_copy, aten.copy_) and not all(each.is_cuda for each in inputs):
        return "copies"
    return "launches"


class OperationCounter(TorchDispatchMode):
    """Within ``with``, counts operations by their kind, and by the line that asked for them."""

    def __init__(self):
        super().__init__()
        self.places = {kind: Counter() for kind in KINDS}

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        if kind := kind_of(operation, args, kwargs or {}, result):
            self.places[kind][f"{_caller()} {operation.overloadpacket.__name__}"] += 1
        return result


def _caller():
    """The innermost line of gnnteam on the stack."""
    for frame, line in traceback.walk_stack(None):
        if frame.f_code.co_filename.startswith(str(PACKAGE)):
            return f"{Path(frame.f_code.co_filename).relative_to(PACKAGE)}:{line}"
    return "outside gnnteam"
