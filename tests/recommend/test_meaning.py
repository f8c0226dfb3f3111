"""Requests that share no word with the past, and a stand-in text model that knows their topics."""

import json
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
import torch
from scipy.sparse import random_array

import gnnteam
from gnnteam.data.text import vectors
from gnnteam.errors import DataError
from gnnteam.graph.search import set_search
from gnnteam.models.evidence.gathering import Evidence
from gnnteam.models.evidence.index import EvidenceIndex
from gnnteam.models.evidence.texts import TeamWords
from gnnteam.models.evidence.weighing import JointWeights
from gnnteam.models.requests import Related, Requests
from gnnteam.models.shapes import with_parts
from gnnteam.recommend.query import Query
from tests.recommend.firm import firm_teams

TOPICS = [
    ("museum", "gallery"),
    ("shop", "store"),
    ("iphone", "handset"),
    ("harpsichord", "piano"),
    ("vineyard", "wine"),
]


@pytest.fixture(scope="module")
def trained(train_quickly):
    return cache(lambda model: train_quickly(model, firm_teams()))


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The texts that the model was given."""
    seen = []

    class Encoder:
        def encode(self, texts, **_):
            seen.extend(texts)
            return np.array([[any(w in t.lower() for w in each) for each in TOPICS] for t in texts])

    monkeypatch.setenv("GNNTEAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(vectors, "_load_encoder", lambda name: Encoder())
    return seen


@pytest.fixture
def opened(trained, encoded):
    return lambda model: gnnteam.open_run(trained(model).path, text_model="topics")


def best(run, k, **request):
    return {each.expert for each in run.recommend(k=k, **request)}


@pytest.mark.parametrize("model", ["knn", "path", "sage"])
def test_other_words_find_the_teams_and_who_was_on_them(trained, opened, model):
    with pytest.raises(DataError, match="has a word of 'gallery'"):
        trained(model).recommend(text="gallery")
    run = opened(model)
    assert best(run, 2, text="gallery") == {"kim", "dot"}  # Their teams have no skills.
    assert {"ann", "bob", "dee"} <= best(run, 4, text="an online store")
    with pytest.raises(DataError, match="has a word of 'knitting'"):
        run.recommend(text="knitting")


@pytest.mark.parametrize("model", ["knn", "path"])
def test_meaning_chooses_among_teams_with_the_same_skills_and_finds_profiles(opened, model):
    run = opened(model)
    assert best(run, 2, skills=["Payments"], text="handsets", role="Developer") == {"cy", "cal"}
    assert best(run, 1, text="pianos") == {"vet"}
    team = run.form(text="handsets", given={"client": "Acme"}, role="Developer", size=1)
    assert team.teams[0].members == ["cy"]


@pytest.mark.parametrize("model", ["knn", "path"])
def test_an_explanation_gives_the_cosine(trained, encoded, cli, model):
    words = "recommend", trained(model).path, "--text", "gallery", "--text-model", "topics"
    [first] = json.loads(cli(*words, "-k", 1, "--explain", "--json").stdout)["recommendations"]
    team = first["evidence"]["teams"][0]
    assert (team["title"], team["shared_words"], team["meaning"]) == ("Museum kiosk", [], 1)


def test_one_shared_word_does_not_outweigh_the_meaning(trained, opened):
    text = "nightly guided gallery tours"  # The data lake has nightly pipelines.
    assert "kim" not in best(trained("knn"), 2, text=text)
    assert best(opened("knn"), 2, text=text) == {"kim", "dot"}


def test_a_request_gets_the_same_answer_among_others_and_without_a_text(trained, opened):
    run = opened("path")
    queries = [
        Query(skills=["SQL"]),
        Query(text="gallery"),
        Query(text="store", with_members="dee"),
    ]
    for query, answer in zip(queries, run.answer(queries), strict=True):
        [alone] = (run if query.text else trained("path")).answer([query])
        assert answer.to_table()["score"].to_pylist() == pytest.approx(
            alone.to_table()["score"].to_pylist(), abs=1e-5
        )


def test_after_an_update_only_the_new_team_is_encoded(trained, encoded, tmp_path):
    path = shutil.copytree(trained("knn").path, tmp_path / "run")
    gnnteam.open_run(path, text_model="topics").recommend(text="gallery")
    (tmp_path / "new.csv").write_text("id,title,year,skills,members\nv,Vineyard,2023,SQL,zoe\n")
    encoded.clear()
    gnnteam.update(path, tmp_path / "new.csv")
    assert best(gnnteam.open_run(path, text_model="topics"), 1, text="wine") == {"zoe"}
    assert encoded == ["Vineyard", "wine"]


def test_forgetting_removes_every_version_of_a_profile_from_the_cache(trained, encoded, tmp_path):
    path, people = shutil.copytree(trained("knn").path, tmp_path / "run"), tmp_path / "people.csv"
    profiles = ["Restores harpsichords.", "Tunes pianos.", "Makes wine."]
    for profile in profiles:
        people.write_text(f"id,text\nvet,{profile}\n")
        gnnteam.update(path, experts=people)
        gnnteam.open_run(path, text_model="topics").recommend(text="gallery")
    [store] = (tmp_path / "cache/texts").iterdir()
    before = store.read_bytes()
    gnnteam.update(path, forget=["vet"], dry_run=True)
    assert store.read_bytes() == before
    gnnteam.update(path, forget=["vet"])
    encoded.clear()
    texts = [*profiles, firm_teams().texts[0].as_py()]
    vectors.embed(texts, "topics", store.parent)
    assert sorted(encoded) == sorted(profiles)


@pytest.mark.parametrize("most_scored", [10**6, 0])
def test_the_search_agrees_with_dense_arithmetic(small_teams, monkeypatch, most_scored):
    monkeypatch.setattr(set_search, "MOST_SETS_SCORED", most_scored)
    teams, rng = small_teams.take(np.arange(200)), np.random.default_rng(0)
    weights, words = rng.uniform(0.2, 1, len(teams)).astype(np.float32), TeamWords(teams)
    index = EvidenceIndex(teams, weights, 0.25, words, (), torch.device("cpu"))
    sets = index.joint_sets
    texts = pa.array([*teams.texts[:8].to_pylist(), "zzz"])
    cosines = random_array((9, len(teams)), density=0.1, rng=rng, format="csr", dtype=np.float32)
    requests = with_parts(Requests.of_teams(teams.take(np.arange(9)), teams), False, True, False)
    requests = replace(requests, texts=texts, related=Related(cosines, cosines[:, :0]))
    nearest = Evidence(index, requests, 12, JointWeights(1, 1, 4)).jointly.nearest

    by_words = (words.encode(texts) @ words.rows[sets.examples].T).toarray()
    by_meaning = np.zeros_like(by_words)
    np.maximum.at(by_meaning.T, sets.set_of_team, cosines.toarray().T ** 2)
    expected = (by_words + (1 - by_words) * by_meaning) * sets.favour
    found = nearest.similarities.numpy() * sets.favour[nearest.sets]
    np.testing.assert_allclose(found, -np.sort(-expected)[:, :12], atol=1e-5)
    np.testing.assert_allclose(
        found, np.take_along_axis(expected, nearest.sets.numpy(), 1), atol=1e-5
    )
