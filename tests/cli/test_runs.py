import csv
import json

import pytest

from gnnteam import open_run


def test_train_prints_the_model_beside_the_baselines(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli("train", "--data", "synthetic", "--model", "random", "--set", "wandb.mode=disabled")
    [run] = (tmp_path / "runs").iterdir()
    assert [line.split()[0] for line in done.stdout.splitlines()[2:5]] == [
        "random",
        "popularity",
        "knn",
    ]
    assert f"Run: runs/{run.name}" in done.stdout
    assert json.loads(cli("evaluate", run, "--json").stdout) == json.loads(
        (run / "metrics.json").read_text()
    )


@pytest.mark.parametrize(
    "flags", [["--context", "client; site"], ["--context", "client", "--context", "site"]]
)
def test_context_takes_a_list_or_repeats(cli, tmp_path, flags):
    rows = [f"s{n % 5},p{n % 7},c{n % 3},town {n % 2}" for n in range(60)]
    (tmp_path / "teams.csv").write_text("\n".join(["skills,members,client,site", *rows]))
    quickly = "--model", "knn", "--set", "wandb.mode=disabled"
    cli("train", "--data", tmp_path / "teams.csv", *flags, *quickly, "--out", tmp_path / "run")
    assert open_run(tmp_path / "run").teams.context == ("client", "site")


def test_recommend_answers_as_text_json_and_file(cli, shared_run, tmp_path):
    run = shared_run("path")
    skills = run.teams.skill_vocabulary.ids[:2]
    expected = [each.expert for each in run.recommend(skills, k=3)]
    words = "recommend", run.path, "-k", 3, "--skills", "; ".join([*skills, "astrology"])
    answer = json.loads(cli(*words, "--json", "--explain").stdout)
    assert [each["expert"] for each in answer["recommendations"]] == expected
    assert answer["unknown_skills"] == ["astrology"]
    shown = answer["recommendations"][0]["evidence"]["teams"][0]["id"]
    assert shown in cli(*words, "--explain").stdout
    (tmp_path / "q.csv").write_text(f"id,skills\n007,{';'.join(skills)}\nNA,astrology\n")
    done = cli(
        "recommend",
        run.path,
        "--queries",
        tmp_path / "q.csv",
        "-k",
        3,
        "--out",
        tmp_path / "out.csv",
    )
    assert "1 of 2 requests have no known skill" in done.stderr
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["rank"], row["expert"]) for row in rows[:3]] == [
        ("007", str(n), e) for n, e in enumerate(expected, 1)
    ]
    assert [row["id"] for row in rows[3:]] == ["NA"] * 3


def test_with_and_without_take_lists_or_repeats(cli, shared_run):
    run = shared_run("path")
    a, b, c = run.teams.expert_vocabulary.ids[:3]
    done = cli("recommend", run.path, "--with", a, "--with", b, "--without", c, "--json")
    expected = run.recommend([], with_members=[a, b], without=[c])
    assert [each["expert"] for each in json.loads(done.stdout)["recommendations"]] == [
        each.expert for each in expected
    ]
    assert (
        done.stdout
        == cli("recommend", run.path, "--with", f"{a}; {b}", "--without", c, "--json").stdout
    )


def test_export_and_update_report_what_they_did(cli, copy_of_run, tmp_path):
    run = copy_of_run("sage")
    (tmp_path / "new.csv").write_text("skills,members\nwelding,ada\n")
    added = json.loads(cli("update", run, "--data", tmp_path / "new.csv", "--json").stdout)
    assert added.items() >= {"teams": 1, "skills": 1, "experts": 1, "already_known": 0}.items()
    exported = json.loads(
        cli("export", run, "--out", tmp_path / "vectors", "--format", "npy", "--json").stdout
    )
    assert "experts.npy" in exported["files"]
    assert "ada" in json.loads((tmp_path / "vectors/experts.ids.json").read_text())


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("skills,people\na,b\n", [], "members"),
        ("", [], "empty"),
        ("id,skills,members\n1,a,b\n1,a,c\n", [], "row 3"),
        ("skills,members\na,b\na,\n", [], "row 3: team '2' has no members"),
        ("skills,members\n" + "a,b\n" * 9, ["--split", "temporal"], "has no years"),
        ("skills,members\n" + "a,b\n" * 9, ["--set", "train.epoch=1"], "'train.epochs'"),
        (
            "skills,members\n" + "a,b\n" * 9,
            ["--model", "sage", "--set", "model.structure=stml"],
            "no team with a location",
        ),
    ],
)
def test_bad_input_is_refused_and_leaves_no_run(cli, tmp_path, content, options, message):
    (tmp_path / "t.csv").write_text(content)
    done = cli(
        "train",
        "--data",
        tmp_path / "t.csv",
        "--out",
        tmp_path / "run",
        "--set",
        "wandb.mode=disabled",
        *options,
    )
    assert done.exit_code == 1
    assert message in done.stderr.splitlines()[-1]
    assert not (tmp_path / "run").exists()


def test_without_the_patents_it_gives_the_fetch_command(cli, tmp_path):
    done = cli("train", "--out", tmp_path / "run")
    assert done.exit_code == 1
    assert "pip download --no-deps" in done.stderr
    assert "--data synthetic" in done.stderr
