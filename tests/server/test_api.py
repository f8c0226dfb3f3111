import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import pytest


def printed(cli, *words):
    outcome = cli(*words, "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


def ranking(answer):
    return [(each["expert"], pytest.approx(each["score"], 1e-4)) for each in answer]


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ({"k": 4}, ["-k", 4]),
        ({"explain": True, "year": 2020}, ["--explain", "--year", 2020]),
        ({"with": ["e001"], "without": ["e002"]}, ["--with", "e001", "--without", "e002"]),
        ({"text": "a python pilot"}, ["--text", "a python pilot"]),
        ({"location": "Tokyo"}, ["--location", "Tokyo"]),
        ({"where": {"regions": ["Tokyo"]}}, ["--region", "Tokyo"]),
        ({"fairness": "det_greedy"}, ["--rerank", "det_greedy"]),
    ],
)
def test_rankings_equal_the_command_lines(client, cli, run, skills, body, flags):
    asked = [*skills, "no such skill"]
    expected = printed(cli, "recommend", run.path, "--skills", ";".join(asked), *flags)
    assert client.post("/recommend", json={"skills": asked, **body}).json() == expected


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ({}, []),
        ({"size": 4, "budget": 500, "top": 2}, ["--size", 4, "--budget", 500, "--top", 2]),
        ({"with": ["e001"], "text": "python"}, ["--with", "e001", "--text", "python"]),
        (
            {"objectives": {"price": 1, "size": 1}, "pareto": True},
            ["--objective", "price; size", "--pareto"],
        ),
        (
            {"where": {"near": "50, 5", "within_km": 7000}, "holders": {"*": 2}},
            ["--near", "50, 5", "--within-km", 7000, "--holders", 2],
        ),
        (
            {"quotas": [{"attribute": "popularity", "value": "unpopular", "least": 2}]},
            ["--quota", "popularity=unpopular:2.."],
        ),
    ],
)
def test_teams_equal_the_command_lines(client, cli, run, skills, body, flags):
    expected = printed(cli, "form", run.path, "--skills", ";".join(skills), *flags)
    assert client.post("/form", json={"skills": skills, **body}).json() == expected


def test_requests_get_their_own_answers_in_a_batch_and_side_by_side(client, run):
    names = run.teams.skill_vocabulary.ids
    bodies = [{"skills": [skill], "k": 1 + n % 7} for n, skill in enumerate(names[:70])]
    bodies[3] = {"skills": ["no such skill"]}
    batch = client.post("/recommend", json=bodies).json()
    with ThreadPoolExecutor(32) as pool:
        apart = list(pool.map(lambda body: client.post("/recommend", json=body).json(), bodies))
    assert batch.pop(3) == apart.pop(3)
    assert "unknown skill" in client.post("/recommend", json=bodies.pop(3)).json()["detail"]
    for body, *answers in zip(bodies, batch, apart, strict=True):
        expected = [(each.expert, each.score) for each in run.recommend(**body)]
        assert [ranking(answer["recommendations"]) for answer in answers] == [expected] * 2


@pytest.mark.parametrize("path", ["/recommend", "/form"])
def test_a_spreadsheet_keeps_names_as_text(client, skills, markup, path):
    response = client.post(f"{path}?format=csv", json={"skills": skills})
    rows = list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))
    assert rows
    assert "id" not in rows[0]
    assert all(row["name"].startswith(f"'{markup}") for row in rows)


def test_completion_finds_skills_people_and_places(client, run):
    found = client.get("/skills", params={"q": "MINING", "k": 100}).json()
    assert {each["skill"] for each in found} == {
        skill for skill in run.teams.skill_vocabulary.ids if "mining" in skill
    }
    names = dict(zip(*run.teams.experts.select(["id", "name"]).to_pydict().values(), strict=True))
    people = client.get("/experts", params={"q": "garcia", "k": 100}).json()
    assert (
        {each["expert"] for each in people} == {e for e in names if "García" in names[e]} != set()
    )
    assert client.get("/places", params={"q": "sao"}).json() == ["São Paulo"]


def test_a_profile_counts_the_experts_past(client, run):
    past = run.teams.to_table().to_pylist()
    expert = past[0]["members"][0]
    own = [team for team in past if expert in team["members"]]
    profile = client.get(f"/experts/{expert}").json()
    assert profile["past_teams"] == len(own)
    assert profile["teams"][0]["year"] == max(team["year"] for team in own)
    skill, partner = profile["skills"][0], profile["partners"][0]
    assert skill["past_teams"] == sum(skill["skill"] in team["skills"] for team in own)
    assert partner["joint_teams"] == sum(partner["expert"] in team["members"] for team in own)
    assert client.get("/experts/no/body").status_code == 404


def test_vectors_and_similar_experts_follow_the_export(client, run, skills):
    def exported(kind):
        table = pq.read_table(run.path / "embeddings" / f"{kind}.parquet").to_pydict()
        return dict(zip(table["id"], np.array(table["vector"]), strict=True))

    experts, total = exported("experts"), sum(map(exported("skills").get, skills))
    answer = client.post("/embeddings", json={"experts": ["e007"], "requests": [skills]}).json()
    assert answer["experts"][0] == pytest.approx(experts["e007"])
    assert answer["requests"][0] == pytest.approx(total / np.linalg.norm(total), abs=1e-5)
    own = experts.pop("e007")
    known = [each for each, vector in experts.items() if vector.any()]
    nearest = sorted(known, key=lambda e: -experts[e] @ own / np.linalg.norm(experts[e]))
    similar = client.get("/experts/e007/similar", params={"k": 3}).json()
    assert [each["expert"] for each in similar] == nearest[:3]


def test_a_model_without_vectors_or_evidence_says_so(serve, shared_run):
    with serve(shared_run("popularity").path) as client:
        assert "explain" not in client.get("/run").json()["features"]
        assert len(client.get("/experts/e007/similar").json()) == 10
        assert "no embeddings" in client.post("/embeddings", json={}).json()["detail"]
