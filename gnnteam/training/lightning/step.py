"""From a batch to the parts of its loss: run as written, compiled, or replayed as a CUDA graph."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from gnnteam.errors import ConfigError
from gnnteam.training.fitting.learner import Learner

logger = logging.getLogger(__name__)

Parts = dict[str, Tensor]

# Each graph keeps its own memory. Batches of yet other shapes run without one.
MOST_GRAPHS = 4


class StepLoss(nn.Module):
    """The whole forward pass of a step."""

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self.network, self.total_loss = learner.network, learner.total_loss

    def forward(self, batch: Any) -> Parts:
        return self.total_loss(self.network(batch), self.network.rows_of(batch))


class StepRunner:
    """Runs the first step as written, which fixes all shapes, and the others as configured."""

    def __init__(self, learner: Learner, processes: int, batches_per_update: int) -> None:
        config, step = learner.config, StepLoss(learner)
        self._next: Callable[[Any], Parts] = step
        later: Any = torch.compile(step) if config.compile else step
        if config.cuda_graph and learner.network.device.type == "cuda":
            if processes > 1 or batches_per_update > 1 or learner.recipe.fairness:
                logger.warning(
                    "train.cuda_graph is ignored: it needs one process, no accumulation of "
                    "gradients and no section `fairness`"
                )
            else:
                later = GraphedStep(later)
        self._later = later

    def __call__(self, batch: Any) -> Parts:
        run, self._next = self._next, self._later
        return run(batch)


class GraphedStep:
    """Captures both passes once for each shape of batch, and then replays them.

    A batch may be any nest of tuples, lists and dicts. A replay sees only its tensors change, so
    its other objects are withheld, but for numbers and strings, which count as part of the shape.
    """

    def __init__(self, step: nn.Module) -> None:
        self._step = step
        self._graphs: dict[Any, Callable[..., Parts]] = {}

    def __call__(self, batch: Any) -> Parts:
        leaves, layout = pytree.tree_flatten(batch)
        tensors = {place: leaf for place, leaf in enumerate(leaves) if isinstance(leaf, Tensor)}
        constants = tuple(leaf if isinstance(leaf, int | float | str) else None for leaf in leaves)
        shape = layout, constants, *((place, each.shape) for place, each in tensors.items())
        if shape not in self._graphs:
            if len(self._graphs) == MOST_GRAPHS:
                return self._step(batch)
            self._graphs[shape] = _capture(_OnTensors(self._step, constants, layout), tensors)
        return self._graphs[shape](tensors)


class _OnTensors(nn.Module):
    """A step that takes only its batch's tensors, by their place among the leaves."""

    def __init__(self, step: nn.Module, constants: tuple[Any, ...], layout: Any) -> None:
        super().__init__()
        self.step, self.constants, self.layout = step, constants, layout

    def forward(self, tensors: dict[int, Tensor]) -> Parts:
        leaves = [tensors.get(place, constant) for place, constant in enumerate(self.constants)]
        return self.step(pytree.tree_unflatten(leaves, self.layout))


def _capture(step: nn.Module, tensors: dict[int, Tensor]) -> Any:
    inputs: Any = {place: tensor.clone() for place, tensor in tensors.items()}
    try:
        return torch.cuda.make_graphed_callables(step, (inputs,), allow_unused_input=True)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise ConfigError(
            f"this step cannot be captured as a CUDA graph ({str(error).splitlines()[0]}); "
            "set train.cuda_graph=false"
        ) from error
