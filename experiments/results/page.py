"""The results page and its pictures, from the recorded figures."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from experiments.results.figures import Entry, Figures
from experiments.results.pictures import Results, draw_changes, draw_models, draw_novelty
from experiments.results.plan import MODELS_PART, Cell, Plan, Row
from gnnteam.files import write_text
from gnnteam.metrics.significance import SIGNIFICANCE_LEVEL

NOT_RUN = "\N{EN DASH}"
OTHER_METRICS = ("recall@10", "map@10")
INTRODUCTION = f"""# Results

`python -m experiments.results DATA_FOLDER` writes this page; [experiments.md](experiments.md)
describes it. Figures are in percent. Each model has one configuration for all data sets and ranks
all experts for each test team. A dash ({NOT_RUN}) marks a cell that has not been run.

`path`, `knn`, `sage`, `gat`, `metapath2vec` and PECOS also read the titles of `patentsview-sample`,
`tmdb-5000` and `acl-anthology`, and the text and `group` of `kubernetes-keps`. The `opentf` sets
have only skills, so every figure beside a published one uses skills alone.
[Models](models.md#accuracy-by-shape-of-request) has the figures for other shapes of request.

PECOS is another project's extreme multi-label classifier: XR-Linear from `libpecos` 1.2.8, with its
default settings, on TF-IDF of those columns."""
STUDY_NOTE = f"""nDCG@10 of `{{model}}` on validation teams, and the change from its defaults.
A star marks a change with p < {SIGNIFICANCE_LEVEL} in a paired t-test over teams, with Holm's
correction in each column. Each cell is one seed, so the test does not cover chance in training."""


def write_results_page(plan: Plan, cells: Sequence[Cell], figures: Figures, docs: Path) -> None:
    results = {row: figures.column(MODELS_PART, row, plan.models) for row in plan.rows}
    blocks = [INTRODUCTION, *_model_sections(plan.models, results, docs)]
    for part, study in plan.studies.items():
        if own := [cell for cell in cells if cell.part == part]:
            blocks += [f"## {study.title}", STUDY_NOTE.format(model=study.model)]
            blocks += _study(own, figures, docs / "images" / f"results-{part}.png")
    blocks += ["## Data", _data_table(results)]
    write_text(docs / "results.md", "\n\n".join(filter(None, blocks)) + "\n")


def _model_sections(models: list[str], results: Results, docs: Path) -> list[str]:
    def table(text: Callable[[Entry], str], *more: Sequence[str]) -> str:
        lines = [
            [model, *(text(found[model]) if model in found else NOT_RUN for found in columns)]
            for model in models
        ]
        return _table(["Model", *(row.label for row in results)], [*lines, *more])

    def picture(name: str, draw: Callable[[Results, Path], None], text: str) -> str:
        path = docs / "images" / f"results-{name}.png"
        if not (finished := {row: found for row, found in results.items() if found}):
            return ""
        draw(finished, path)
        return _image(path, text)

    columns = results.values()
    machines = {result["hardware"] for found in columns for result in found.values()}
    return [
        "## nDCG@10 on test teams",
        "± is half the width of the 95% bootstrap interval over teams. The published figures are\n"
        "quoted from their authors, not measured here.\n"
        "[`seq2seq`](models.md#sequence-to-sequence) is our version of their transformer.",
        table(_with_margin, ["best published", *(str(row.published or "") for row in results)]),
        picture("models", draw_models, "nDCG@10 of each model on each data set"),
        "## Repeated and new teams",
        "A test team is repeated if exactly its members were a team in the model's history.",
        "### nDCG@10 on new teams",
        table(lambda result: _percent(result["new"])),
        "### nDCG@10 on repeated teams",
        table(lambda result: _percent(result["repeated"])),
        picture("new-teams", draw_novelty, "nDCG@10 on the teams that are no repeat"),
        "## Recall@10 and MAP@10",
        table(lambda result: " / ".join(_percent(result[m]) for m in OTHER_METRICS)),
        "## Training time",
        "Seconds from the split data to the tested model, with validation; in brackets, the\n"
        "processor's seconds. Where the two differ much, the machine was busy with other work.",
        table(lambda result: f"{result['seconds']:,.0f} ({result['cpu_seconds']:,.0f})"),
        f"Hardware: {'; '.join(sorted(machines))}." if machines else "",
    ]


def _study(cells: list[Cell], figures: Figures, picture: Path) -> list[str]:
    variants = list(dict.fromkeys(cell.variant for cell in cells))
    columns = {cell.row: figures.column(cell.part, cell.row, variants) for cell in cells}
    lines = [
        [name, *(_with_change(found.get(name)) for found in columns.values())] for name in variants
    ]
    table = _table(["Setting", *(row.label for row in columns)], lines)
    if not (finished := {row: found for row, found in columns.items() if found}):
        return [table]
    draw_changes(finished, picture)
    return [table, _image(picture, "The change in nDCG@10 under each setting")]


def _with_change(result: Entry | None) -> str:
    if result is None:
        return NOT_RUN
    if result.get("is_default"):
        return "the default"
    if "change" not in result:
        return _percent(result["ndcg@10"])
    star = "*" if result["significant"] else ""
    return f"{_percent(result['ndcg@10'])} ({100 * result['change']:+.1f}{star})"


def _data_table(results: Results) -> str:
    def line(row: Row, result: Entry | None) -> list[str]:
        if result is None:
            return [row.label, *[NOT_RUN] * 6]
        counts = (f"{result[key]:,}" for key in ("teams", "experts", "test_teams", "evaluated"))
        return [row.label, result["split"], *counts, _percent(result["repeated_share"])]

    header = ["Data", "Split", "Teams", "Experts", "Test teams", "Measured on", "Repeated"]
    known = {row: next(iter(found.values()), None) for row, found in results.items()}
    credits = {row.data: result["credit"] for row, result in known.items() if result}
    notes = [_escape(f"{name}: {credit}") for name, credit in credits.items() if credit]
    return "\n\n".join([_table(header, [line(*pair) for pair in known.items()]), *notes])


def _with_margin(result: Entry) -> str:
    low, high = result["interval"]
    return f"{_percent(result['ndcg@10'])} ±{_percent((high - low) / 2)}"


def _percent(share: float | None) -> str:
    return "no team" if share is None else f"{100 * share:.1f}"


def _image(path: Path, text: str) -> str:
    return f"![{text}](images/{path.name})"


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(_escape, line))} |" for line in (header, rule, *lines))


def _escape(text: str) -> str:
    return re.sub(r"([\\`*|<\[])", r"\\\1", " ".join(text.split()))
