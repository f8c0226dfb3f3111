"""The pictures of the results page: a panel for each row of the plan."""

import math
from collections.abc import Mapping
from pathlib import Path

from experiments.peers.peer import PEERS
from experiments.results.figures import Column
from experiments.results.plan import Row
from gnnteam.evaluation.report.charts import Estimate, draw_estimates
from gnnteam.models.registry import BASELINES
from gnnteam.plots import save_figure, styled_figure

Results = dict[Row, Column]
PANELS_ACROSS = 3


def draw_models(results: Results, path: Path) -> None:
    panels = {
        row: {model: (result["ndcg@10"], *result["interval"]) for model, result in found.items()}
        for row, found in results.items()
    }
    _draw_panels(panels, "nDCG@10 in percent, with 95% intervals", path)


def draw_novelty(results: Results, path: Path) -> None:
    panels = {
        row: {
            model: (result["new"], *result["new_interval"])
            for model, result in found.items()
            if result["new_interval"]
        }
        for row, found in results.items()
    }
    _draw_panels(panels, "nDCG@10 on new teams in percent, with 95% intervals", path)


def draw_changes(results: Results, path: Path) -> None:
    panels = {
        row: {
            variant: (result["change"], *result["interval"])
            for variant, result in found.items()
            if "change" in result
        }
        for row, found in results.items()
    }
    _draw_panels(panels, "Change in validation nDCG@10 in points, with 95% intervals", path)


def _draw_panels(panels: Mapping[Row, Mapping[str, Estimate]], label: str, path: Path) -> None:
    across = min(PANELS_ACROSS, len(panels))
    down, bars = math.ceil(len(panels) / across), max(map(len, panels.values()))
    with styled_figure(2.5 + 4 * across, 0.4 + down * (0.9 + 0.25 * bars)) as figure:
        for place, (row, estimates) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(down, across, place)
            axes.set_title(row.label, fontsize="medium", loc="left")
            draw_estimates(axes, estimates, muted=(*BASELINES, *PEERS))
        figure.supxlabel(label, fontsize="medium")
        save_figure(figure, path)
