import json
import shutil

import pytest
import yaml
from click.testing import CliRunner

import gnnteam
from experiments.results.__main__ import ROOT, main
from experiments.results.measuring import measure_cell
from experiments.results.page import NOT_RUN
from experiments.results.plan import Plan, list_cells
from experiments.results.store import Store
from gnnteam.devices import CPU
from gnnteam.models.registry import MODELS

PLAN = {
    "rows": [{"data": "named", "split": "random", "published": "1.5 (theirs)", "studied": True}],
    "first": ["knn"],
    "studies": {
        "ablation": {
            "title": "Ablation",
            "model": "knn",
            "variants": [{"model.neighbours": 1}, {"model.neighbours": 300}],
        }
    },
}


@pytest.fixture
def place(tmp_path):
    for seed, name in enumerate(("named", "other")):
        gnnteam.save(gnnteam.generate(300, seed=seed), tmp_path / "data" / name)
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(PLAN))
    return tmp_path


def run(place, *arguments):
    folders = [f"--{name}={place / name}" for name in ("work", "docs")]
    given = [str(place / "data"), f"--plan={place / 'plan.yaml'}", *folders, "--json", *arguments]
    return CliRunner().invoke(main, given, catch_exceptions=False)


def cells_of(place):
    return list_cells(Plan.read(place / "plan.yaml", place / "data"), place / "data")


def test_the_page_has_the_figure_of_a_full_run_and_no_cell_runs_twice(place):
    ran = json.loads(run(place, "--models", "knn").stdout)["ran"]
    assert ran == [
        "knn on named, random (default)",
        "knn on other, auto (default)",
        "knn on named, random (model.neighbours=1)",
    ]
    settings = {"wandb.mode": "disabled"}
    full = gnnteam.train(
        place / "data/named", model="knn", split="random", out=place / "run", settings=settings
    )
    result = Store(place / "work").read(cells_of(place)[0])
    assert result["test"]["ndcg@10"] == pytest.approx(full.metrics["test"]["ndcg@10"])
    page = (place / "docs/results.md").read_text()
    assert f"| knn | {100 * full.metrics['test']['ndcg@10']:.1f} ±" in page
    assert f"| sage | {NOT_RUN} | {NOT_RUN} |" in page
    assert "| model.neighbours=300 | the default |" in page
    assert len(list((place / "docs/images").iterdir())) == page.count("](images/") == 3
    assert json.loads(run(place, "--models", "knn").stdout)["ran"] == []


def test_figures_outlast_the_work_folder_until_their_cells_run_again(place):
    page = place / "docs/results.md"
    run(place, "--models", "knn")
    first = page.read_text()
    shutil.rmtree(place / "work")
    run(place, "--page-only")
    assert page.read_text() == first

    gnnteam.save(gnnteam.generate(300, seed=9), place / "data/named", overwrite=True)
    run(place, "--models", "knn", "--parts", "models", "--sets", "named")
    before, after = (
        next(line for line in text.splitlines() if line.startswith("| knn |")).split("|")[2:4]
        for text in (first, page.read_text())
    )
    assert before[0] != after[0]
    assert before[1] == after[1]
    studies = [
        text.split("## Ablation")[1].split("## Data")[0] for text in (first, page.read_text())
    ]
    assert studies[0] == studies[1]


def test_a_cell_that_another_process_holds_is_passed_over(place):
    with Store(place / "work").claim(cells_of(place)[0]) as ours:
        done = run(place, "--models", "knn", "--parts", "models", "--sets", "named@random")
    assert ours
    assert json.loads(done.stdout)["ran"] == []


def test_changed_data_gets_new_cells(place):
    before = cells_of(place)
    gnnteam.save(gnnteam.generate(300, seed=9), place / "data/named", overwrite=True)
    for old, new in zip(before, cells_of(place), strict=True):
        assert (old.key == new.key) == (old.row.data == "other")


def test_a_misspelt_filter_is_refused(place):
    assert "did you mean 'sage'" in run(place, "--models", "sagee").stderr


def test_the_shipped_plan_fits_the_models(tmp_path):
    gnnteam.save(gnnteam.generate(50), tmp_path / "tmdb-5000")
    cells = list_cells(Plan.read(ROOT / "experiments/results.yaml", tmp_path), tmp_path)
    assert cells[0].config.model.name == "path"
    assert {cell.model for cell in cells if cell.tested} == {*MODELS, "seq2seq", "PECOS"}
    assert {cell.part for cell in cells} == {"models", "ablation", "samplers"}


def test_a_borrowed_encoder_changes_no_figure(place, caplog):
    quick = {"train.epochs": 1, "train.max_epoch_teams": 30, "encoder.train.epochs": 1}
    study = {"title": "Ablation", "model": "path", "variants": []}
    plan = PLAN | {"studies": {"ablation": study}, "settings": {"path": quick}}
    (place / "plan.yaml").write_text(yaml.safe_dump(plan))
    [cell] = [cell for cell in cells_of(place) if cell.part == "ablation"]
    encoder = Store(place / "work").encoder(cell)
    with caplog.at_level("INFO", "gnnteam"):
        own, borrowed = (measure_cell(cell, CPU, encoder) for _ in range(2))
    assert own["valid_per_team"] == borrowed["valid_per_team"]
    assert caplog.text.count(f"{cell.config.encoder.model.name} epoch") == 1
