"""Draw the results table of the README: ``python -m scripts.headline_plot``."""

from pathlib import Path

import numpy as np

from gnnteam.plots import PALETTE, save_figure, styled_figure

ROOT = Path(__file__).parents[1]
COLOURS = (PALETTE[-1], PALETTE[1], PALETTE[0])
BAR = 0.27


def results_table():
    section = (ROOT / "README.md").read_text(encoding="utf-8").split("\n## ")[1]
    header, _rule, *rows = (
        [cell.strip(" *") for cell in line.split("|")[1:-1]]
        for line in section.splitlines()
        if line.startswith("|")
    )
    return header[1:], {data: figures for data, *figures in rows}


def draw(path):
    methods, rows = results_table()
    places = np.arange(len(rows))
    with styled_figure(8, 3.2) as figure:
        axes = figure.add_subplot()
        for number, (method, colour) in enumerate(zip(methods, COLOURS, strict=True)):
            figures = [row[number] for row in rows.values()]
            heights = [float(each or 0) for each in figures]
            bars = axes.bar(places + (number - 1) * BAR, heights, BAR, color=colour, label=method)
            axes.bar_label(bars, figures, fontsize="small", padding=1)
        axes.set_xticks(places, [data.replace(", ", ",\n") for data in rows], fontsize="small")
        axes.set_ylabel("nDCG@10 in percent")
        axes.legend()
        save_figure(figure, path)


if __name__ == "__main__":
    draw(ROOT / "docs/images/headline.png")
