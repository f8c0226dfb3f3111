"""Exchange of graphs with DGL.

PyG's own converters lose nodes that have no edges or no features.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from gnnteam.errors import GnnteamError, import_extra

# DGL holds only tensors, so each id becomes a row of bytes, padded with zeros.
ID_BYTES = "id_utf8"


def _import_dgl() -> Any:
    try:
        return import_extra("dgl", "dgl")
    except (OSError, RuntimeError) as error:  # DGL 2 looks for a library built for each torch.
        raise GnnteamError(
            f"the installed DGL does not load ({error}); with Python 3.11, pip install dgl==1.1.3"
        ) from error


def to_dgl(graph: HeteroData) -> Any:
    """A DGL heterograph with the same nodes, edges, and per-node and per-edge tensors.

    The nodes' ids become ``id_utf8``: a row of UTF-8 bytes for each, padded with zeros.
    """
    converted = _import_dgl().heterograph(
        {edge_type: tuple(edges) for edge_type, edges in graph.edge_index_dict.items()},
        num_nodes_dict={name: store.num_nodes for name, store in graph.node_items()},
    )
    for name, store in graph.node_items():
        converted.nodes[name].data.update(_tensors(store))
        if isinstance(store.get("id"), np.ndarray):
            converted.nodes[name].data[ID_BYTES] = _encode_ids(store.id).to(converted.device)
    for edge_type, store in graph.edge_items():
        converted.edges[edge_type].data.update(_tensors(store))
    return converted


def from_dgl(graph: Any) -> HeteroData:
    """A DGL graph as a PyG ``HeteroData``: the inverse of ``to_dgl``."""
    converted = HeteroData()
    for name in graph.ntypes:
        attributes = {"num_nodes": graph.num_nodes(name), **graph.nodes[name].data}
        if ID_BYTES in attributes:
            attributes["id"] = _decode_ids(attributes.pop(ID_BYTES))
        converted[name].update(attributes)
    for edge_type in graph.canonical_etypes:
        edge_index = torch.stack(graph.edges(etype=edge_type)).long()
        converted[edge_type].update({"edge_index": edge_index, **graph.edges[edge_type].data})
    return converted


def _tensors(store: Any) -> dict[str, Tensor]:
    """The labels of a split are left out: they belong to pairs that are no edges of the graph."""
    skipped = "edge_index", "edge_label_index", "edge_label"
    return {k: v for k, v in store.items() if isinstance(v, Tensor) and k not in skipped}


def _encode_ids(ids: np.ndarray) -> Tensor:
    padded = np.char.encode(ids.astype(str), "utf-8").astype(bytes)
    return torch.from_numpy(padded.view(np.uint8).reshape(len(ids), padded.itemsize))


def _decode_ids(rows: Tensor) -> np.ndarray:
    padded = rows.cpu().contiguous().numpy().view(f"S{rows.shape[1]}")[:, 0]
    return np.char.decode(padded, "utf-8").astype(object)
