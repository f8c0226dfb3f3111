"""Diverse rosters against the best individuals and random ones, and the gap to exhaustive search.

    python -m experiments.diversity.basketball DIR

DIR holds ``player_seasons.csv``, rows of FiveThirtyEight's nba-player-advanced-metrics.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from gnnteam.cli import options
from gnnteam.cli.output import print_json, print_rows
from gnnteam.data.tables import Column, read_table, write_table
from gnnteam.diversity import DiverseTeam, Pool, diverse_team, read_pool

ROSTER, LEAST_MINUTES = 12, 1000
RATES = ("P/36", "A/36", "R/36", "SB/36", "TS%", "3P%", "3PAr", "USG%")
WORTH = "Raptor WAR"
SMALL_POOL, SMALL_TEAM, SMALL_POOLS_PER_SEASON = 24, 6, 5
HEURISTICS: dict[str, dict[str, Any]] = {
    "grow one team": {"starts": 1, "swaps": False},
    "grow one team, swap": {"starts": 1},
    "20 starts, swap (default)": {},
}


def seasons(path: Path) -> Iterator[Pool]:
    """Each season's regular players. One who was traded counts where he played the most."""
    columns = [Column("player_id"), Column("year_id", "integer"), Column("Min", "number")]
    table = read_table(path, columns, keep_other=True).arrow.sort_by("Min")
    keys = zip(table["player_id"].to_pylist(), table["year_id"].to_pylist(), strict=True)
    table = table.take(list({key: row for row, key in enumerate(keys)}.values()))
    with tempfile.TemporaryDirectory() as folder:
        write_table(table, players := Path(folder) / "players.parquet")
        for year in sorted(set(table["year_id"].to_pylist())):
            yield read_pool(
                players,
                id_column="player_id",
                where=[f"year_id={year}", f"Min>={LEAST_MINUTES}"],
                tags=["pos"],
                high=RATES,
                relevance=WORTH,
            )


def rosters(pool: Pool, rng: np.random.Generator) -> Iterator[tuple[str, DiverseTeam]]:
    for _ in range(20):
        drawn = pool.items.names(rng.choice(len(pool), ROSTER, replace=False))
        yield "random", diverse_team(pool, ROSTER, include=drawn)
    yield "top 12 by WAR", diverse_team(pool, ROSTER, relevance_weight=1, starts=1)
    for weight in (0.5, 0.2, 0):
        yield f"relevance weight {weight}", diverse_team(pool, ROSTER, relevance_weight=weight)


def compare_rosters(pools: list[Pool], rng: np.random.Generator) -> list[dict[str, Any]]:
    measures = defaultdict(list)
    for pool in pools:
        for name, team in rosters(pool, rng):
            worth = sum(row["relevance"] for row in team.rows())
            measures[name].append((team.jaccard, len(team.traits), worth))
    names = ("Jaccard index", "traits covered", "total WAR")
    return [
        {"roster": name} | dict(zip(names, np.mean(values, axis=0).round(3), strict=True))
        for name, values in measures.items()
    ]


def gaps_to_exhaustive(pools: list[Pool], rng: np.random.Generator) -> list[dict[str, Any]]:
    gaps = defaultdict(list)
    for pool in pools * SMALL_POOLS_PER_SEASON:
        small = Pool.of(
            {
                pool.items.ids[item]: pool.trait_vocabulary.names(pool.trait_indexes(item))
                for item in rng.choice(len(pool), SMALL_POOL, replace=False)
            }
        )
        best = diverse_team(small, SMALL_TEAM, solver="exhaustive")
        for name, settings in HEURISTICS.items():
            team = diverse_team(small, SMALL_TEAM, solver="iterated", **settings)
            gaps[name].append(round(team.jaccard - best.jaccard, 9))
    return [
        {
            "solver": name,
            "pools": len(values),
            "optimal": values.count(0),
            "mean excess index": round(float(np.mean(values)), 4),
            "worst": round(max(values), 4),
        }
        for name, values in gaps.items()
    ]


@click.command(help=__doc__)
@click.argument("folder", type=options.FOLDER)
@options.seed
@options.as_json
def main(folder: Path, seed: int, as_json: bool) -> None:
    rng = np.random.default_rng(seed)
    pools = list(seasons(folder / "player_seasons.csv"))
    tables = {"rosters": compare_rosters(pools, rng), "gaps": gaps_to_exhaustive(pools, rng)}
    if as_json:
        print_json(tables)
        return
    sizes = sorted(map(len, pools))
    click.echo(f"Means over {len(pools)} seasons of {sizes[0]} to {sizes[-1]} players")
    print_rows(tables["rosters"])
    click.echo(f"\n{SMALL_TEAM} of {SMALL_POOL} random players, against exhaustive search")
    print_rows(tables["gaps"])


if __name__ == "__main__":
    main()
