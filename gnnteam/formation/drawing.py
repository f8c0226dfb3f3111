"""Pictures of a team in its network, of a Pareto front, and of profit against budget."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from textwrap import fill, shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gnnteam.errors import ConfigError
from gnnteam.formation.algorithms.network import TieGraph
from gnnteam.formation.answer import ComposedTeam, Formation
from gnnteam.formation.pool import Pool
from gnnteam.plots import PALETTE, save_figure, styled_figure

MOST_DRAWN, MOST_LABELLED = 500, 30
MOST_NEIGHBOURS = 30
MOST_PANELS = 6
GREY = "#C4C4C4"


def draw_team(pool: Pool, team: ComposedTeam, path: Path) -> None:
    """The team, the ties that hold it together, and its closest neighbours."""
    if pool.network is None:
        raise ConfigError("drawing a team needs a network; give --ties or past teams")
    names = team.members + team.connectors
    if not 0 < len(names) <= MOST_DRAWN:
        raise ConfigError(f"a team of {len(names)} cannot be drawn; the limit is {MOST_DRAWN}")
    people = _with_neighbours(pool.network, pool.experts.find(names).tolist())
    ties = np.array([tie[:2] for tie in pool.network.ties_among(people)], int).reshape(-1, 2)
    points = _layout(len(people), ties, len(names))
    tree = [[names.index(first), names.index(second)] for first, second, _ in team.ties]

    with styled_figure(9, 6.5) as figure:
        axes = figure.subplots()
        axes.add_collection(LineCollection(list(points[ties]), colors="#E0E0E0", linewidths=0.8))
        bold = [points[ends] for ends in tree]
        axes.add_collection(LineCollection(bold, colors="#444444", linewidths=2))
        roles = np.split(points, [len(team.members), len(names)])
        styles = zip(("member", "connector", "neighbour"), (*PALETTE[:2], GREY), "oso", strict=True)
        for group, (label, colour, marker) in zip(roles, styles, strict=True):
            if len(group):
                area = 150 if colour != GREY and len(names) <= MOST_LABELLED else 35
                axes.scatter(
                    group[:, 0], group[:, 1], area, colour, marker=marker, label=label, zorder=3
                )
        if len(names) <= MOST_LABELLED:
            for name, point in zip(names, points, strict=False):
                skills = ", ".join(team.marked_skills(name, team.covers))
                role = f" ({team.roles[name]})" if name in team.roles else ""
                text = f"{name}{role}\n{fill(shorten(skills, 70, placeholder=' …'), 26)}"
                _label(axes, text.strip(), point, -9, "top")
            for ends, (_, _, cost) in zip(bold, team.ties, strict=True):
                _label(axes, f"{cost:.3g}", ends.mean(axis=0), 0, "center")
            if any(set(team.covers[skill]) & set(who) for skill, who in team.inferred.items()):
                axes.set_title("* inferred from past teams, not declared", loc="right", fontsize=8)
        axes.margins(0.12)
        axes.set_axis_off()
        figure.legend(loc="outside lower center", ncols=3)
        save_figure(figure, path)


def draw_front(front: Formation, path: Path) -> None:
    """One panel for each pair of objectives, with teams numbered as in the result."""
    pairs = list(combinations(front.objectives, 2))[:MOST_PANELS]
    columns = min(len(pairs), 3)
    rows = -(-len(pairs) // columns)
    with styled_figure(max(7, 4 * columns), 4.3 * rows) as figure:
        for panel, pair in enumerate(pairs, start=1):
            axes = figure.add_subplot(rows, columns, panel)
            points = np.array([[team.objectives[name] for name in pair] for team in front.teams])
            if len(pairs) == 1:
                axes.step(*points.T, where="post", color=GREY, zorder=1)
            axes.scatter(*points.T, zorder=2)
            for number, point in enumerate(points[:MOST_LABELLED], start=1):
                axes.annotate(str(number), point, (4, 4), textcoords="offset points", fontsize=8)
            axes.set(xlabel=pair[0], ylabel=pair[1])
        proven = "complete" if front.teams[0].status == "optimal" else "as far as found"
        figure.suptitle(f"Pareto front, {proven}")
        save_figure(figure, path)


def draw_profits(
    budgets: Sequence[float], curves: Mapping[str, Sequence[float]], path: Path
) -> None:
    with styled_figure() as figure:
        axes = figure.subplots()
        for (method, profits), marker in zip(curves.items(), "os^vDx", strict=False):
            axes.plot(budgets, profits, marker=marker, fillstyle="none", label=method)
        axes.set(xlabel="budget", ylabel="profit")
        axes.legend()
        save_figure(figure, path)


def _label(axes: Axes, text: str, point: np.ndarray, rise: int, align: str) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    style = {"ha": "center", "va": align, "fontsize": 8, "bbox": box, "zorder": 4}
    axes.annotate(text, tuple(point), (0, rise), textcoords="offset points", **style)  # type: ignore[arg-type]


def _with_neighbours(network: TieGraph, team: list[int]) -> list[int]:
    """The team, then the most cheaply tied neighbours of each of its people."""
    people = dict.fromkeys(team)
    for person in team:
        arcs = network.arcs_from([person])
        closest = arcs[np.argsort(network.cost[arcs], kind="stable")]
        share = min(MOST_NEIGHBOURS // len(team), 6)
        people.update(dict.fromkeys(network.neighbours[closest[:share]].tolist()))
    return list(people)


def _layout(size: int, ties: np.ndarray, team_size: int) -> np.ndarray:
    """Points whose distances follow those along the ties, by stress majorisation."""
    from scipy.sparse.csgraph import shortest_path

    lengths = np.zeros((size, size))
    # The team's own ties are drawn longer, to leave room for its labels.
    lengths[ties[:, 0], ties[:, 1]] = np.where(ties.max(axis=1, initial=0) < team_size, 1.8, 1)
    wanted = shortest_path(lengths, directed=False)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() + 1
    weights = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    weights[:team_size, :team_size] *= 5
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    points = np.random.default_rng(0).normal(size=(size, 2))
    for _ in range(300):
        apart = np.linalg.norm(points[:, None] - points, axis=2)
        pull = weights * wanted / np.maximum(apart, 1e-9)
        points = inverse @ ((np.diag(pull.sum(axis=1)) - pull) @ points)
    return points
