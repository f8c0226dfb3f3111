from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pytest
import torch

import gnnteam
from gnnteam.errors import ConfigError
from gnnteam.models.path.batches import Block, draw_blocks
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.cutting import cut_subgraphs
from gnnteam.models.path.index import PathIndex
from gnnteam.models.path.network import PathNetwork
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.recommend.encoding import encode_query
from gnnteam.recommend.explanation import explain

CPU = torch.device("cpu")
CONFIG = PathConfig(name="path", neighbours=16, candidates=24)


@pytest.fixture(scope="module")
def run(train_quickly):
    return train_quickly("path", gnnteam.generate(teams=2000, seed=2), {"train.epochs": 3})


def index_of(teams):
    return PathIndex(teams, np.zeros(len(teams), np.float32), PathConfig(name="path"), CPU)


def test_it_beats_knn_and_its_scores_are_calibrated(run):
    results = run.metrics
    assert results["test"]["ndcg@10"] > results["baselines"]["knn"]["test"]["ndcg@10"]
    assert results["test"]["calibration_error"] < 0.05
    assert results["completion"]["recall@10"] > results["test"]["recall@10"] + 0.05


@pytest.mark.parametrize("dated", [True, False])
def test_a_training_request_never_sees_its_own_team_or_the_future(small_teams, dated):
    teams = small_teams if dated else small_teams.undated()
    # A skill of its own lets each request be traced to its team.
    own = pa.array([[f"{row:04}"] for row in range(len(teams))])
    teams = gnnteam.Teams.from_tables(teams.to_table().set_column(1, "skills", own))
    drawn = draw_blocks(teams, np.arange(len(teams)), 16, CONFIG, CPU, np.random.default_rng(0))
    for block in islice(chain.from_iterable(drawn), 40):
        view, rows, requests, missing = block.view, block.rows, block.requests, block.missing
        assert set(requests.skills.indices) <= set(rows)
        assert not view.seen.skills[:, rows].nnz
        assert not view.visible[rows].any()
        answers = (missing + requests.chosen).toarray()
        assert answers[teams.members[rows].toarray() > 0].min() >= 0.5  # Half, in a combined one.
        assert not (missing * requests.chosen).nnz
        assert missing.sum(axis=1).min() >= 1
        if dated:
            assert teams.years[view.visible].max() < teams.years[rows].min()


def loaded_batches(network, count):
    stream = network.batches(np.arange(len(network.teams)), 16, np.random.default_rng(0))
    return map(network.load, islice(stream, count))


def test_a_step_traces_whole_and_only_once(small_teams):
    traces = []

    def run_as_traced(graph, inputs):
        traces.append(graph)
        return graph

    network = PathNetwork(CONFIG.suited_to(small_teams), small_teams, CPU)
    compiled = torch.compile(network, backend=run_as_traced, fullgraph=True, dynamic=False)
    views = set()
    for batch in loaded_batches(network, 100):
        loss = compiled(batch).own_loss
        views.add(len(batch.seen))
    torch.testing.assert_close(loss, network(batch).own_loss)
    assert len(views) > 1
    assert len(traces) == 1


def test_the_padding_of_a_training_batch_changes_no_logit(run):
    teams, layers = run.teams, run.scorer.layers
    index, config = run.scorer._index_at(teams.years.max()), run.scorer.config
    requests = Requests.of_skills(teams.skills[:20], teams.num_experts)
    tight, padded = (cut_subgraphs(index, requests, config, places) for places in (None, 40))
    assert padded.team_skills.shape[1:] == (config.neighbours + 32, 40)
    torch.testing.assert_close(layers(padded).calibrated, layers(tight).calibrated)


def test_batches_cut_on_several_threads_are_those_cut_on_one(small_teams):
    config, before, cut = CONFIG.suited_to(small_teams), torch.get_num_threads(), []
    try:
        for threads in 1, 3:
            torch.set_num_threads(threads)
            batches = loaded_batches(PathNetwork(config, small_teams, CPU), 10)
            cut.append([batch[1:] for batch in batches])
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(*cut)


def test_little_memory_changes_no_batch(small_teams, monkeypatch):
    config, cut = CONFIG.suited_to(small_teams), []
    for most in 128, 20:
        monkeypatch.setattr("gnnteam.models.path.batches.requests_at_once", lambda *_, n=most: n)
        network = PathNetwork(config, small_teams, CPU)
        cut.append([(b.rows, b.targets, b.subgraphs.evidence) for b in loaded_batches(network, 10)])
    torch.testing.assert_close(*cut)


def test_batches_that_are_skipped_are_not_cut(small_teams, monkeypatch):
    network = PathNetwork(CONFIG, small_teams, CPU)
    network.steps += 1  # As after a checkpoint.
    monkeypatch.delattr(Block, "cut")
    stream = network.batches(np.arange(len(small_teams)), 16, np.random.default_rng(0))
    assert len(list(islice(stream, 200))) == 200


def test_a_subgraph_agrees_with_the_dense_data(small_teams):
    past, asked = small_teams.take(np.arange(500)), small_teams.skills[500:520]
    index = index_of(past)
    graph = cut_subgraphs(index, Requests.of_skills(asked, past.num_experts), CONFIG)
    skills, members = past.skills.toarray(), past.members.toarray()
    for row, wanted in enumerate(asked.toarray()):
        experts, teams = (
            graph.experts[row].numpy(),
            index.nodes.rows[graph.teams[row, graph.is_team[row]]],
        )
        assert len(set(experts)) == len(experts)
        np.testing.assert_array_equal(
            graph.team_members[row, : len(teams)], members[teams][:, experts]
        )
        np.testing.assert_array_equal(
            graph.team_skills[row, : len(teams)].sum(1), skills[teams] @ wanted
        )
        np.testing.assert_array_equal(
            graph.uses[row, 0].sum(0), (skills @ wanted) @ members[:, experts]
        )


def test_all_teams_with_identical_skills_vote_however_few_neighbours_are_kept():
    members = [[f"a{row}", "often" if row % 5 == 0 else f"b{row}"] for row in range(300)]
    teams = gnnteam.Teams.from_tables(
        pa.table(
            {"id": list(map(str, range(300))), "skills": [["drama"]] * 300, "members": members}
        )
    )
    graph = cut_subgraphs(
        index_of(teams), Requests.of_skills(teams.skills[:1], teams.num_experts), CONFIG
    )
    assert teams.expert_vocabulary.ids[graph.experts[0, 0]] == "often"
    assert graph.votes[0, 0] == pytest.approx(0.2)


def test_chosen_members_are_left_out_and_lift_their_partners(run):
    places = []
    for team in run.teams.to_table().slice(len(run.teams) - 25).to_pylist():
        first, *others = team["members"]
        if others:
            alone, given = (
                {
                    r.expert: r.score
                    for r in run.recommend(team["skills"][:1], 10**6, with_members=w)
                }
                for w in ([], others)
            )
            assert not set(others) & set(given)
            places.append(
                [list(scores).index(first) for scores in (alone, given) if first in scores]
            )
    before, after = np.mean(np.log1p([pair for pair in places if pair]), axis=0)
    assert after < before - 0.5


def test_a_short_ranking_is_the_start_of_the_full_one(run):
    for skills in run.teams.to_table()["skills"][:5].to_pylist():
        everyone = run.recommend(skills, k=10**6)
        assert run.recommend(skills, k=10) == everyone[:10]
        assert run.recommend(skills, k=40) == everyone[:40]


def test_without_only_removes(run):
    skills = run.teams.skill_vocabulary.ids[:2]
    best, *others = (each.expert for each in run.recommend(skills, k=5))
    assert [each.expert for each in run.recommend(skills, k=4, without=[best])] == others


def test_a_request_without_a_year_means_now(run):
    skills, newest = run.teams.skill_vocabulary.ids[:2], int(run.teams.years.max())
    assert (
        run.recommend(skills)
        == run.recommend(skills, year=newest + 1)
        == run.recommend(skills, year=3000)
    )
    assert run.recommend(skills) != run.recommend(skills, year=newest - 5)


def test_the_team_shown_first_carried_more_than_the_one_shown_last(run):
    """Taking a team out of the history is the independent measure of what it carried."""
    tested = gnnteam.open_run(run.path, "tested")
    teams, ids, losses = tested.teams, np.array(tested.teams.columns["id"]), []
    for skills in tested.test_teams.to_table()["skills"][:15].to_pylist():
        request = encode_query(teams, skills).requests
        [[expert]], [[score]] = rank(tested.scorer, request, 1)
        [evidence] = explain(tested.scorer, request, np.array([expert]))
        drops = []
        for shown in (evidence.teams[0], evidence.teams[-1]):
            [team] = teams.take(np.flatnonzero(ids == shown.id)).to_table().to_pylist()
            assert teams.expert_vocabulary.ids[expert] in team["members"]
            assert set(shown.shared_skills) == set(skills) & set(team["skills"])
            scorer = make_scorer(
                tested.scorer.weights, teams.take(np.flatnonzero(ids != shown.id)), CPU
            )
            drops.append(score - scorer.score_all(scorer.encode(request))[0, expert].item())
        losses.append(drops)
    first, last = np.mean(losses, axis=0)
    assert first > max(1.5 * last, 0)


def test_a_skills_effect_is_the_score_lost_without_it(run):
    skills = max(run.teams.to_table()["skills"].to_pylist(), key=len)
    [best] = run.recommend(skills, k=1, explain=True)
    weightiest = best.evidence.skills[0]
    reduced = run.score([skill for skill in skills if skill != weightiest.skill])
    [place] = run.teams.expert_vocabulary.find([best.expert])
    assert weightiest.effect == pytest.approx(best.score - reduced[place], abs=1e-4)


def test_a_model_that_cannot_explain_says_so(shared_run):
    run = shared_run("sage")
    with pytest.raises(ConfigError, match="train the default model"):
        run.recommend(run.teams.skill_vocabulary.ids[:1], explain=True)
