import numpy as np
import torch

import gnnteam
from gnnteam.models.towers import codes
from gnnteam.models.towers.terms import TERMS


def test_codes_leave_the_learned_part_and_count_shared_inputs(shared_run, monkeypatch):
    scorer = shared_run("sage").scorer
    assert codes.with_codes(scorer.weights, scorer.teams) is scorer.weights  # Too few teams.
    monkeypatch.setattr(codes, "FEWEST_TERM_ROWS", 0)
    old, new = scorer.weights.tensors, codes.with_codes(scorer.weights, scorer.teams).tensors
    size = old["skills"].shape[1]
    for name in ("skills", "experts", TERMS):
        assert torch.equal(new[name][:, :size], old[name])
    assert not new["experts"][:, size:].any()

    rows = torch.nn.functional.normalize(new[TERMS][:900, size:].float(), dim=1).view(100, 9, -1)
    sharing_three = (rows[:, :6].sum(1) * rows[:, 3:].sum(1)).sum(1)
    assert abs(sharing_three.mean() - 3) < 0.4


def test_the_default_models_export_follows_its_recipe_at_twice_the_width(
    copy_of_run, monkeypatch, tmp_path
):
    path = copy_of_run("path")
    narrow = gnnteam.open_run(path).export(tmp_path / "narrow", ["npy"])
    monkeypatch.setattr(codes, "FEWEST_TERM_ROWS", 0)
    run = gnnteam.open_run(path)
    wide = run.export(tmp_path / "wide", ["npy"])
    assert wide["dimensions"] == 2 * narrow["dimensions"] == len(wide["prior"])
    skills, teams = (np.load(tmp_path / f"wide/{name}.npy") for name in ("skills", "teams"))
    [summed] = run.teams.skills[[0]] @ skills
    np.testing.assert_allclose(teams[0], summed / np.linalg.norm(summed), atol=1e-5)
