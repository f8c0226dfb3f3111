"""Every kind of model follows a history from which rows go."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam.errors import RunError
from gnnteam.models.registry import MODELS
from gnnteam.models.renumbering import KINDS, Renumbering
from gnnteam.models.weights import Weights
from gnnteam.store.state import PARAMETERS, load_weights

STREAM = {"stream.snapshots": 3, "train.epochs": 1, "model.size": 8, "split": "temporal:2023"}


def vectors_by_id(run, kind, **options):
    scorer = gnnteam.open_run(run, **options).scorer
    ids = getattr(scorer.teams, f"{kind}_vocabulary").ids
    return dict(zip(ids, getattr(scorer.embeddings(), f"{kind}s"), strict=True))


def rarest(matrix):
    """The first column among those with the fewest teams, and these teams."""
    counts = matrix.sum(axis=0)
    column = np.where(counts > 0, counts, np.inf).argmin()
    return column, matrix[:, [column]].nonzero()[0]


@pytest.mark.parametrize("model", list(MODELS))
def test_those_who_stay_keep_their_vectors(model, copy_of_run):
    run = copy_of_run(model)
    teams = gnnteam.open_run(run).teams
    expert, (skill, with_skill) = teams.expert_vocabulary.ids[0], rarest(teams.skills)
    has_vectors = gnnteam.open_run(run).scorer.embeddings() is not None
    before = [vectors_by_id(run, kind) for kind in ("expert", "skill") if has_vectors]

    gnnteam.update(run, forget=expert)
    assert gnnteam.update(
        run, remove=teams.columns["id"].take(with_skill).to_pylist()
    ).removed_skills
    opened = gnnteam.open_run(run)
    assert opened.unknown_skills([teams.skill_vocabulary.ids[skill]])
    assert len(opened.score(teams.skill_vocabulary.ids[:3])) == opened.teams.num_experts
    assert expert not in opened.teams.expert_vocabulary.ids
    assert opened.evaluate().results["test"]
    for kind, old in zip(("expert", "skill"), before, strict=False):
        new = vectors_by_id(run, kind)
        pairs = [torch.stack([vectors[id_] for id_ in new]) for vectors in (old, new)]
        assert torch.cosine_similarity(*pairs).quantile(0.25) > 0.99


@pytest.mark.parametrize("model", list(MODELS))
def test_a_tensor_that_is_named_for_rows_has_them(model, shared_run):
    """Or it would be cut whenever its length happened to be their number."""
    run = shared_run(model)
    counts = Renumbering.between(run.teams, run.teams).counts
    for weights in run.scorer.weights, load_weights(run.path / "serving" / PARAMETERS):
        for name, tensor in weights.tensors.items():
            parts = name.split(".")
            for kind in {KINDS[part] for part in (parts[0], parts[-1]) if part in KINDS}:
                assert len(tensor) == counts[kind], name


def test_an_outside_models_rows_are_found_by_their_number_unless_it_is_a_width():
    rows = Renumbering(
        {"experts": 3, "skills": 5}, {"experts": np.array([0, 2]), "skills": np.arange(5)}
    )
    tensors = {"out.weight": torch.arange(12).view(4, 3), "out.bias": torch.arange(3)}
    cut = rows.apply(Weights("mine:Model", tensors, {"size": 4})).tensors
    assert (cut["out.weight"][1].tolist(), cut["out.bias"].tolist()) == ([3, 5], [0, 2])
    with pytest.raises(RunError, match=r"cannot tell whether the tensor 'out\.weight'"):
        rows.apply(Weights("mine:Model", tensors, {"config": {"size": 3}}))


def test_places_and_groups_keep_their_rows_when_their_order_changes():
    def teams_in(*places):
        count = len(places)
        rows = {"id": list("abc")[:count], "skills": [["s"]] * count, "members": [["x"]] * count}
        experts = pa.table({"id": list("xyz")[:count], "office": places})
        return gnnteam.Teams.from_tables(pa.table(rows | {"location": places}), experts)

    rows = Renumbering.between(teams_in("Oslo", "Rome"), teams_in("Rome", "Kyiv", "Oslo"), "office")
    tensors = dict.fromkeys(("places", "terms/fairness.multipliers"), torch.tensor([1, 2]))
    for tensor in rows.apply(Weights("towers", tensors)).tensors.values():
        assert tensor.tolist() == [2, 0, 1]


def test_a_corrected_team_is_learned_again(copy_of_run):
    run = copy_of_run("fnn")
    team = gnnteam.open_run(run).teams.to_table().slice(0, 1).to_pylist()[0]
    corrected = pa.Table.from_pylist([team | {"members": ["ada"]}])
    gnnteam.update(run, gnnteam.Teams.from_tables(corrected))
    untrained = gnnteam.open_run(run).score(team["skills"])[-1]
    gnnteam.update(run, train=True)
    assert gnnteam.open_run(run).score(team["skills"])[-1] > 1.05 * untrained


def test_a_streams_snapshots_follow_corrections_and_undo(
    train_quickly, projects, write, plain_report
):
    founder = projects[0] | {"id": "first", "members": ["a-founder"], "skills": ["a-craft"]}
    run = train_quickly("sage", write([founder, *projects]), STREAM).path
    before, files = vectors_by_id(run, "expert", snapshot="2021"), set(run.glob("snapshots/*"))

    def sizes():
        return [len(gnnteam.open_run(run, snapshot=y).teams) for y in ("2021", "2022", "2023")]

    later = projects[-1] | {"id": "late", "members": ["late"]}
    renamed = projects[3] | {"title": "Renamed", "members": ["late", *projects[3]["members"]]}
    gnnteam.update(run, write([renamed, later]), remove="first", train=True)
    assert sizes() == [60, 90, 121]
    after = vectors_by_id(run, "expert", snapshot="2021")
    assert before.keys() - after.keys() == {"a-founder"}
    assert all(torch.equal(before[id_], vector) for id_, vector in after.items())
    assert "Renamed" in gnnteam.open_run(run, snapshot="2021").teams.columns["title"].to_pylist()
    assert len(gnnteam.open_run(run, "tested", snapshot="2021").teams) == 61

    gnnteam.update(run, undo=True)
    assert sizes() == [61, 91, 121]
    assert set(run.glob("snapshots/*")) == files
    assert gnnteam.open_run(run, snapshot="2023").recommend(["a-craft"])


def test_a_fair_run_follows_a_change_of_groups(train_quickly, small_teams, write, plain_report):
    offices = ["closed", *(["north", "south"][n % 2] for n in range(small_teams.num_experts - 1))]
    teams = replace(small_teams, experts=small_teams.experts.append_column("office", [offices]))
    fair = {"fairness.groups": "office", "fairness.target_gap": 0.001, "train.epochs": 1}
    run = train_quickly("sage", teams, fair | {"model.votes": False}).path
    first = gnnteam.open_run(run).teams.expert_vocabulary.ids[0]

    def multipliers():
        tensors = load_weights(run / "serving" / PARAMETERS).tensors
        return tensors["terms/fairness.multipliers"].tolist()

    gnnteam.update(run, experts=write(f"id,office\n{first},south\n"), train=True)
    south, north = multipliers()
    gnnteam.update(run, forget=first)  # Now the first expert is of the north.
    assert multipliers() == [north, south] != [south, north]
    assert gnnteam.open_run(run).recommend(teams.skill_vocabulary.ids[:2])


@pytest.mark.parametrize("model", ["knn", "path", "sage", "metapath2vec"])
def test_a_run_of_format_1_can_be_corrected(model, stored_run, write):
    run = stored_run(model)
    teams = gnnteam.open_run(run).teams
    first, second = teams.to_table().select(["id", "skills", "members"]).slice(0, 2).to_pylist()
    gnnteam.update(run, write([first | {"members": ["ada"]}]), remove=second["id"], train=True)
    gnnteam.update(run, forget=first["members"][0])
    assert gnnteam.open_run(run).teams.num_experts == teams.num_experts
    gnnteam.update(run, undo=True)
    opened = gnnteam.open_run(run)
    assert opened.teams.expert_vocabulary.find(["ada", first["members"][0]]).max() == -1
    for record in opened.manifest.snapshots:
        assert gnnteam.open_run(run, snapshot=record["name"]).recommend(first["skills"])


def test_special_rows_stay_in_front_of_a_named_table():
    rows = Renumbering(
        {"experts": 3, "skills": 9}, {"experts": np.array([0, 2]), "skills": np.arange(9)}
    )
    weights = Weights("mine:Model", {"decoder.experts": torch.arange(4), "mix": torch.ones(3, 3)})
    cut = rows.apply(weights).tensors
    assert (cut["decoder.experts"].tolist(), cut["mix"].shape) == ([0, 1, 3], (3, 3))
