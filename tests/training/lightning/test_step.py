from functools import partial

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend

from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.fitter import Fitter


@pytest.mark.parametrize(
    ("model", "backend", "settings"),
    [
        ("sage", "aot_eager", {}),
        ("gat", "eager", {"train.precision": "bf16-mixed"}),
        ("metapath2vec", "eager", {"model.sparse_from": 1}),
    ],
)
def test_a_step_compiles_whole_and_once_and_learns_the_same(
    small_teams, model, backend, settings, monkeypatch
):
    def fit(compiled):
        small = {"model.size": 16, "loss.shared_negatives": 30, "train.precision": "32-true"}
        short = {"train.epochs": 2, "train.max_epoch_teams": 120, "train.compile": compiled}
        config = load_config(None, {"model": model}, small | short | settings)
        return Fitter(torch.device("cpu"), 0).fit(config, small_teams, None).weights.tensors

    torch.compiler.reset()
    counter = CompileCounterWithBackend(backend)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, fullgraph=True, backend=counter))
    torch.testing.assert_close(fit(compiled=True), fit(compiled=False), atol=0.01, rtol=0.01)
    assert counter.frame_count == 1
