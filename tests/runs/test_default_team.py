"""The team that a request without options gets, from past teams and from each kind of model."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import gnnteam
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError
from gnnteam.formation import pool_from_teams
from gnnteam.formation.forecast import UsualTeam
from gnnteam.recommend.query import Query
from gnnteam.runs.composing import Composer
from tests.formation.firm import BANK, WEB, make_firm

WEB_ROLES = {"Lead": 1, "Developer": 2, "Designer": 1}


def composer_of(teams):
    return Composer(pool_from_teams(teams), teams)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return {
        model: gnnteam.train(make_firm(), model=model, split="none", out=folder / model).composer
        for model in ("knn", "popularity")
    }


@pytest.fixture(params=["data", "knn", "popularity"])
def composer(request, trained):
    return trained.get(request.param) or composer_of(make_firm())


def test_the_team_has_the_size_and_roles_of_similar_ones(composer):
    web, bank = composer.form(WEB), composer.form(BANK)
    assert (web.usual, bank.usual) == (
        UsualTeam(4, WEB_ROLES),
        UsualTeam(3, {"Lead": 1, "Developer": 2}),
    )
    assert all(Counter(team.roles.values()) == WEB_ROLES for team in web.teams)
    best = web.teams[0]
    assert (best.newcomers, best.covers["react"]) == (["hire"], ["hire"])
    assert "leaver" not in best.members
    assert "signer" not in best.members or composer.run.manifest.model == "popularity"


def test_rules_bend_the_usual_shape_and_never_clash_with_it(composer):
    def roles(**rules):
        return Counter(composer.form(WEB, top=1, **rules).teams[0].roles.values())

    assert roles(budget=250) == {"Developer": 1, "Designer": 1}
    assert roles(size=8) == {"Lead": 2, "Developer": 4, "Designer": 2}
    assert roles(roles="1 designer, 3 developers") == {"Developer": 3, "Designer": 1}
    assert roles(without=["lead0", "lead1", "lead2", "signer"]) == {"Developer": 2, "Designer": 1}


def test_fit_alone_does_not_outgrow_the_usual_size(composer):
    assert len(composer.form(WEB, objectives={"fit": 1}, top=1).teams[0].members) <= 4


def test_a_replacement_takes_the_leavers_role_and_the_rest_stay(composer):
    team = composer.form(WEB, top=1).teams[0]
    for leaver in team.members:
        rest = [person for person in team.members if person != leaver]
        other = composer.form(WEB, with_members=rest, replace=leaver, top=1).teams[0]
        [joiner] = set(other.members) - set(rest)
        assert (joiner != leaver, other.roles[joiner]) == (True, team.roles[leaver])


def test_chances_come_for_many_requests_and_roles_at_once(composer):
    queries = [Query(skills=WEB), Query(skills=BANK, with_members=["bank0"]), Query()]
    chances = composer.chances(queries, [None, "Lead"])
    assert chances.shape == (3, 2, len(composer.pool))
    assert chances[1, 0, composer.pool.experts.find(["bank0"])] == 1
    assert composer.pool.roles.usual_for(chances[:, 1].argmax(axis=1)) == ["Lead"] * 3
    np.testing.assert_allclose(
        chances[:1], composer.chances(queries[:1], [None, "Lead"]), atol=1e-6
    )


@pytest.mark.parametrize("with_model", [False, True])
def test_members_are_chosen_given_each_other(with_model, tmp_path):
    """A and c are the likeliest, but have never been on one team."""
    pairs = [["a", "b"]] * 10 + [["c", "d"]] * 9 + [["a", "e"], ["c", "f"], ["c", "g"]]
    rows = {"id": list(map(str, range(22))), "skills": [["x"]] * 22, "members": pairs}
    teams = Teams.from_tables(pa.table(rows))
    composer = composer_of(teams)
    if with_model:
        composer = gnnteam.train(teams, model="knn", split="none", out=tmp_path / "run").composer
    assert composer.form(["x"], objectives={"fit": 1}).teams[0].members == ["a", "c"]
    assert composer.form(["x"]).teams[0].members == ["a", "b"]
    assert composer.form(["x"], with_members=["d"]).teams[0].members == ["c", "d"]


def stream(composer, path, text, **options):
    path.write_text(text)
    return composer.stream(path, baselines=False, **options).placements


def test_a_stream_from_a_run_fills_the_usual_seats_with_likely_people(trained, tmp_path):
    placed = stream(trained["knn"], tmp_path / "t.csv", "skills\n" + "react; figma\n" * 4)
    assert all(Counter(each.roles.values()) == WEB_ROLES for each in placed)
    loads = Counter(person for each in placed for person in each.members)
    assert loads.keys().isdisjoint({"lead2", "signer", "bank0", "bank1", "veteran"})
    assert max(loads.values()) == 2


def test_a_streams_table_gives_each_task_its_size_budget_and_roles(composer, tmp_path):
    text = "id,skills,Size,Budget,Roles\na,react,5,,\nb,react,,150,\nc,react,,,2 leads; Developer\n"
    sized, cheap, cast, poor = stream(composer, tmp_path / "t.csv", text + "d,react,2,150,\n")
    assert (len(sized.members), len(cheap.members)) == (5, 1)
    assert Counter(cast.roles.values()) == {"Lead": 2, "Developer": 1}
    assert "raise the budget to 200" in poor.refusal


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("skills,Start\nreact,2027-03-01\n", "dates.*`gnnteam staff"),
        ("skills,roles\nreact,Lead\nreact,Laed=1\n", "row 3: nobody has the role 'Laed'"),
        ("skills,size\nreact,2.5\n", "row 2: the size is 2.5"),
        ("skills,size,roles\nreact,1,Lead=2\n", "row 2: the roles have 2 seats"),
    ],
)
def test_what_a_stream_cannot_honour_is_refused(text, message, tmp_path):
    with pytest.raises(DataError, match=message):
        stream(composer_of(make_firm()), tmp_path / "t.csv", text)


def test_past_teams_with_texts_and_no_skills_give_a_team_for_a_text(tmp_path):
    work = [("a lease for a shop", ["ann", "bo"]), ("a patent dispute", ["cy", "di"])] * 8
    rows = [{"id": str(n), "text": text, "members": who} for n, (text, who) in enumerate(work)]
    table = pa.Table.from_pylist(rows).append_column(
        "skills", pa.array([[]] * 16, pa.list_(pa.string()))
    )
    run = gnnteam.train(Teams.from_tables(table), model="knn", split="none", out=tmp_path / "run")
    assert run.form(text="patent").teams[0].members == ["cy", "di"]


def test_a_few_larger_teams_do_not_add_a_seat():
    rows = make_firm().to_table().to_pylist()
    for row in [row for row in rows if row["skills"][0] not in BANK][::3]:
        row["members"], row["roles"] = [*row["members"], "bank0"], [*row["roles"], "Tester"]
        row["hours"] = [*row["hours"], 300.0]
    result = composer_of(Teams.from_tables(pa.Table.from_pylist(rows))).form(WEB)
    assert (result.usual, len(result.teams[0].members)) == (UsualTeam(4, WEB_ROLES), 4)


def test_a_guessed_skill_gives_way_to_the_roles_asked_for():
    firm = make_firm()
    titles = [
        "web shop" if WEB[0] in row else "ledger" for row in firm.to_table()["skills"].to_pylist()
    ]
    composer = composer_of(replace(firm, columns=firm.columns.append_column("title", [titles])))
    assert "figma" in composer.form(text="a web shop").skills
    result = composer.form(text="a web shop", roles="Developer=2")
    assert (sorted(result.skills), "'figma' fits" in result.notes[0]) == (
        ["payments", "react"],
        True,
    )


@pytest.mark.parametrize(
    ("typed", "rules", "min_level"),
    [
        (["react, figma"], {}, {}),
        (["react=5", "figma"], {}, {"react": 5}),
        (["react (level 5) and figma"], {}, {"react": 5}),
        (["react=2", "figma"], {"min_level": {"REACT": 5}}, {"REACT": 5}),
        (["react=2", "figma"], {"min_level": {"*": 4}}, {"*": 4, "react": 4}),
    ],
)
def test_skills_may_be_typed_as_for_staff(typed, rules, min_level):
    request = composer_of(make_firm()).prepare(typed, **rules).request
    assert (request.skills, request.min_level) == (("react", "figma"), min_level)


def test_the_remedies_for_a_level_beside_a_skill_work_on_the_request_as_typed():
    composer, request = composer_of(make_firm()), {"skills": ["figma=5", "react=5"]}
    with pytest.raises(gnnteam.InfeasibleError) as refusal:
        composer.form(**request)
    remedies = refusal.value.remedies
    assert {remedy.kind for remedy in remedies} == {"min-level", "drop-skill"}
    for remedy in remedies:
        teams = composer.form(**request | remedy.changes).teams
        assert all("hire" in team.members for team in teams)
