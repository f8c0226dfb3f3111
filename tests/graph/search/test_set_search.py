import numpy as np
import pytest
import torch

import gnnteam
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.graph.csr import Csr
from gnnteam.graph.search import postings, set_search, skill_counts
from gnnteam.graph.search.index_cache import shared
from gnnteam.graph.search.set_search import FullSearch, PrunedSearch
from gnnteam.models.ranking import rank

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def searches():
    skills = gnnteam.generate(5000, skills=4000, seed=2).skills
    scales = np.random.default_rng(0).uniform(0.5, 1, 4900).astype(np.float32)
    requests = Csr.from_scipy(skills[4900:])
    idf = torch.tensor(np.log(5000 / skills.sum(axis=0)))
    requests = requests.with_values(idf[requests.col])
    return [kind(skills[:4900], scales, CPU)(requests) for kind in (FullSearch, PrunedSearch)]


def test_within_its_budget_the_pruned_search_is_exact(searches):
    full, pruned = searches
    assert torch.allclose(full.best(20)[0], pruned.best(20)[0])
    pairs = torch.arange(100)[:, None], torch.arange(3000).view(100, 30)
    assert torch.allclose(full.scores(*pairs), pruned.scores(*pairs))


def test_reading_a_sample_of_common_skills_still_finds_the_nearest(searches, monkeypatch):
    monkeypatch.setattr(set_search, "ENTRIES_PER_REQUEST", 250)
    monkeypatch.setattr(set_search, "SETS_RESCORED", 50)
    (best, _), (found, sets) = (search.best(5) for search in searches)
    assert torch.allclose(found, searches[0].scores(torch.arange(100)[:, None], sets))
    assert 0.97 < found.sum() / best.sum() < 1


@pytest.mark.parametrize("model", ["knn", "path"])
def test_a_model_ranks_alike_through_either_search(model, shared_run, monkeypatch):
    run = shared_run(model)
    monkeypatch.setattr(set_search, "MOST_SETS_SCORED", 0)
    monkeypatch.setattr(skill_counts, "PAIRS_AT_ONCE", 2**12)
    results = gnnteam.open_run(run.path).evaluate().results
    for part in "test", "completion":
        assert results[part]["ndcg@10"] == pytest.approx(run.metrics[part]["ndcg@10"], abs=0.02)


def test_working_in_small_parts_changes_no_answer(shared_run, monkeypatch):
    tested = gnnteam.open_run(shared_run("path").path, "tested")
    held_out = HeldOut.of(tested.test_teams, tested.teams, dated=True)
    requests = held_out.with_one_member_hidden(40, 0).requests
    whole = rank(tested.scorer, requests, 10)
    monkeypatch.setattr(postings, "CACHED_SCORES", 7 * tested.teams.num_experts)
    np.testing.assert_array_equal(rank(tested.scorer, requests, 10), whole)


def test_pairs_counted_in_parts_lose_only_single_meetings(small_teams, monkeypatch):
    monkeypatch.setattr(skill_counts, "PAIRS_AT_ONCE", 500)
    counts = skill_counts.SkillCounts(small_teams.skills, CPU)
    expected = (counts.skills.T @ counts.skills).toarray()
    skills = torch.arange(len(expected))
    assert np.array_equal(counts.pairs.lookup(skills[:, None], skills), expected * (expected > 1))


def test_an_index_is_shared_only_while_it_is_in_use():
    class Index:
        built = 0

        def __init__(self):
            Index.built += 1

    source = object()
    first = shared(source, 1, Index)
    assert shared(source, 1, Index) is first
    assert shared(source, 2, Index) is not first
    del first
    shared(source, 1, Index)
    assert Index.built == 3
