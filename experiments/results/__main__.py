"""Regenerate the results page: ``python -m experiments.results DATA_FOLDER``."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click
import torch

from experiments.peers.peer import ENVIRONMENTS
from experiments.results.figures import FILE, Figures
from experiments.results.measuring import measure_cell, measure_peer
from experiments.results.page import write_results_page
from experiments.results.plan import Cell, Plan, list_cells, logger
from experiments.results.store import Store
from gnnteam.cli import options
from gnnteam.cli.output import print_json
from gnnteam.devices import choose_device
from gnnteam.errors import ConfigError, GnnteamError, did_you_mean
from gnnteam.progress import log_to_standard_error

ROOT = Path(__file__).parents[2]


@click.command()
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--plan",
    "plan_file",
    type=options.INPUT_FILE,
    default=ROOT / "experiments/results.yaml",
    help="What to run.",
)
@click.option(
    "--work", type=options.FOLDER, default=ROOT / "runs/results", help="Keeps finished cells."
)
@click.option(
    "--docs", type=options.FOLDER, default=ROOT / "docs", help="Gets the page, images/ and figures."
)
@click.option("--models", metavar="A,B", help="Run only these models.")
@click.option(
    "--sets", metavar="A,B", help="Run only these folders, or rows: NAME@SPLIT, NAME@foldK."
)
@click.option("--parts", metavar="A,B", help="Run only these of models, ablation and samplers.")
@click.option(
    "--redo", is_flag=True, help="First forget the chosen cells, as after a change of code."
)
@click.option("--page-only", is_flag=True, help="Run nothing, and write the page.")
@click.option("--peers", type=options.FOLDER, default=ENVIRONMENTS, help="The peers' environments.")
@options.gpu
@options.as_json
def main(
    data_folder: Path,
    plan_file: Path,
    work: Path,
    docs: Path,
    redo: bool,
    page_only: bool,
    peers: Path,
    gpu: str | None,
    as_json: bool,
    **filters: str | None,
) -> None:
    """Run the cells that are missing, the most important first, and write the results page."""
    log_to_standard_error()
    try:
        plan, store = Plan.read(plan_file, data_folder), Store(work)
        cells = list_cells(plan, data_folder)
        chosen = [] if page_only else _choose(cells, filters)
        for cell in chosen if redo else []:
            store.forget(cell)
        ran, failed = _run(chosen, store, choose_device(gpu), peers)
        figures = Figures.read(docs / FILE)
        figures.take_in(cells, store)
        figures.write(docs / FILE)
        write_results_page(plan, cells, Figures.read(docs / FILE), docs)
        missing = sum(store.read(cell) is None for cell in cells)
    except (GnnteamError, OSError) as error:
        raise click.ClickException(str(error)) from error
    page = docs / "results.md"
    if as_json:
        print_json({"page": str(page), "ran": ran, "failed": failed, "missing": missing})
    else:
        click.echo(f"Ran {len(ran)} cells; {work} lacks {missing} of {len(cells)}. Page: {page}")
    if failed:
        raise click.ClickException(f"these cells failed: {'; '.join(failed)}")


def _row_names(cell: Cell) -> set[str]:
    row = cell.row
    return {row.data, f"{row.data}@{row.split if row.fold is None else f'fold{row.fold}'}"}


FILTERS: dict[str, Callable[[Cell], set[str]]] = {
    "models": lambda cell: {cell.model},
    "sets": _row_names,
    "parts": lambda cell: {cell.part},
}


def _choose(cells: list[Cell], filters: dict[str, str | None]) -> list[Cell]:
    chosen = cells
    for option, text in filters.items():
        if text is None:
            continue
        wanted, names = {name.strip() for name in text.split(",")}, FILTERS[option]
        known = sorted(set().union(*map(names, cells)))
        if unknown := min(wanted.difference(known), default=None):
            raise ConfigError(
                f"--{option}: the plan has no {unknown!r}{did_you_mean(unknown, known)}; "
                f"it has {', '.join(known)}"
            )
        chosen = [cell for cell in chosen if wanted & names(cell)]
    return chosen


def _run(
    cells: Sequence[Cell], store: Store, device: torch.device, peers: Path
) -> tuple[list[str], list[str]]:
    """The cells that this process finished, and those that failed, which stop no other."""
    ran, failed = [], []
    for cell in cells:
        with store.claim(cell) as ours:
            if not ours:
                continue
            logger.info("Running %s", cell)
            try:
                if cell.peer:
                    result = measure_peer(cell, peers)
                else:
                    result = measure_cell(cell, device, store.encoder(cell))
            except Exception as error:
                logger.warning("%s failed: %r", cell, error)
                failed.append(str(cell))
                continue
            store.write(cell, result)
            ran.append(str(cell))
            if cell.tested:
                logger.info("%s: test nDCG@10 %.2f%%", cell, 100 * result["test"]["ndcg@10"])
    return ran, failed


if __name__ == "__main__":
    main()
