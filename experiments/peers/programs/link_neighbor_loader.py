"""``sage`` and ``gat`` on stock PyG, sampled by ``LinkNeighborLoader`` through pyg-lib.

The architecture, starting weights, sampled softmax, optimiser and schedule are those of gnnteam's
encoders without votes, so that the two learn alike. See ``peer.py`` for the files.
"""

import argparse
import json
import math
import time
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import load_npz
from torch import nn
from torch.nn import functional
from torch_geometric.data import HeteroData
from torch_geometric.loader import LinkNeighborLoader
from torch_geometric.nn import GATConv, SAGEConv
from torch_geometric.sampler import NegativeSampling

MEMBERSHIP, BACK = ("team", "to", "expert"), ("expert", "to", "team")
FAN_OUT, DEPTH, REQUESTS_AT_ONCE = 16, 10, 256
LAYER_RATE, WARM_UP_STEPS, DECAY_SHARE = 0.1, 5, 0.6


def make_layer(name, size):
    if name == "gat":
        layer = GATConv((size, size), size, add_self_loops=False)
        nn.init.eye_(layer.lin_src.weight)
        return layer
    layer = SAGEConv(size, size, root_weight=False)
    nn.init.eye_(layer.lin_l.weight)
    nn.init.zeros_(layer.lin_l.bias)
    return layer


class Encoder(nn.Module):
    def __init__(self, name, size, num_skills, num_experts):
        super().__init__()
        self.skills = nn.EmbeddingBag(num_skills, size, mode="sum")
        self.experts = nn.Embedding(num_experts, size)
        nn.init.normal_(self.skills.weight, std=0.05)
        nn.init.normal_(self.experts.weight, std=0.005)
        self.layer = make_layer(name, size)
        self.log_scale = nn.Parameter(torch.tensor(math.log(16)))

    def team_vectors(self, skills):
        """From a SciPy matrix with a row of skills for each team."""
        ids, offsets = (torch.from_numpy(part).long() for part in (skills.indices, skills.indptr))
        return functional.normalize(self.skills(ids, offsets[:-1]), dim=1)

    def expert_vectors(self, teams, experts, edge_index):
        own = self.experts(experts)
        vectors = own + self.layer((teams, own), edge_index)
        return functional.normalize(vectors, dim=1) * self.log_scale.exp()


def batch_loss(model, batch, skills, log_included):
    """A softmax over the batch's experts, none of whom hears from the teams to be predicted."""
    asking, experts = batch["team"].src_index, batch["expert"].n_id
    edge_index = batch[MEMBERSHIP].edge_index
    is_asking = torch.isin(edge_index[0], asking)
    teams = model.team_vectors(skills[batch["team"].n_id.numpy()])
    logits = teams[asking] @ model.expert_vectors(teams, experts, edge_index[:, ~is_asking]).T
    wanted = batch["expert"].dst_pos_index
    corrections = log_included[experts].expand_as(logits).scatter(1, wanted[:, None], 0.0)
    return functional.cross_entropy(logits - corrections, wanted)


def train(options, skills, members):
    graph = HeteroData()
    graph["team"].num_nodes, graph["expert"].num_nodes = members.shape
    graph[MEMBERSHIP].edge_index = seats = torch.tensor(np.stack(members.nonzero())).long()
    # Nothing is sampled on these, but pyg-lib 0.4 misnumbers nodes that no edge leads to.
    graph[BACK].edge_index = seats.flip(0)
    loader = LinkNeighborLoader(
        graph,
        {MEMBERSHIP: [FAN_OUT], BACK: [0]},
        edge_label_index=(MEMBERSHIP, seats),
        neg_sampling=NegativeSampling("triplet", 1),
        batch_size=min(options.batch_size, seats.shape[1]),
        shuffle=True,
        drop_last=True,
    )
    drawn = seats[1].bincount(minlength=members.shape[1]) / seats.shape[1] + 1 / members.shape[1]
    log_included = torch.log(-torch.expm1(-loader.batch_size * drawn))

    model = Encoder(options.model, options.size, skills.shape[1], members.shape[1])
    tables = [model.skills.weight, model.experts.weight, model.log_scale]
    groups = [
        {"params": tables, "lr": options.learning_rate},
        {"params": model.layer.parameters(), "lr": options.learning_rate * LAYER_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)
    steps = max(1, round(options.epochs * len(loader)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / DECAY_SHARE)
    )
    for batch in islice(chain.from_iterable(repeat(loader)), steps):
        optimizer.zero_grad()
        batch_loss(model, batch, skills, log_included).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        everyone = torch.arange(members.shape[1])
        return model, model.expert_vectors(model.team_vectors(skills), everyone, seats)


@torch.no_grad()
def answer(model, experts, requests):
    starts = range(0, requests.shape[0], REQUESTS_AT_ONCE)
    blocks = (model.team_vectors(requests[start : start + REQUESTS_AT_ONCE]) for start in starts)
    return torch.cat([(block @ experts.T).topk(DEPTH).indices for block in blocks]).numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", choices=["sage", "gat"], default="sage")
    parser.add_argument("--epochs", type=float, default=1, help="Passes over the memberships.")
    parser.add_argument("--batch-size", type=int, default=2048, help="Memberships in a step.")
    parser.add_argument("--size", type=int, default=768)
    parser.add_argument("--learning-rate", type=float, default=0.0023)
    options = parser.parse_args()
    skills, members, requests = (
        load_npz(options.folder / f"{name}.npz") for name in ("features", "members", "requests")
    )
    torch.set_num_threads(1)
    torch.manual_seed(0)
    started = time.process_time()
    model, experts = train(options, skills, members)
    trained = time.process_time()
    top = answer(model, experts, requests)
    seconds = {"train_seconds": trained - started, "answer_seconds": time.process_time() - trained}
    np.save(options.folder / "top.npy", top)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
