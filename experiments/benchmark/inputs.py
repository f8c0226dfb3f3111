"""Generated files for every feature. Commands and calls run in the folder that has them."""

import csv
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import gnnteam
from experiments.benchmark.firm import firm_tables
from experiments.importing.dblp_speed import ABSTRACT_WORDS, write_dump
from experiments.importing.git_speed import write_repository
from experiments.reviewers.speed import topical
from gnnteam.data.tables import write_table
from gnnteam.files import write_json
from gnnteam.store.folder import read_json

SEED = 20
REQUESTS, STREAMED = 200, 20


@dataclass(frozen=True)
class Inputs:
    """``size`` counts teams, and every other input is in proportion to it."""

    folder: Path
    size: int

    @cached_property
    def tasks(self) -> list[list[str]]:
        """The skills of some teams."""
        return read_json(self.folder / "tasks.json")

    @cached_property
    def team(self) -> list[str]:
        return read_json(self.folder / "team.json")

    @property
    def planned(self) -> str:
        """Somebody who has a seat in the firm's plan."""
        with (self.folder / "plan.csv").open(encoding="utf-8-sig") as file:
            return next(row["expert"] for row in csv.DictReader(file) if row["expert"])

    @cached_property
    def upcoming(self) -> list[dict[str, Any]]:
        """A project of four seats and six weeks for every 200 teams, spread over a year."""
        count = self.size // 200
        starts = [date(2030, 1, 1) + timedelta(365 * number // count) for number in range(count)]
        return [
            {"id": f"p{number}", "start": str(start), "end": str(start + timedelta(41))}
            | {"size": 4, "skills": skills[:3]}
            for number, (start, skills) in enumerate(zip(starts, cycle(self.tasks)))
        ]

    def write(self) -> None:
        rng, teams = np.random.default_rng(SEED), gnnteam.generate(self.size, seed=SEED)
        gnnteam.save(teams, self.folder / "teams")
        table = teams.to_table().select(["id", "skills", "members", "year"])
        asked = table.take(rng.integers(self.size, size=REQUESTS))
        write_json(self.folder / "tasks.json", asked["skills"].to_pylist())
        write_json(self.folder / "team.json", asked["members"][0].as_py())
        write_dump(self.folder / "dblp.json", 2 * self.size, ABSTRACT_WORDS)
        # Pairs grow tenfold, to 2,500 x 2,500 beside 20,000 teams.
        np.save(self.folder / "scores.npy", topical(round((312.5 * self.size) ** 0.5), rng))
        newer = gnnteam.generate(self.size // 10, seed=SEED + 1).to_table()
        write_repository(self.folder / "history.git", self.size)
        tables = {
            **firm_tables(teams, rng),
            "teams": table,
            "new": newer.select(["skills", "members"]),
            "requests": asked.select(["skills"]),
            "stream": asked.select(["skills"]).slice(0, STREAMED),
            "upcoming": pa.Table.from_pylist(self.upcoming),
            "class": _numbered(self.size // 10, ability=rng.normal(60, 15, self.size // 10)),
            "players": _numbered(self.size // 10, tags=_lists(rng, self.size // 10, 60, 6)),
            **_market(rng, self.size // 20),
            "programme": _programme(rng, self.size // 20),
        }
        for name, content in tables.items():
            write_table(content, self.folder / f"{name}.csv")
        firm = gnnteam.import_data(self.folder / "exports").teams.with_context(["Client"])
        gnnteam.save(firm, self.folder / "firm-teams")


def _numbered(count: int, **columns: Any) -> pa.Table:
    return pa.table({"id": [f"n{number}" for number in range(count)], **columns})


def _lists(rng: np.random.Generator, count: int, words: int, length: int) -> list[list[str]]:
    return [[f"w{word}" for word in rng.choice(words, length, False)] for _ in range(count)]


def _market(rng: np.random.Generator, count: int) -> dict[str, pa.Table]:
    prices, profits = rng.integers(10, 100, (2, count))
    return {
        "experts": _numbered(count, skills=_lists(rng, count, 100, 4), price=prices),
        "projects": _numbered(count, skills=_lists(rng, count, 100, 3), profit=profits),
    }


def _programme(rng: np.random.Generator, count: int) -> pa.Table:
    """Two days of sessions that last an hour."""
    starts = rng.integers(9 * 4, 20 * 4, count) * 15
    return _numbered(
        count,
        date=[str(date(2030, 6, 1) + timedelta(number % 2)) for number in range(count)],
        start=[f"{minute // 60:02}:{minute % 60:02}" for minute in starts],
        end=[f"{minute // 60 + 1:02}:{minute % 60:02}" for minute in starts],
        place=[f"room {room}" for room in rng.integers(10, size=count)],
        score=rng.integers(1, 100, count),
    )
