import json

import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.teams import Teams
from gnnteam.data.text import vectors as text
from gnnteam.errors import DataError
from gnnteam.recommend.descriptions import SkillFinder
from tests.formation.pools import EXAMPLES

PAST = [
    ("Charging a cold battery", ["H01", "F25"]),
    ("Battery pack", ["H01"]),
    ("Running shoe", ["A43"]),
    ("Shoe sole", ["A43", "rubber_chemistry"]),
    (None, ["Graph Mining", "coal mining", "mining"]),
]


@pytest.fixture(scope="module")
def teams():
    rows = [
        {"id": str(n), "title": title, "skills": skills, "members": ["ann"]}
        for n, (title, skills) in enumerate(PAST)
    ]
    return Teams.from_tables(pa.Table.from_pylist(rows))


def chosen(finder, description):
    return [match.skill for match in finder.find(description)]


def test_titles_lead_to_codes_and_say_what_they_are_about(teams):
    first, second = SkillFinder.of(teams).find("a battery that charges in the cold")
    assert (first.skill, second.skill) == ("H01", "F25")
    assert first.keywords[0] == "battery"


def test_a_skill_named_in_full_is_chosen_and_one_half_named_is_not(teams):
    finder = SkillFinder.of(teams)
    assert set(chosen(finder, "graph mining for Rubber chemistry")) == {
        "Graph Mining",
        "mining",
        "rubber_chemistry",
    }
    assert chosen(finder, "coal") == ["coal mining"]
    with pytest.raises(DataError, match=r"'knitting'.*such as: A43; H01"):
        finder.find("knitting")


def test_a_text_model_finds_what_shares_no_word(teams, monkeypatch):
    class Encoder:
        def encode(self, texts, **_):
            feet = [any(word in each.lower() for word in ("shoe", "sneaker")) for each in texts]
            return np.eye(2)[np.array(feet, int)]

    loaded = []
    monkeypatch.setattr(text, "_load_encoder", lambda name: loaded.append(name) or Encoder())
    finder = SkillFinder.of(teams, "feet")
    assert chosen(finder, "sneakers") == chosen(finder, "a sneaker") == ["A43", "rubber_chemistry"]
    assert loaded == ["feet"]


def finder_of(*past):
    rows = [
        {"id": str(n), "text": words, "skills": skills, "members": ["ann"]}
        for n, (words, skills) in enumerate(past)
    ]
    return SkillFinder.of(Teams.from_tables(pa.Table.from_pylist(rows)))


def test_words_that_occur_together_settle_each_others_sense():
    drugs = [(f"Delivering {drug}", ["pharmacy"]) for drug in ("insulin", "aspirin", "codeine")]
    courier = "A drone with rotors, winch, camera and radio delivers parcels over farms"
    finder = finder_of(*drugs, (courier, ["aircraft"]))
    assert chosen(finder, "a drone that delivers parcels") == ["aircraft"]


def test_a_name_that_is_also_an_everyday_word_counts_for_little():
    finder = finder_of(*[("A shop, ready to go live", ["React"])] * 9, ("A compiler", ["Go"]))
    assert chosen(finder, "our shop must go live") == ["React"]
    assert chosen(finder, "a compiler in Go") == ["Go"]


def test_what_is_out_of_scope_is_not_chosen_though_like_teams_needed_it():
    finder = finder_of(
        ("A shop", ["React", "Payments", "Design"]),
        ("A shop", ["React", "Swift", "Design"]),
        ("A mobile app", ["Swift", "Design"]),
    )
    assert set(chosen(finder, "a shop")) == {"React", "Payments", "Swift", "Design"}
    assert set(chosen(finder, "a shop, no mobile app")) == {"React", "Payments", "Design"}
    assert "Payments" not in chosen(finder, "a shop; payments are out of scope")
    with pytest.raises(DataError, match="beside what it rules out"):
        finder.find("no shop")


def test_for_a_model_of_skills_a_text_ranks_as_they_do_alone_and_in_a_file(
    shared_run, cli, tmp_path
):
    run = shared_run("fnn")
    skills = chosen(run.finder, "mining speech")
    expected = run.recommend(skills, 3)
    assert run.recommend(text="mining speech", k=3) == expected
    shown = cli("recommend", run.path, "--text", "mining speech").stdout
    assert all(skill in shown for skill in skills)
    (tmp_path / "q.csv").write_text("id,text\nq,mining speech\nr,zzz\n")
    rows = run.recommend_file(tmp_path / "q.csv", 3).to_pylist()
    assert [(row["expert"], row["skills"]) for row in rows[:3]] == [
        (each.expert, skills) for each in expected
    ]
    assert [row["skills"] for row in rows[3:]] == [[]] * 3
    (tmp_path / "q.csv").write_text("id,year\nq,2020\n")
    with pytest.raises(DataError, match="no column 'skills' or 'text'"):
        run.recommend_file(tmp_path / "q.csv")


def test_form_covers_described_and_given_skills_from_a_plain_table(cli):
    table = "--experts", EXAMPLES / "experts.csv"
    done = cli("form", *table, "--skills", "Python", "--text", "designs in python", "--json")
    result = json.loads(done.stdout)
    assert list(result["teams"][0]["covers"]) == ["python", "design"]
    assert {match["skill"] for match in result["matched_skills"]} == {"python", "design"}
