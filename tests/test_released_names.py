"""The imports and calls that the manual of 0.1.0 shows. Users' programs rest on them."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest

import gnnteam

ROOT = Path(__file__).parents[1]
IMPORTS = {
    "": "load save import_data train open_run update build_graph to_dgl from_dgl",
    ".data.filters": "Filter",
    ".diversity": "Pool diverse_team read_pool",
    ".diversity.picture": "draw_team",
    ".formation": "Hirer Market NotFoundError Request Stream attribute_skills form read_class "
    "read_pool read_projects study_groups",
    ".itinerary": "PlanConfig plan read_history read_programme read_travel",
    ".itinerary.calendars": "write_calendar",
    ".itinerary.timeline": "draw_timeline",
    ".metrics.fairness": "ndkl",
    ".reviewers": "AssignmentConfig Conference assign_reviewers read_conference write_assignment",
    ".runs.composing": "Composer team_request",
    ".runs.query": "Query",
    ".runs.team_chances": "evaluate_chances",
    ".server.app": "create_app",
}


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")


@pytest.mark.parametrize(("path", "names"), IMPORTS.items())
def test_an_import_works_and_its_module_is_more_than_an_alias(path, names):
    if path == ".server.app":
        pytest.importorskip("fastapi")
    module = importlib.import_module(f"gnnteam{path}")
    assert [name for name in names.split() if not hasattr(module, name)] == []
    if not hasattr(module, "__path__"):
        nodes = list(ast.walk(ast.parse(inspect.getsource(module))))
        defined = {node.name for node in nodes if isinstance(node, ast.ClassDef | ast.FunctionDef)}
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        assert set(names.split()) <= defined | used


def test_the_calls_on_a_run(shared_run):
    from gnnteam.runs.composing import Composer, team_request
    from gnnteam.runs.query import Query

    run = gnnteam.open_run(shared_run("knn").path)
    skills = list(run.teams.skill_vocabulary.ids[:2])
    best = run.recommend(skills, k=10)[0]
    assert (best.rank, best.score > 0, bool(best.name)) == (1, True, True)
    others = run.recommend(skills, with_members=[best.expert], without=["e001"], text="python")
    assert best.expert not in [each.expert for each in others]
    assert run.recommend(skills, fairness={"method": "det_cons", "shares": {"unpopular": 0.5}})
    Path("requests.csv").write_text(f"skills\n{'; '.join(skills)}\n")
    assert run.recommend_file("requests.csv", k=10)["expert"][0].as_py() == best.expert
    assert run.score(skills).shape == (len(run.teams.expert_vocabulary),)
    answers = run.answer([Query(skills=skills, k=3), Query(skills=skills, fairness="det_greedy")])
    assert [(len(each.recommendations), each.error) for each in answers] == [(3, None), (10, None)]
    assert run.audit(["gender"], notion="opportunity", methods=["det_const_sort", "fa*ir"])
    assert 0 < run.metrics["test"]["ndcg@10"] < 1

    result = Composer.open(str(run.path)).form(team_request(max_size=4), text="python")
    assert "python" in result.skills
    assert list(result.rows()[0])[:5] == ["team", "expert", "name", "role", "covers"]
    assert Composer.of(run).form(team_request(skills, budget=10**4)).teams[0].members


def test_the_calls_on_plain_tables():
    from gnnteam import formation

    folder = "examples/formation"
    pool = formation.read_pool(f"{folder}/experts.csv", f"{folder}/ties.csv")
    request = formation.Request(
        ("python", "design"), objectives={"steiner": 1}, limits={"price": 200}
    )
    assert formation.form(pool, request).teams[0].members
    stream = formation.Stream(pool, formation.Request((), limits={"steiner": 1.5}))
    assert stream.place("audit", ("security", "databases")).members
    stream.state.save("loads.json")
    market = formation.Market(pool, formation.read_projects(f"{folder}/projects.csv"))
    assert formation.Hirer(market).hire(300).hired
    assert formation.study_groups(formation.read_class(f"{folder}/class.csv"), size=4).groups[0]
    [python] = formation.attribute_skills(gnnteam.load(f"{folder}/teams.csv"), ["python"])
    assert python.holders[0].rank == 1


def test_the_calls_for_a_diverse_team():
    from gnnteam.diversity import Pool, diverse_team, read_pool
    from gnnteam.diversity.picture import draw_team

    players = "examples/diverse-team/players.csv"
    pool = read_pool(players, high=["points"], tags=["tags"], role="position")
    team = diverse_team(pool, 5, quotas={"guard": 2, "centre": (1, None)}, include=["Ivo"])
    assert "Ivo" in team.members
    draw_team(team, "team.png")
    few = Pool.of({"a": ["fast"], "b": ["fast", "tall"], "c": ["calm"]})
    assert diverse_team(few, 2).members == ["b", "c"]


def test_the_calls_for_a_plan():
    from gnnteam.itinerary import PlanConfig, plan, read_history, read_programme, read_travel
    from gnnteam.itinerary.calendars import write_calendar

    programme = read_programme("examples/plan/programme.csv", timezone="Europe/Paris")
    itinerary = plan(
        programme,
        PlanConfig(hours="09:00-01:00", include=["Closing parade"]),
        history=read_history("examples/plan/history.csv", programme),
        travel=read_travel("examples/plan/travel.csv"),
    )
    assert "Closing parade" in itinerary.table()["title"].to_pylist()
    starts = [row["start"].isoformat() for row in itinerary.rows()]
    assert starts == itinerary.table()["start"].to_pylist()
    write_calendar(itinerary, "plan.ics")


def test_the_calls_for_reviewers():
    from gnnteam import reviewers

    rows = [f"p{paper},r{other},{(paper + other) % 3}" for paper in (0, 1) for other in (0, 1, 2)]
    Path("scores.csv").write_text("\n".join(["paper,reviewer,score", *rows]))
    Path("conflicts.csv").write_text("paper,reviewer\np0,r2\n")
    conference = reviewers.read_conference(scores="scores.csv", conflicts="conflicts.csv")
    config = reviewers.AssignmentConfig(per_paper=2, max_load=4)
    assignment = reviewers.assign_reviewers(conference, config)
    assert assignment.report()["reviews"] == len(assignment.to_table()) == 4
    reviewers.write_assignment(assignment, "assigned.csv")
