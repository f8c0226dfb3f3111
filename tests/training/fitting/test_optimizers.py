import copy

import torch

from gnnteam.training.config.schema import TrainConfig
from gnnteam.training.fitting.optimizers import load_moments, make_optimizer, moments_of


def test_muon_with_adamw_moves_as_torchs_two_optimisers_do():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(
        torch.nn.Linear(12, 30), torch.nn.Linear(30, 20), torch.nn.Linear(20, 1)
    )
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)
    matrices = [theirs[0].weight, theirs[1].weight]
    rest = [p for p in theirs.parameters() if all(p is not matrix for matrix in matrices)]
    config = TrainConfig(optimizer="muon", learning_rate=0.01, weight_decay=0.1)
    optimizers = [
        make_optimizer([(list(ours.parameters()), 1)], config),
        torch.optim.Muon(matrices, 0.01, 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 0.01, (0.9, 0.99), weight_decay=0.1),
    ]
    for _ in range(3):
        for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for mine, other, first in zip(
        *(each.parameters() for each in (ours, theirs, start)), strict=True
    ):
        # Torch orthogonalises in bfloat16.
        assert (mine - other).norm() < 0.05 * (other - first).norm()


def read_rows(table, optimizer, rows, sparse):
    optimizer.zero_grad()
    torch.nn.functional.embedding(torch.tensor(rows), table, sparse=sparse).sum().backward()
    optimizer.step()


def test_a_rarely_read_row_of_a_sparse_table_ends_about_where_adamw_takes_it():
    tables = {sparse: torch.nn.Parameter(torch.zeros(4, 3)) for sparse in (True, False)}
    reads = {200: [1, 0, 1], 260: [1], 261: [2, 2, 2]}
    for sparse, table in tables.items():
        optimizer = make_optimizer([([table], 1)], TrainConfig())
        for step in range(330):
            read_rows(table, optimizer, reads.get(step, [0]), sparse)
    torch.testing.assert_close(tables[True], tables[False], rtol=0.06, atol=0)
    assert not tables[True][3].any()


def test_a_sparse_table_takes_its_moments_along_as_it_grows():
    tables = [torch.nn.Parameter(torch.zeros(rows, 3)) for rows in (4, 6)]
    older, grown = (make_optimizer([([table], 1)], TrainConfig()) for table in tables)
    for _ in range(5):
        read_rows(tables[0], older, [1, 1, 1, 2], sparse=True)
    load_moments(grown, moments_of(older))
    tables[0].data.zero_()
    for table, optimizer in zip(tables, (older, grown), strict=True):
        read_rows(table, optimizer, [1, 3], sparse=True)
    torch.testing.assert_close(tables[1][:4], tables[0], rtol=0.01, atol=0)
    assert sum(map(torch.numel, moments_of(grown).values())) == 6 + 1
