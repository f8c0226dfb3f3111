"""Requests with limits, fairness and places, alone, in a batch and in a file."""

import json
from itertools import chain

import numpy as np
import pytest

from gnnteam.errors import DataError
from gnnteam.fairness.rerank_methods import METHODS
from gnnteam.recommend.answer import answers_table
from gnnteam.recommend.query import Query


@pytest.fixture
def run(shared_run):
    return shared_run("knn")


@pytest.fixture
def skills(run):
    return run.teams.skill_vocabulary.ids[:2]


def attribute(run, name):
    return {row["id"]: row[name] for row in run.teams.experts.to_pylist()}


def ids(recommendations):
    return [each.expert for each in recommendations]


def own_scores(answer):
    return [each.model_score or each.score for each in answer.recommendations]


@pytest.mark.parametrize("model", ["knn", "path", "popularity"])
def test_a_batch_answers_each_request_as_if_alone(shared_run, skills, model):
    run = shared_run(model)
    first = run.recommend(skills)[0].expert
    queries = [
        Query(skills=skills, k=3, without=first),
        Query(skills="astrology"),
        Query(skills=skills, k=7, year=2012, fairness="det_greedy"),
        Query(skills=skills[0], k=12, fairness={"groups": "gender", "notion": "opportunity"}),
        Query(skills=skills, where={"regions": "Atlantis"}),
        Query(skills=skills[1], k=5, where={"regions": "London"}, fairness="FA*IR"),
        Query(skills=skills, k=2, explain=True),
    ]
    together = run.answer(queries)
    assert [bool(each.error) for each in together] == [0, 1, 0, 0, 1, 0, model == "popularity"]
    for query, answer in zip(queries, together, strict=True):
        [alone] = run.answer([query])
        # A batch rounds differently, which can swap two experts whose scores all but tie.
        assert own_scores(answer) == pytest.approx(own_scores(alone), rel=1e-4)
        assert model == "path" or ids(answer.recommendations) == ids(alone.recommendations)
        assert answer.notes == alone.notes
    assert [len(each.recommendations) for each in run.answer(queries[::6])] == [
        3,
        2 * (model != "popularity"),
    ]


def test_limits_filter_the_whole_ranking(run, skills):
    home = attribute(run, "location")
    expected = [each for each in ids(run.recommend(skills, 10**6)) if home[each] == "Tokyo"]
    [answer] = run.answer([Query(skills=skills, k=500, where={"regions": "tokyo"})])
    assert ids(answer.recommendations) == expected
    assert f"only {len(expected)} expert(s)" in answer.notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_group_is_found_however_low_it_ranks(shared_run, skills, method):
    run = shared_run("popularity")
    everyone = run.recommend(skills, 10**6)
    counts = dict(zip(run.teams.expert_vocabulary.ids, run.teams.members.sum(axis=0), strict=True))
    unpopular = [each for each in everyone if counts[each.expert] < np.mean(list(counts.values()))]
    assert unpopular[0].rank > 20
    fair = run.recommend(skills, 4, fairness={"method": method, "shares": {"unpopular": 1}})
    assert ids(fair) == ids(unpopular[:4])
    assert [each.score for each in fair] == [each.score for each in everyone[:4]]
    assert [each.model_score for each in fair] == [each.score for each in unpopular[:4]]


def test_a_quota_is_unmet_only_if_its_group_runs_out(run, skills):
    women = [id_ for id_, gender in attribute(run, "gender").items() if gender == "female"]
    fairness = {"groups": "gender", "shares": {"female": 0.5}}
    enough, short = run.answer(
        [Query(skills=skills, without=women[left:], fairness=fairness) for left in (5, 1)]
    )
    assert not enough.notes
    assert "'female' cannot be met" in short.notes[0]
    assert len(short.recommendations) == 10


def test_the_rows_of_a_file_have_their_own_limits(run, skills, tmp_path, caplog):
    path, listed = tmp_path / "q.csv", ";".join(skills)
    rows = (f"{listed},{cells}" for cells in ("Tokyo; London,,", ',"51.5, 0",50', ",,"))
    path.write_text("\n".join(["skills,region,near,within_km", *rows]))
    shared = {"timezone": "UTC+3", "overlap_hours": 1}
    own = {"regions": ["Tokyo", "London"]}, {"near": (51.5, 0), "within_km": 50}, {}
    fairness = {"groups": "location", "method": "det_cons"}
    table = run.recommend_file(path, 9, where=shared, fairness=fairness)
    assert "requests fall short of a quota" in caplog.text
    alone = [run.recommend(skills, 9, where=shared | each, fairness=fairness) for each in own]
    assert table["expert"].to_pylist() == ids(chain(*alone))
    assert not table["quotas_met"][0].as_py()
    path.write_text(f"skills,near\n{listed},\n{listed},e1\n")
    with pytest.raises(DataError, match="row 3: near and within_km go together"):
        run.recommend_file(path)


def test_a_location_reaches_a_model_that_uses_it(run, skills, tmp_path, monkeypatch, caplog):
    run.recommend(skills, location="Tokyo")
    assert "trained without places" in caplog.text
    seen, encode = [], run.scorer.encode
    monkeypatch.setattr(run.scorer, "uses_place", True)
    monkeypatch.setattr(run.scorer, "encode", lambda r: seen.extend(r.places) or encode(r))
    run.recommend(skills, location="tokyo")
    (tmp_path / "q.csv").write_text(f"skills,location\n{skills[0]},Tokio\n{skills[0]},Tokyo\n")
    run.recommend_file(tmp_path / "q.csv")
    tokyo = run.teams.places[0].ids.index("Tokyo")
    assert seen == [tokyo, -1, tokyo]
    assert "unknown location 'Tokio' (did you mean 'Tokyo'?)" in caplog.text


def test_the_command_line_asks_as_python_does(cli, run, skills):
    words = (
        "--timezone Europe/London --overlap-hours 3 --day 2025-03-20 --rerank fair --groups gender"
    )
    words += " --share female=0.8 --alpha 0.2 --json"
    done = cli("recommend", run.path, "--skills", ";".join(skills), *words.split())
    limits = {"timezone": "Europe/London", "overlap_hours": 3, "day": "2025-03-20"}
    fairness = {"method": "fa*ir", "groups": "gender", "shares": {"female": 0.8}, "alpha": 0.2}
    [answer] = run.answer([Query(skills=skills, where=limits, fairness=fairness)])
    assert json.loads(done.stdout) == {"skills": list(skills), **answer.to_dict()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--rerank det_gredy", "did you mean 'det_greedy'"),
        ("--groups gender", "say how to reach these shares"),
        ("--rerank det_cons --protected popular", "only for the method fa*ir"),
        ("--rerank fair --share popular", "is not like female=0.4"),
        ("--rerank fair --share popular=40", "less than or equal to 1"),
        ("--rerank fair -k 1001", "1 to 1,000 places"),
        ("--within-km 5", "near and within_km go together"),
        ("--timezone UTC --overlap-hours 9", "exceeds workday_hours"),
    ],
)
def test_refusals(cli, run, skills, words, message):
    done = cli("recommend", run.path, "--skills", skills[0], *words.split())
    assert done.exit_code
    assert message in done.stderr


def test_a_file_and_a_list_give_the_same_lists(run, skills, tmp_path):
    first, second, *_ = ids(run.recommend(skills))
    queries = [
        Query(skills=skills, year=2012, without=first),
        Query(text="python", with_members=[first, second]),
        Query(skills=skills[1], where={"regions": "London"}),
    ]
    rows = [
        f"{';'.join(skills)},,2012,,{first},",
        f",python,,{first};{second},,",
        f"{skills[1]},,,,,London",
    ]
    (tmp_path / "q.csv").write_text("\n".join(["skills,text,year,with,without,region", *rows]))
    from_file, answers = run.recommend_file(tmp_path / "q.csv"), run.answer(queries)
    columns = ["id", "rank", "expert", "score"]
    assert (
        from_file.select(columns).to_pylist() == answers_table(answers).select(columns).to_pylist()
    )


def test_somebody_both_on_and_off_the_team_is_refused(run, skills, tmp_path):
    both, fine = run.answer(
        [Query(skills=skills, with_members="e001", without=w) for w in ("e001", "e002")]
    )
    assert ("both on the team and left out" in str(both.error), fine.error) == (True, None)
    (tmp_path / "q.csv").write_text("skills,with,without\na,e001,e002\na,e001,e001\n")
    with pytest.raises(DataError, match="row 3: 'e001' is both on the team and left out"):
        run.recommend_file(tmp_path / "q.csv")


def test_no_queries_get_no_answers(run):
    assert run.answer([]) == []


def test_a_new_file_is_stood_for_by_its_folder(train_quickly, tmp_path, caplog):
    owners = {"src/db/": "dana", "src/ui/": "uli"}
    rows = [
        f"src/; {folder}; {folder}f{n}.py,{who}" for folder, who in owners.items() for n in range(9)
    ]
    (tmp_path / "teams.csv").write_text("\n".join(["skills,members", *rows]))
    run = train_quickly("knn", tmp_path / "teams.csv")
    [answer] = run.answer([Query(skills="src/ui/new.py")])
    assert (answer.recommendations[0].expert, answer.unknown_skills) == ("uli", [])
    assert "its folder 'src/ui/' stands for it" in answer.notes[0]
    (tmp_path / "q.csv").write_text("skills\nsrc/db/new.py\n")
    assert run.recommend_file(tmp_path / "q.csv", k=1)["expert"].to_pylist() == ["dana"]
    assert "its folder 'src/db/' stands for it" in caplog.text
