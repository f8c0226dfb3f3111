"""Tensors that say they are on ``cuda:0``, and the operations on them."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

aten = torch.ops.aten
CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
HALF_TYPES = torch.float16, torch.bfloat16
PRODUCTS = {aten.mm, aten.bmm, aten.addmm, aten.baddbmm}
SOFTMAXES = {aten._softmax, aten._log_softmax}
SOFTMAX_GRADIENTS = {aten._softmax_backward_data, aten._log_softmax_backward_data}
# The indexes of these may be on the host.
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class StandInTensor(torch.Tensor):
    """A tensor without memory of its own, whose values are those of the CPU tensor ``host``."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, host):
        place = () if host.is_sparse else (host.stride(), host.storage_offset())
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, host.shape, *place, dtype=host.dtype, layout=host.layout, device=GPU
        )
        tensor.host = host
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})

    # torch refuses these to a subclass, or would read its memory.

    def __repr__(self):
        return f"{self.host!r} on the stand-in GPU"

    def __format__(self, spec):
        return format(self.detach().cpu(), spec)

    def __reduce_ex__(self, protocol):
        return self.detach().cpu().__reduce_ex__(protocol)

    def __deepcopy__(self, memo):
        return self.detach().clone().requires_grad_(self.requires_grad)

    def data_ptr(self):
        return self.host.data_ptr()

    def tolist(self):
        return self.detach().cpu().tolist()


class StandInMode(TorchDispatchMode):
    """Catches what has no tensor on the GPU among its inputs, such as ``zeros(device="cuda")``."""

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # Hiding from the compiler would import it, and slow every operation.

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})


def map_tensors(function, value):
    """``value``, with ``function`` applied to each tensor in it. It is faster than pytree."""
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, list | tuple):
        return type(value)([map_tensors(function, item) for item in value])
    if isinstance(value, dict):
        return {key: map_tensors(function, item) for key, item in value.items()}
    return value


def dispatch(operation, args, kwargs):
    """Run an operation on the CPU, under the rules by which CUDA accepts it."""
    on_gpu, on_host = [], []

    def unwrap(tensor):
        (on_gpu if isinstance(tensor, StandInTensor) else on_host).append(tensor)
        return getattr(tensor, "host", tensor)

    host_args, host_kwargs = map_tensors(unwrap, (args, kwargs))
    target = kwargs.get("device") or (GPU if on_gpu else CPU)
    if not on_gpu and target.type != "cuda":
        return operation(*args, **kwargs)
    if torch.is_inference_mode_enabled():  # Elsewhere autograd has decomposed it already.
        with StandInMode():
            if (result := operation.decompose(*args, **kwargs)) is not NotImplemented:
                return result
    if operation is aten._has_compatible_shallow_copy_type.default:
        return False
    if operation is aten.copy_.default:
        target = args[0].device
    else:
        _check_devices(operation, args, kwargs, on_host if on_gpu else [])
    if "device" in kwargs:
        host_kwargs["device"] = CPU
    return _run(operation, args, kwargs, host_args, host_kwargs, target)


def _run(operation, args, kwargs, host_args, host_kwargs, target):
    """The result on the ``target`` device. A tensor that was written to is returned itself."""
    if operation.is_view:  # A view is an inference tensor only if its base is.
        with torch.inference_mode(args[0].is_inference()):
            return map_tensors(StandInTensor, operation(*host_args, **host_kwargs))
    result = _compute(operation, host_args, host_kwargs)
    if target.type != "cuda":
        return result
    returns = operation._schema.returns
    if len(returns) == 1 and returns[0].alias_info:
        written = kwargs.get("out", args[0])
        if (written.shape, written.stride()) == (result.shape, result.stride()):
            return written
        return return_and_correct_aliasing(operation, args, kwargs, StandInTensor(result))
    return map_tensors(StandInTensor, result)


def _check_devices(operation, args, kwargs, on_host):
    """Of the host's tensors, a kernel can read only scalars and indexes, and can write none."""
    strangers = [each for each in on_host if each.ndim]
    if operation.overloadpacket in INDEXING and args[0].is_cuda:
        strangers = [each for each in strangers if not any(each is index for index in args[1])]
    writes_to_host = operation._schema.is_mutable and any(args[0] is each for each in on_host)
    if strangers or writes_to_host:
        raise RuntimeError(f"Expected all tensors to be on the same device in {operation}")
    if kwargs.get("generator") is not None:
        raise RuntimeError(f"Expected a 'cuda' device type for the generator of {operation}")


def _compute(operation, args, kwargs):
    """The CPU's kernel, adapted where it takes other types than CUDA's."""
    kind = operation.overloadpacket
    if kind in PRODUCTS and args[0].dtype in HALF_TYPES and args[0].dtype == args[1].dtype:
        # Tensor cores sum in float32, and most CPUs are very slow at anything less.
        return operation(*map_tensors(torch.Tensor.float, args), **kwargs).to(args[0].dtype)
    if kind in SOFTMAXES:
        values, dim, half_to_float = args
        return operation(values.float() if half_to_float else values, dim, False)
    if kind in SOFTMAX_GRADIENTS:
        gradient, output, dim, input_type = args
        return operation(gradient, output, dim, gradient.dtype).to(input_type)
    if kind is aten.add and all(getattr(each, "is_sparse", False) for each in args):
        # CUDA joins the two lists of entries, where the CPU merges some of them.
        rows = torch.cat([each._indices() for each in args], dim=1)
        values = torch.cat([each._values() for each in args])
        return torch.sparse_coo_tensor(rows, values, args[0].shape, check_invariants=False)
    return operation(*args, **kwargs)
