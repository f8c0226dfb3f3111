"""No command's output destroys an input."""

import itertools
import re
import shutil
from pathlib import Path

import click
import pytest

from gnnteam.cli import main
from gnnteam.cli.options import InputPath, OutputPath
from scripts.cli_reference import commands, title

COMMANDS = {
    title(each): each.command for each in commands(click.Context(main, info_name="gnnteam"))
}
# Paths that are noted when they are read, or in which nothing is replaced.
PLAIN_PATHS = {"--run", "--resume", "--previous", "--cache"}
TRAIN = "train --model popularity --set wandb.mode=disabled"
STREAM = "form --experts formation/experts.csv --stream formation/tasks.csv"
ASSIGN = "assign-reviewers --scores reviewers/scores.csv"


def options_of(name, kind):
    return [each for each in COMMANDS[name].params if isinstance(each.type, kind)]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_that_writes_is_declared_as_one(name):
    for option in filter(lambda each: isinstance(each, click.Option), COMMANDS[name].params):
        flag = option.opts[-1]
        if re.match(r"--(out|save|write)", flag) or re.match("Write|Save|Draw ", option.help or ""):
            assert option.is_flag or isinstance(option.type, OutputPath), flag
        if isinstance(option.type, click.Path | click.File):
            assert isinstance(option.type, InputPath | OutputPath) or flag in PLAIN_PATHS, flag


def test_every_output_of_every_command_is_refused_where_it_would_do_harm(cli, contents):
    Path("folder").mkdir()
    Path("folder/in.csv").write_text("precious")
    before, tried = contents(), 0

    def refused(name, *words):
        result = cli(*name.split(), *words)
        assert result.exit_code == 2, (name, words)
        return result.output

    for name in COMMANDS:
        for output in options_of(name, OutputPath):
            flag, is_file = output.opts[0], output.type.file_okay
            for source in options_of(name, InputPath):
                target = "folder/in.csv" if is_file else "folder"
                if isinstance(source, click.Option):
                    words = source.opts[0], "folder/in.csv", flag, target
                    assert "the input" in refused(name, *words)
            part = "run/serving/experts.parquet" if is_file else "run/serving"
            assert "part of the run" in refused(name, flag, part)
            tried += 1
        for first, second in itertools.permutations(options_of(name, OutputPath), 2):
            same = {"plot": "x.png", "page": "x.html"}.get(first.name, "x.csv")
            assert "one file" in refused(name, first.opts[0], same, second.opts[0], f"./{same}")
    assert tried > 20
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate --predictions run/predictions.parquet --data teams.csv --out teams.csv", "over"),
        ("attribute-skills teams.csv --out ds/../teams.csv", "would overwrite"),
        ("attribute-skills teams.csv --out soft.csv", "would overwrite"),
        ("attribute-skills soft.csv --out teams.csv", "would overwrite"),
        ("attribute-skills teams.csv --out hard.csv", "would overwrite"),
        ("attribute-skills teams.csv --out ds/experts.parquet", "part of the data set"),
        ("attribute-skills ds --out ds/holders.csv", "inside the input data set"),
        ("attribute-skills own --out own/teams.parquet", "the input"),
        ("attribute-skills own --out own/experts.parquet", "inside the input data set"),
        ("recommend run --skills a --out teams.csv", "would overwrite"),
        ("study-groups formation/class.csv --size 3 --out formation/class.csv", "would overwrite"),
        ("compare run --out teams.csv", "would overwrite"),
        ("data stats ds --out run/report.html", "part of the run"),
        ("data import own/teams.parquet --out own --overwrite", "holds the input"),
        ("data import own --out own --overwrite", "would overwrite"),
        ("data import parent --out parent/ds --overwrite", "the input"),
        ("data generate --out run/training-data --overwrite", "part of the run"),
        ("export run --out run/embeddings --overwrite", "part of the run"),
        (f"{TRAIN} --data run/mine.csv --out run --overwrite", "holds the input"),
        (f"{TRAIN} --set data=run/mine.csv --out run --overwrite", "holds the input"),
        (f"{TRAIN} mine.yaml --out run --overwrite", "holds the input"),
        ("sweep mine.yaml --trials 1 --out run --overwrite", "holds the input"),
        (f"{ASSIGN} --previous teams.csv --save-weights teams.csv", "would overwrite"),
        (f"{ASSIGN} --previous teams.csv --pinned teams.csv --out teams.csv", "would overwrite"),
    ],
)
def test_inputs_are_spared_however_they_are_named(cli, contents, line, message):
    Path("soft.csv").symlink_to("teams.csv")
    Path("hard.csv").hardlink_to("teams.csv")
    Path("own").mkdir()
    shutil.copy("ds/teams.parquet", "own")
    shutil.copytree("ds", "parent/ds")
    shutil.copy("teams.csv", "run/mine.csv")
    Path("mine.yaml").write_text("data: run/mine.csv\nmodel: popularity\n")
    before = contents()
    result = cli(*line.split())
    assert result.exit_code == 2
    assert message in result.output
    assert contents() == before


@pytest.mark.parametrize(
    "lines",
    [
        [f"{STREAM} --state state.json --out staffed.csv"] * 2,
        [f"{ASSIGN} --out a.csv", f"{ASSIGN} --previous a.csv --out a.csv"],
        ["attribute-skills formation/teams.csv --out formation/teams.parquet"] * 2,
        ["compare run --out run/comparison.csv"] * 2,
        ["data import teams.csv --out ds --overwrite"],
        ["train run/config.yaml --out run --overwrite"],
        [
            f"{TRAIN} --data run --out run --overwrite",
            "train run/config.yaml --out run --overwrite",
        ],
    ],
)
def test_what_is_meant_to_be_rewritten_is(cli, place, lines):
    for line in lines:
        result = cli(*line.split())
        assert result.exit_code == 0, result.output
