import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import gnnteam
from gnnteam.cli import main
from scripts import api_reference, cli_reference, config_reference

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))

each_page = pytest.mark.parametrize(
    "page", [README, ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: page.name
)


def read(page):
    return page.read_text(encoding="utf-8")


def code_blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)


def shell_lines(code):
    lines = code.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def check_options(words):
    """Fails on an unknown command or option. Nothing is run, and no file needs to exist."""
    context = click.Context(main)
    while isinstance(context.command, click.Group):
        _, (name, *words), _ = context.command.make_parser(context).parse_args(words)
        context = click.Context(context.command.get_command(context, name), context)
    context.command.make_parser(context).parse_args(words)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    ("page", "script"),
    [
        ("configuration.md", config_reference),
        ("commands.md", cli_reference),
        ("api.md", api_reference),
    ],
)
def test_a_generated_reference_is_current(page, script):
    remedy = f"python -m {script.__name__} > docs/{page}"
    assert read(ROOT / "docs" / page) == script.reference(), remedy


def test_every_public_name_is_explained():
    assert [name for name in gnnteam.__all__ if not getattr(gnnteam, name).__doc__] == []


def test_the_examples_of_extending_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WANDB_MODE", "disabled")
    names = {"__name__": "example"}
    for language, code in code_blocks(ROOT / "docs/extending.md"):
        if language == "python":
            exec(code, names)
    assert names["run"].metrics["test"]["ndcg@10"] > 0.1
    assert (tmp_path / "vectors/experts.parquet").exists()


def test_every_option_is_explained():
    contexts = cli_reference.commands(click.Context(main))
    options = [option for context in contexts for option in context.command.params]
    assert [o.opts for o in options if isinstance(o, click.Option) and not o.help] == []


@each_page
def test_links_between_pages_lead_somewhere(page):
    def is_broken(name, anchor):
        target = page.parent / name if name else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    prose = re.sub(r"^```.*?^```", "", read(page), flags=re.DOTALL | re.MULTILINE)
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    assert [link for link in links if is_broken(*link)] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in MANUAL if f"](docs/{page.name})" not in read(README)] == []


@each_page
def test_commands_are_shown_with_options_that_exist(page):
    for language, code in code_blocks(page):
        for program, *words in shell_lines(code) if language == "sh" else ():
            if program == "gnnteam":
                check_options(words)


@pytest.mark.parametrize("page", [README, ROOT / "docs/tutorial.md"], ids=lambda page: page.name)
def test_a_newcomer_can_follow(page, cli, tmp_path, monkeypatch):
    """``make`` would install and download, and ``serve`` would not return: they are only parsed."""

    def follow(program, *words):
        if program == "make":
            dry_run = ["make", "--dry-run", *words, f"PY={sys.executable}"]
            subprocess.run(dry_run, cwd=ROOT, check=True, capture_output=True)
        elif program != "gnnteam":
            assert (program, *words) == (".", ".venv/bin/activate")
        elif words[0] != "serve":
            result = cli(*words)
            assert result.exit_code == 0, (words, result.stderr)
            printed.extend(result.output.splitlines())

    printed = []
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for language, code in code_blocks(page):
        if language == "python":
            exec(code, {})
        else:
            for words in shell_lines(code):
                follow(*words)
    assert list(tmp_path.glob("runs/*/report.html"))
    # Figures and names may vary between machines, but these counts follow from the files.
    assert set(re.findall(r"^(?:Filled|Wrote) .*", read(page), re.MULTILINE)) <= set(printed)


def test_the_small_example_files_still_serve(cli, tmp_path, monkeypatch):
    """Users have these commands from the released tutorial."""
    lines = """
        data stats T/projects.csv
        train --data T/projects.csv --experts T/people.csv --model knn --out agency
        recommend agency --text "a mobile app with payments" --region Oslo
        form agency --skills "javascript; branding; security" --max-size 3 --budget 280 \\
            --skill-table T/skills.csv --out web-shop.csv
        data import T/new-projects.csv --column skills=Needs --column members=Crew --out new
        update agency --data new
        recommend agency --skills speech -k 2
    """
    monkeypatch.chdir(tmp_path)
    (tmp_path / "T").symlink_to(ROOT / "examples/tutorial")
    results = [cli(*words) for words in shell_lines(lines)]
    assert [result.stderr for result in results if result.exit_code] == []
    assert "developer-9" in results[-1].stdout
