import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from gnnteam.graph.aggregate import aggregate, unit_bags
from gnnteam.graph.capacities import Capacities
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.postings import Postings, Selection
from gnnteam.graph.search.top_k import top_k
from gnnteam.graph.walks import Stepper

CPU = torch.device("cpu")


def long_tailed(rows, columns, seed):
    """Rows from full to empty."""
    rng = np.random.default_rng(seed)
    present = rng.random((rows, columns)) < 0.9 / np.arange(1, rows + 1)[:, None] ** 2
    return (rng.random((rows, columns)) * present).astype(np.float32)


def sparse(dense):
    return Csr.from_scipy(csr_array(dense))


@pytest.mark.parametrize("seed", range(3))
def test_csr_operations_agree_with_dense_ones(seed):
    dense = long_tailed(20, 30, seed)
    matrix, rows = sparse(dense), torch.tensor([19, 0, 0, 2])
    np.testing.assert_array_equal(matrix.take(rows).to_dense(), dense[rows])
    np.testing.assert_array_equal(
        matrix.keep(matrix.values > 0.5).to_dense(), dense * (dense > 0.5)
    )
    np.testing.assert_array_equal(matrix.transposition[0].to_dense(), dense.T)
    np.testing.assert_array_equal(matrix.lookup(rows[:, None], torch.arange(30)), dense[rows])
    assert matrix.sorted_by_value().padded(3, -1)[0].tolist() == np.argsort(-dense[0])[:3].tolist()


@pytest.mark.parametrize("rows", [[0, 2, 0, 1], [1, 19], [19, 19], [19, 0]])
def test_padding_changes_no_result(rows):
    dense = long_tailed(20, 30, 0)
    dense[19] = 0
    padded, x = sparse(dense).take(torch.tensor(rows), room=90), torch.randn(30, 3)
    expected = torch.tensor(dense[rows])
    assert len(padded.col) == 90
    assert torch.equal(padded.lengths, (expected > 0).sum(1))
    assert torch.equal(padded.to_dense(), expected)
    assert torch.equal(padded.transposition[0].to_dense(), expected.T)
    torch.testing.assert_close(padded @ x, expected @ x)
    kept = padded.keep(padded.values > 0.5, padded=True)
    assert len(kept.col) == 90
    assert torch.equal(kept.to_dense(), expected * (expected > 0.5))
    columns, compact = padded.compact(30)
    assert torch.equal(compact.to_dense(), expected[:, columns])


def test_without_enough_room_each_row_loses_a_share_and_nothing_is_invented():
    dense = np.arange(1, 121, dtype="f").reshape(3, 40) * (np.arange(40) < [[40], [20], [20]])
    cut = sparse(dense).take(torch.arange(3), room=40)
    assert cut.lengths.tolist() == [20, 10, 10]
    np.testing.assert_array_equal(cut.to_dense(), dense * (np.arange(40) < [[20], [10], [10]]))
    columns, compact = cut.compact(15)
    assert torch.equal(compact.to_dense(), cut.to_dense()[:, columns])


def test_capacities_from_one_batch_hold_almost_all_others():
    rng, capacities = np.random.default_rng(0), Capacities()
    lengths = rng.zipf(2, 2000).clip(max=300)
    matrix = sparse((np.arange(300) < lengths[:, None]).astype("f"))
    batches = torch.tensor(rng.integers(2000, size=(300, 64)))
    taken = [capacities.take("rows", matrix, batch) for batch in batches]
    assert len({len(each.col) for each in taken}) == 1
    kept = sum(each.values.sum() for each in taken)
    assert kept > 0.97 * lengths[batches].sum()
    exact = capacities.eval().take("rows", matrix, batches[0])
    assert len(exact.col) == lengths[batches[0]].sum()


@pytest.mark.parametrize("seed", range(3))
def test_postings_agree_with_dense_products(seed):
    dense, requests = (
        long_tailed(30, 400, seed),
        long_tailed(30, 6, seed + 9).T + np.eye(6, 30, 12, "f"),
    )
    postings = Postings(csr_array(dense), CPU)
    np.testing.assert_allclose(postings.weigh(sparse(requests)), requests @ dense, rtol=1e-5)
    generator = torch.Generator().manual_seed(seed)
    rows = torch.randint(30, (6, 12), generator=generator)
    columns = torch.rand(6, 400, generator=generator).argsort(1)[:, :300]
    selection = Selection(columns, 400)
    np.testing.assert_array_equal(
        postings.pick(rows, selection), dense[rows[:, :, None], columns[:, None]]
    )
    left = sparse(requests)
    product = selection.product(left.with_values(left.values[:, None]), sparse(dense))[..., 0]
    np.testing.assert_allclose(
        product, np.take_along_axis(requests @ dense, columns.numpy(), 1), rtol=1e-5
    )


@pytest.mark.parametrize(
    ("width", "k"), [(1, 5), (50, 10), (640, 10), (641, 10), (20_000, 3), (7000, 100)]
)
@pytest.mark.parametrize("levels", [2, 50, 10**6])
def test_top_k_is_a_stable_descending_sort(width, k, levels):
    generator = torch.Generator().manual_seed(width)
    scores = (torch.randint(levels, (8, width), generator=generator) - levels // 2).float()
    scores[0] = -torch.inf
    scores[1, ::2] *= -0.0
    expected = scores.sort(dim=1, descending=True, stable=True)
    values, columns = top_k(scores, k)
    assert torch.equal(columns, expected.indices[:, :k])
    assert torch.equal(values, expected.values[:, :k])


def test_aggregate_has_the_gradients_of_a_dense_product():
    matrix = sparse(long_tailed(9, 14, 0))
    x, weights = torch.randn(14, 5, requires_grad=True), matrix.values.clone().requires_grad_()
    results = aggregate(matrix, x, weights), matrix.with_values(weights).to_dense() @ x
    ours, expected = (torch.autograd.grad(each.square().sum(), (x, weights)) for each in results)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(ours, expected)


def test_unit_bags_treat_lengths_as_constants():
    matrix, x = sparse(long_tailed(9, 14, 0)), torch.randn(14, 5, requires_grad=True)
    sums = matrix.to_dense() @ x
    results = unit_bags(matrix, x), sums / sums.detach().norm(dim=1, keepdim=True).clamp(min=1e-4)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(each.sin().sum(), x) for each in results))


def test_a_step_follows_edge_weights_and_dead_ends_stay_dead():
    torch.manual_seed(0)
    step = Stepper(sparse(np.array([[0, 1, 3], [0, 0, 0]], "f")))
    counts = step(torch.zeros(8000, dtype=torch.long)).bincount(minlength=3) / 8000
    np.testing.assert_allclose(counts, [0, 0.25, 0.75], atol=0.02)
    assert step(torch.tensor([1, -1])).tolist() == [-1, -1]
