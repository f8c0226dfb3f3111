"""How an encoder calls its layers: the fast ones directly, and any other through an adapter."""

import inspect
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GINEConv, MessagePassing, NNConv

from gnnteam.errors import ConfigError
from gnnteam.graph.aggregate import normalise_rows
from gnnteam.graph.csr import Csr
from gnnteam.graph.neighbours import Block

# A stock layer holds a few vectors for each edge. Outside training it gets this many edges
# times the width at a time.
EDGE_CELLS_AT_ONCE = {"cpu": 2**21, "cuda": 2**26}


class BlockLayer(MessagePassing):
    """Gives the PyG layer that follows it among the base classes a fast path for a ``Block``.

    Called with an ``edge_index``, it is that PyG layer.
    """

    def forward(self, x: Any, edge_index: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(edge_index, Block):
            return self.forward_block(x, edge_index)
        return super().forward(x, edge_index, *args, **kwargs)

    def forward_block(self, x: tuple[Tensor, Tensor], block: Block) -> Tensor:
        """``[targets, size]``, from the vectors of the block's sources and of its targets."""
        raise NotImplementedError


class StockLayer(nn.Module):
    """Runs any module that is called as ``conv((sources, targets), edge_index)`` on a block.

    - Self loops are switched off. Source 3 and target 3 are different nodes here.
    - A module that takes ``edge_weight`` or ``edge_attr`` gets the edges' weights, scaled to
      average one over each target.
    - Training shows the module about ``fan_out`` neighbours of a target. Outside training it gets
      all of them in groups of that size, and the results are averaged. A sum therefore keeps the
      scale that it was trained at, and memory does not grow with a node's degree.
    """

    def __init__(self, conv: nn.Module, size: int, fan_out: int | None) -> None:
        super().__init__()
        if not isinstance(conv, nn.Module):
            raise ConfigError(f"make_layer must return a torch module, and it returned {conv!r}")
        self.conv, self.size, self.fan_out = conv, size, fan_out
        for module in conv.modules():
            if getattr(module, "add_self_loops", False) is True:
                module.add_self_loops = False  # type: ignore[assignment]
        self._arguments = set(inspect.signature(conv.forward).parameters)
        self._edge_width = _edge_width(conv, size) if "edge_attr" in self._arguments else 0
        self._try_out()

    def forward(self, x: tuple[Tensor, Tensor], block: Block) -> Tensor:
        # A module that ignores weights would count padding, so here the host waits for a shape.
        (sources, targets), edges = x, block.adjacency.keep(block.adjacency.values > 0)
        if self.training:
            return self._convolve(sources, targets, edges)
        groups, owners = _in_groups(edges, self.fan_out)
        totals = edges.row_sums()[owners]
        shares = torch.where(totals > 0, groups.row_sums() / totals, 1)
        result = torch.zeros_like(targets, dtype=torch.float32)
        for rows in _slices(groups, EDGE_CELLS_AT_ONCE[targets.device.type] // self.size):
            needed, part = groups.take(rows).compact()
            outputs = self._convolve(sources[needed], targets[owners[rows]], part)
            result.index_add_(0, owners[rows], outputs * shares[rows, None])
        return result.to(targets.dtype)

    def _convolve(self, sources: Tensor, targets: Tensor, edges: Csr) -> Tensor:
        if not len(targets):
            return targets
        if not len(edges.col):
            # Some layers fail without any edge, so they get one between two spare nodes.
            sources, targets = (functional.pad(x, (0, 0, 0, 1)) for x in (sources, targets))
            rowptr, column = functional.pad(edges.rowptr, (0, 1), value=1), edges.rowptr[:1]
            spare = Csr(rowptr, column + edges.width, edges.values.new_ones(1), len(sources))
            return self._convolve(sources, targets, spare)[:-1]
        weights = normalise_rows(edges, edges.values) * edges.lengths[edges.row]
        weights, extras = weights.to(targets.dtype), {}
        if "edge_weight" in self._arguments:
            extras["edge_weight"] = weights
        if self._edge_width:
            extras["edge_attr"] = weights[:, None].expand(-1, self._edge_width)
        if "edge_type" in self._arguments:  # Each relation has a layer of its own.
            extras["edge_type"] = torch.zeros_like(edges.col)
        edge_index = torch.stack([edges.col, edges.row])
        return self.conv((sources, targets), edge_index, **extras).to(targets.dtype)

    @torch.no_grad()
    def _try_out(self) -> None:
        """Refuse a module that cannot work. The call also gives lazy parameters their size."""
        name, size = type(self.conv).__name__, self.size
        sources, targets = torch.randn(4, size), torch.randn(3, size)
        edges = Csr(torch.tensor([0, 2, 3, 3]), torch.tensor([1, 3, 0]), torch.ones(3), 4)
        no_edges = edges.keep(edges.values < 0)
        self.eval()
        try:
            output = self._convolve(sources, targets, edges)
            alone, among_others = (
                self._convolve(x, targets, no_edges) for x in (sources, -sources)
            )
        except Exception as error:
            raise ConfigError(
                f"make_layer returned a {name}, which fails when it is called as "
                f"layer((sources, targets), edge_index) on vectors of width {size} "
                f"({type(error).__name__}: {error}). It must be a bipartite layer, such as "
                "SAGEConv, GraphConv or TransformerConv, whose input width is self.config.size"
            ) from error
        self.train()
        if output.shape != targets.shape:
            raise ConfigError(
                f"make_layer returned a {name} that turns {len(targets)} targets of width {size} "
                f"into a tensor of shape {list(output.shape)}. Its output must be as wide as "
                "self.config.size; with several heads, divide that by them or pass concat=False"
            )
        if not torch.allclose(alone, among_others, atol=1e-5):
            raise ConfigError(
                f"make_layer returned a {name} in which a target without edges still hears from "
                "the sources. Add no self loops: sources and targets are numbered apart, and the "
                "encoder already adds each node's own vector"
            )


def _edge_width(conv: nn.Module, size: int) -> int:
    """How many columns of ``edge_attr`` a layer was built for. PyG has no one name for it."""
    for name in "edge_dim", "in_edge_channels", "dim":
        if width := getattr(conv, name, None):
            return max(width, 1)  # A lazy layer says -1.
    if isinstance(conv, GINEConv):
        return size if conv.lin is None else max(conv.lin.in_channels, 1)
    if isinstance(conv, NNConv):
        return next(conv.nn.parameters()).shape[1]
    reader = getattr(conv, "lin_edge", None)
    return max(getattr(reader, "in_channels", 1), 1) if reader else 0


def _in_groups(edges: Csr, most: int | None) -> tuple[Csr, Tensor]:
    """Each row cut into even groups of at most ``most`` edges, and the row of each group.

    Edges of like weight share a group, so that weights count even if the layer ignores them.
    """
    if most is None:
        return edges, torch.arange(len(edges), device=edges.device)
    counts = (-(-edges.lengths // most)).clamp(min=1)
    owners = torch.repeat_interleave(counts)
    places = torch.arange(len(owners), device=edges.device) - (counts.cumsum(0) - counts)[owners]
    starts = edges.rowptr[owners] + places * edges.lengths[owners] // counts[owners]
    ordered = edges.sorted_by_value()
    rowptr = torch.cat([starts, edges.rowptr[-1:]])
    return Csr(rowptr, ordered.col, ordered.values, edges.width), owners


def _slices(edges: Csr, most: int) -> Iterator[Tensor]:
    """Runs of rows, each of about ``most`` rows and edges together."""
    rows = torch.arange(len(edges), device=edges.device)
    _, counts = ((edges.rowptr[:-1] + rows) // max(most, 1)).unique_consecutive(return_counts=True)
    yield from rows.split(counts.tolist())
