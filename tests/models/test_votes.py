"""Terms and votes of the graph encoders, and the exported recipe that repeats them."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from pytorch_lightning.callbacks import WeightAveraging
from scipy.sparse import csr_array

import gnnteam
from gnnteam.errors import ConfigError
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.ranking import rank
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.models.shapes import with_parts
from gnnteam.models.towers.cold_start import ACTIVITY, cold_start_tensors, credence
from gnnteam.models.towers.votes import Voters, VoteRule, levelling
from gnnteam.training.config.files import load_config
from gnnteam.training.fitting.vote_rule import Election

PAGE = Path(__file__).parents[2] / "docs/embeddings.md"
TOPICS = ["Batteries", "café's", "C++", "glazing", "turbines", "payroll"]


@pytest.fixture(scope="module")
def teams():
    """Skills say nothing. The text names a team's pair of people, and the client its third."""
    rng = np.random.default_rng(0)
    topics, clients = rng.integers(6, size=300), rng.integers(4, size=300)
    table = {
        "id": [f"t{n}" for n in range(300)],
        "skills": [[f"s{s}" for s in rng.choice(40, 3, replace=False)] for _ in topics],
        "members": [[f"a{t}", f"b{t}", f"c{c}"] for t, c in zip(topics, clients, strict=True)],
        "text": [f"Work on {TOPICS[t]}, part w{rng.integers(50)}." for t in topics],
        "client": [f"Big Firm {c}" for c in clients],
        "year": 2010 + np.arange(300) // 25,
    }
    return gnnteam.Teams.from_tables(pa.table(table)).with_context(["client"])


@pytest.fixture(scope="module")
def runs(train_quickly, teams):
    return {name: train_quickly(name, teams) for name in ("sage", "gat", "metapath2vec", "path")}


@pytest.fixture(scope="module")
def skilled_teams(teams):
    """Each pair of people has one skill, such as ``sa0``."""
    table = teams.to_table().to_pydict()
    table["skills"] = [[f"s{members[0]}"] for members in table["members"]]
    return gnnteam.Teams.from_tables(pa.table(table)).with_context(["client"])


def documented_recommender(run, folder, monkeypatch):
    """The example of the manual, which uses nothing of gnnteam, on an export of ``run``."""
    recipe = run.export(folder / "vectors", ["npy"])
    monkeypatch.chdir(folder)
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], names)
    return names["recommend"], recipe


def as_arguments(teams, skills=True, text=True, context=True):
    for team in teams.to_table().to_pylist():
        client = [f"client={team['client'].lower()}"] if context else []
        yield team["skills"] * skills, team["text"] * text, client


def ranked(scorer, requests, k):
    return [scorer.teams.expert_vocabulary.names(row) for row in rank(scorer, requests, k)[0]]


@pytest.mark.parametrize("model", ["sage", "gat", "metapath2vec"])
def test_the_manuals_example_gives_the_models_ranking_for_any_parts(
    model, runs, tmp_path, monkeypatch
):
    run = runs[model].tested
    recommend, recipe = documented_recommender(run, tmp_path, monkeypatch)
    assert (recipe["format"], recipe["reproduces_model"]) == (2, True)
    for parts in [(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 1)]:
        requests = with_parts(run.held_out.requests, *map(bool, parts))
        found = [recommend(*each, k=5) for each in as_arguments(run.test_teams, *parts)]
        assert found == ranked(run.scorer, requests, 5)
    assert len(recommend(["unknown"], "unknown")) == 10


@pytest.mark.parametrize("model", ["sage", "path"])
def test_the_stated_accuracy_is_that_of_the_files(model, runs, tmp_path, monkeypatch, cli):
    run = runs[model].tested
    recommend, recipe = documented_recommender(run, tmp_path, monkeypatch)
    find, held_out = run.teams.expert_vocabulary.find, run.held_out
    lists = np.array([find(recommend(*each)) for each in as_arguments(run.test_teams)])
    ndcg = ranking_metrics(find_hits(lists, held_out.members), held_out.sizes)["ndcg@10"].mean()
    assert recipe["accuracy"]["ndcg@10"] == pytest.approx(ndcg, abs=1e-5)
    printed = cli("export", run.path, "--out", "serving", "--format", "npy").stdout
    assert f"nDCG@10 {ndcg:.2%} by this recipe" in printed
    assert ("does not reproduce" in printed) == (model == "path")


@pytest.mark.parametrize("model", ["sage", "gat", "metapath2vec"])
def test_text_alone_and_context_alone_find_their_people(model, runs):
    scorer = runs[model].scorer
    assert (scorer.uses_text, scorer.uses_context) == (True, ("client",))
    blank = Requests.of_skills(scorer.teams.skills[:1] * 0, scorer.teams.num_experts)
    blank.skills.eliminate_zeros()
    [by_text] = ranked(scorer, replace(blank, texts=pa.array(["GLAZING"])), 2)
    assert sorted(by_text) == ["a3", "b3"]
    assert ranked(scorer, replace(blank, context={"client": pa.array(["big firm 2"])}), 1) == [
        ["c2"]
    ]


def test_a_target_gap_is_the_last_coordinate_and_raises_small_votes(train_quickly, tmp_path):
    run = train_quickly("sage", settings={"fairness.target_gap": 0.0})
    rule = run.export(tmp_path, ["npy"])["votes"]
    experts, skills, voters = (
        np.load(tmp_path / f"{n}.npy") for n in ("experts", "skills", "voters")
    )
    experts, offsets = experts[:, :-1], experts[:, -1]
    request = skills[0] / np.linalg.norm(skills[0])
    near, own = voters @ request, experts @ request
    strengths = np.exp(rule["sharpness"] * (near - near.max()))
    strengths[np.argsort(-near)[rule["neighbours"] :]] = 0
    voter, expert, weight = np.loadtxt(tmp_path / "ballots.csv", delimiter=",", skiprows=1).T
    votes = np.bincount(expert.astype(int), weight * strengths[voter.astype(int)], len(experts))
    votes += rule["own_vote"] * np.exp(own - own.max())
    knee = rule["knee"] * np.sort(votes)[-10:].sum()
    expected = np.log(votes**2 + np.expm1(2 * offsets) * np.minimum(votes, knee) ** 2) / 2
    asked = Requests.of_skills(csr_array(np.eye(1, len(skills), dtype=np.float32)), len(experts))
    [best], [scores] = rank(run.scorer, asked, 10)
    assert offsets.any()
    np.testing.assert_allclose(scores, expected[best], atol=1e-3)


def test_votes_worked_out_by_hand():
    table = {
        "id": list("abcd"),
        "skills": [["x"], ["x"], ["y"], ["y"]],
        "members": [["ann"], ["ann", "bob"], ["cy"], ["bob"]],
        "year": [2020, 2021, 2021, 2021],
        "success": [True, True, True, False],
    }
    teams = gnnteam.Teams.from_tables(pa.table(table))
    rule = VoteRule(sharpness=2, own_vote=0.5, recency=1, outcomes=True)
    experts = torch.tensor([[3.0, 0], [0, 3], [0, 3]])
    voters = Voters(teams, teams.skills, 5 * torch.eye(2), experts, rule)
    assert voters.ids == ["c", "b"]
    np.testing.assert_allclose(voters.vectors, [[0, 1.8], [1.6, 0.2]], rtol=1e-6)
    request = torch.tensor([[1.0, 0]])
    votes = voters.add_votes(request @ experts.T, *voters.nearest(request)).exp()
    little = 0.5 * np.exp(-3)
    np.testing.assert_allclose(votes, [[1.5 + 0.5, 1 + little, np.exp(-3.2) + little]], rtol=1e-5)
    newest = Voters(teams, teams.skills, torch.eye(2), experts, rule._replace(most_voters=1))
    assert newest.ids == ["c"]


def test_who_declares_a_teams_skills_shares_less_than_a_seat_on_its_ballot(monkeypatch):
    table = {"id": list("abcd"), "skills": [["x"], ["x"], ["x", "y"], ["y"]]}
    table["members"] = [["ann"], ["ann"], ["bob"], ["cy"]]
    experts = {"id": ["ann", "bob", "cy", "new"], "skills": [["x"], None, None, ["x", "z"]]}
    teams = gnnteam.Teams.from_tables(pa.table(table), pa.table(experts))

    def voters():
        return Voters(teams, teams.skills, torch.eye(3), torch.ones(4, 3), VoteRule())

    assert voters().ids == ["d", "c", "b", "declared by new"]
    x = np.log1p(4 / 3) / (np.log1p(4 / 3) + np.log1p(4 / 2))
    share = x / (1 + 1.5 * x)
    expected = [[0, 0, 1, 0], [share / 2, 1, 0, share], [2.4, 0, 0, 0.8], [0, 0, 0, 1]]
    np.testing.assert_allclose(voters().ballots(0).toarray(), expected, rtol=1e-6)
    np.testing.assert_allclose(
        voters().vectors[3], np.array([0, 0, 0.8**0.15]) + 0.8 / 3**0.5, 1e-6
    )
    np.testing.assert_allclose(credence(teams, np.arange(4) == 3), [1, 1, 0.6, 0.5])
    monkeypatch.setattr("gnnteam.models.towers.stand_ins.MOST_STAND_INS", 1)
    np.testing.assert_allclose(voters().ballots(0).toarray()[2], [2, 0, 0, 0.8], rtol=1e-6)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ([[1, 1], [1, 1], [1, 1], [1, 0], [1, 0]], [1, 1, 1, 1, 0.5**0.5]),
        ([[0, 0], [0, 0], [0, 0], [1, 0], [1, 0]], [1] * 5),
    ],
)
def test_only_a_team_that_lacks_the_usual_text_is_shortened(inputs, expected):
    table = {"skills": [["x"]] * 5, "members": [["ann"]] * 5, "text": [*"abc", "the", None]}
    teams = gnnteam.Teams.from_tables(pa.table(table))
    np.testing.assert_allclose(levelling(teams, csr_array(np.float32(inputs))), expected)


def test_a_sign_off_counts_little_in_the_votes_and_in_the_prior():
    table = {
        "skills": [["x"], ["x"], ["y"]],
        "members": [["ann", "boss"], ["bob", "boss"], ["ann", "bob"]],
        "hours": [[200, 2], [200, 3], [200, 200]],
    }
    teams = gnnteam.Teams.from_tables(pa.table(table))
    assert teams.expert_vocabulary.ids == ("ann", "bob", "boss")
    voters = Voters(teams, teams.skills, torch.eye(2), torch.ones(3, 2), VoteRule())
    np.testing.assert_allclose(voters.ballots(0).toarray(), [[1, 1, 0], [1, 1, 0.1]], rtol=1e-6)
    activity = cold_start_tensors(teams, torch.zeros(3))[ACTIVITY].exp()
    np.testing.assert_allclose(activity, np.array([2, 2, 0.1]) / 4.1, rtol=1e-5)


def test_a_word_counts_with_an_ending_that_no_team_gave_it(runs):
    def answer(text):
        return [(each.expert, each.score) for each in runs["sage"].recommend(text=text, k=4)]

    assert answer("a glazed turbine") == answer("glazing turbines") != answer("payroll")
    assert answer("a battery") == answer("batteries")


def test_wide_and_narrow_searches_find_the_same_voters(runs, monkeypatch):
    scorer, found = runs["sage"].scorer, []
    requests = scorer.request_vectors(Requests.of_teams(scorer.teams, scorer.teams)[:20])[0]
    for cost in (-(10**6), 10**6):
        monkeypatch.setattr("gnnteam.models.towers.votes.SPARSE_COST", cost)
        found.append(scorer.voters.nearest(requests)[0])
    torch.testing.assert_close(*found)


def test_a_trial_of_a_rule_scores_what_serving_would(shared_run):
    run = shared_run("sage").tested
    held_out, weights = run.held_out, run.scorer.weights
    rule = run.scorer.voters.rule._replace(sharpness=5, own_vote=3)
    other = replace(weights, settings=weights.settings | {"votes": rule._asdict()})
    experts, _ = rank(make_scorer(other, run.teams, run.device), held_out.requests, 10)
    served = ranking_metrics(find_hits(experts, held_out.members), held_out.sizes)["ndcg@10"]
    with torch.no_grad():
        tried = Election.of(run.scorer, run.scorer.voters, [held_out]).ndcgs(rule)
    np.testing.assert_allclose(tried, served, atol=1e-6)


@pytest.mark.parametrize(
    ("few", "better", "chosen"), [(2000, None, 12), (2000, 18, 18), (10, None, 18), (10, 7, 7)]
)
def test_few_teams_vote_softly_unless_validation_shows_a_gain(
    few, better, chosen, train_quickly, monkeypatch
):
    monkeypatch.setattr("gnnteam.training.fitting.vote_rule.FEW_TEAMS", few)
    monkeypatch.setattr(Election, "ndcgs", lambda _, rule: np.ones(9) * (rule.sharpness == better))
    assert train_quickly("sage").scorer.voters.rule.sharpness == chosen


@pytest.mark.parametrize("model", ["sage", "path"])
def test_the_export_finds_a_new_team_by_the_one_word_that_is_new_in_it(
    model, runs, teams, tmp_path, monkeypatch
):
    path = shutil.copytree(runs[model].path, tmp_path / "run")
    words = ["zebra", "quilt", "origami", "falcon", "pottery", "submarine"]
    new = teams.to_table().slice(294).to_pydict()
    new["id"], new["text"] = words, [f"{t} {w}" for t, w in zip(new["text"], words, strict=True)]
    new["members"] = [[f"a{n}", f"b{(n + 3) % 6}"] for n in range(6)]
    gnnteam.update(path, gnnteam.Teams.from_tables(pa.table(new)))
    gnnteam.update(path, forget=["c0"])
    recommend, _ = documented_recommender(gnnteam.open_run(path), tmp_path, monkeypatch)
    found = [
        {*recommend(text=w, k=2)} & {*own} for w, own in zip(words, new["members"], strict=True)
    ]
    assert sum(map(len, found)) >= 10


@pytest.mark.parametrize("train", [False, True])
@pytest.mark.parametrize("model", ["sage", "metapath2vec"])
def test_one_new_team_without_terms_leaves_the_veterans_their_chances(
    model, train, train_quickly, skilled_teams, tmp_path, monkeypatch
):
    run = train_quickly(model, skilled_teams)
    before = {each.expert: each.score for each in run.recommend(["sa0"], k=2)}
    (tmp_path / "new.csv").write_text("id,skills,members,year\nn,sa0,zofia,2021\n")
    gnnteam.update(run.path, tmp_path / "new.csv", train=train)
    run = gnnteam.open_run(run.path)
    lengths = run.scorer.embeddings().experts.norm(dim=1)
    assert lengths.min() / lengths.max() == pytest.approx(0.6, abs=0.01)
    after = {each.expert: each.score for each in run.recommend(["sa0"], k=8)}
    assert "zofia" in after
    assert all(after[veteran] > 0.7 * before[veteran] for veteran in ("a0", "b0"))
    recommend, _ = documented_recommender(run, tmp_path, monkeypatch)
    assert recommend(["sa0"], k=8) == list(after)


@pytest.mark.parametrize("model", ["sage", "gat", "metapath2vec"])
def test_a_declared_newcomer_follows_the_veterans_in_short_and_full_requests(
    model, train_quickly, skilled_teams, tmp_path, monkeypatch
):
    hires = pa.table({"id": ["new", "sole"], "skills": [["sa0"], ["rust"]]})
    run = train_quickly(model, skilled_teams.with_experts(hires))
    recommend, _ = documented_recommender(run, tmp_path, monkeypatch)
    for text in "", "Work on batteries":
        chances = {each.expert: each.score for each in run.recommend(["sa0"], text=text, k=6)}
        assert 0.15 < chances["new"] < min(chances["a0"], chances["b0"])
        assert recommend(["sa0"], text, k=6) == list(chances)
    assert run.recommend(["rust"], k=1)[0].expert == "sole"


def test_a_new_teams_words_count_at_once_and_a_forgotten_name_leaves_the_export(runs, tmp_path):
    path = shutil.copytree(runs["sage"].path, tmp_path / "run")
    (tmp_path / "new.csv").write_text("id,text,members,year\nn,Zebra quilts by Zofia,zofia,2021\n")
    gnnteam.update(path, tmp_path / "new.csv")
    scorer = gnnteam.open_run(path).scorer
    assert ranked(scorer, Requests.of_teams(scorer.teams, scorer.teams)[-1:], 1) == [["zofia"]]
    assert "zofia" in pq.read_table(path / "embeddings/terms.parquet")["id"].to_pylist()

    gnnteam.update(path, forget=["zofia", "a0"])
    fresh = tmp_path / "fresh"
    gnnteam.open_run(path).export(fresh, ["parquet"])
    assert "zofia" not in pq.read_table(fresh / "terms.parquet")["id"].to_pylist()
    for file in fresh.glob("[!r]*"):
        assert file.read_bytes() == (path / "embeddings" / file.name).read_bytes()
    assert json.loads((path / "embeddings/recipe.json").read_text())["votes"]


@pytest.mark.parametrize(
    ("settings", "votes", "terms"),
    [
        ({"model": "sage"}, True, True),
        ({"model": "gcn"}, False, False),
        ({"model": "han", "model.votes": True}, True, False),
        ({"model": "sage", "model.head": "mlp"}, False, True),
        ({"model": "sage", "fairness.term": "vivafemme"}, False, True),
        ({"model": "sage", "fairness.target_gap": 0.1}, True, True),
    ],
)
def test_who_votes_and_reads_terms_by_default(settings, votes, terms, teams):
    config = load_config(None, settings).model_for(teams)
    assert (config.votes, config.terms is not None) == (votes, terms)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.votes": True, "model.head": "mlp"}, "needs the dot head"),
        ({"model.context": "venue"}, "'venue', which is no context column"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message, teams):
    with pytest.raises(ConfigError, match=message):
        load_config(None, {"model": "sage"}, settings).model_for(teams)


class NoisyHead(gnnteam.Head):
    def __init__(self, size):
        super().__init__(size)
        self.dropout = torch.nn.Dropout(0.5)
        self.register_buffer("gain", torch.ones(size), persistent=False)

    def forward(self, requests, experts):
        return super().forward(self.dropout(requests) * self.gain, experts)


def test_a_head_with_dropout_and_an_unsaved_buffer_serves_one_answer(train_quickly):
    run = train_quickly("sage", settings={"model.head": NoisyHead})
    skills = run.teams.skill_vocabulary.ids[:2]
    np.testing.assert_array_equal(run.score(skills), run.score(skills))


def test_lightnings_weight_averaging_trains_an_encoder(train_quickly):
    run = train_quickly("sage", callbacks=[WeightAveraging()])
    assert run.metrics["test"]["ndcg@10"] > 0.2


@pytest.mark.parametrize(("has_skills", "text"), [(True, "the"), (False, None)])
def test_teams_without_a_usable_word_or_without_skills_train_and_export(
    has_skills, text, teams, train_quickly, tmp_path
):
    table = teams.to_table().to_pydict()
    table["skills"] = [each if has_skills else [] for each in table["skills"]]
    table["text"] = [text or each for each in table["text"]]
    run = train_quickly("sage", gnnteam.Teams.from_tables(pa.table(table)))
    assert run.export(tmp_path)["accuracy"]["ndcg@10"] > 0.3
