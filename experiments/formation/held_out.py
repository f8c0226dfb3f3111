"""How well composed teams match the real held-out ones. The folder is a trained run.

The pool and the model have seen the same teams, and no held-out team. A request has those of a
held-out team's skills that a past team had, and a team with none is left out. A method that gives
no team scores zero.
"""

import logging
import math
from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from experiments.formation.common import parser_for, timed
from gnnteam.cli.output import print_rows
from gnnteam.data.incidence import column_counts
from gnnteam.data.loading import load
from gnnteam.data.teams import Teams
from gnnteam.devices import CPU
from gnnteam.formation import Request, form, pool_from_teams
from gnnteam.formation.remedies import NoTeamError
from gnnteam.formation.solvers.classical import CLASSICAL
from gnnteam.progress import progress
from gnnteam.runs.composing import Composer
from gnnteam.runs.run import Run

RESAMPLES = 2000
DEFAULT, INDEPENDENT = "form RUN", "independent chances"

Row = dict[str, Any]


class BeforeValidation(Run):
    """A tested state without the validation teams, which joined it last."""

    @cached_property
    def teams(self) -> Teams:  # type: ignore[override]
        return super().teams.take(np.arange(len(super().teams) - self.manifest.teams.valid))


def held_out_teams(run: Run, validation: bool, data: str | None) -> Teams:
    if validation:
        seen = Run(run.path, "tested", CPU).teams
        return seen.take(np.arange(len(run.teams), len(seen)))
    if data is None:
        return run.test_teams
    teams = load(data)
    return teams.take(np.flatnonzero(teams.years > np.nanmax(run.teams.years)))


def requests_of(past: Teams, held_out: Teams, count: int, seed: int) -> list[Row]:
    """Some of the teams, each with only the skills that a past team had."""
    known = past.skill_vocabulary.take(np.flatnonzero(column_counts(past.skills)))
    rows = held_out.take(np.random.default_rng(seed).permutation(len(held_out))[:count])
    teams = rows.to_table().to_pylist()
    for team in teams:
        team["skills"] = tuple(skill for skill in team["skills"] if known.find([skill])[0] >= 0)
    return [team for team in teams if team["skills"]]


def methods_of(run: Run, with_classical: bool) -> dict[str, Any]:
    """For each method, a function from a held-out team to the teams that it composes."""
    composer = Composer.of(run)
    # In this pool, everybody holds each skill of every team that they were on.
    generous = pool_from_teams(run.teams, min_skill_teams=1)

    def described(team: Row) -> Any:
        text = "\n".join(filter(None, (team.get("title"), team.get("text")))) or None
        given = {name: team[name] for name in run.teams.context if team.get(name)}
        return composer.form(team["skills"], text, choose_skills=False, given=given)

    def classical(solver: str, team: Row) -> Any:
        return form(generous, Request(team["skills"]), solver=solver, top=1)

    unlearned = replace(composer, run=None)
    methods = {
        DEFAULT: lambda team: composer.form(team["skills"]),
        INDEPENDENT: lambda team: form(
            generous, Request(team["skills"]), run.score(team["skills"])
        ),
        "form DATA": lambda team: unlearned.form(team["skills"]),
    }
    if run.scorer.uses_text or run.teams.context:
        methods["form RUN, with text and context"] = described
    if with_classical:
        methods["lightest tree"] = partial(classical, "auto")
        methods |= {solver: partial(classical, solver) for solver in CLASSICAL}
    return methods


def measure(methods: dict[str, Any], requests: list[Row]) -> dict[str, np.ndarray]:
    """For each method, a row per request: F1, size, share of skills covered and CPU seconds."""
    records = defaultdict(list)
    for name, method in methods.items():
        for real in progress([*requests[:1], *requests], name):
            try:
                result, seconds = timed(method, real)
            except NoTeamError:
                records[name].append([0, math.nan, 0, math.nan])
                continue
            team = result.teams[0]
            people, members = {*team.members, *team.connectors}, set(real["members"])
            f1 = 2 * len(people & members) / (len(people) + len(members))
            covered = 1 - len(team.uncovered) / len(team.covers)
            records[name].append([f1, len(people), covered, seconds])
    # The first request built the indexes.
    return {name: np.array(rows[1:]) for name, rows in records.items()}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--validation", action="store_true", help="in place of the test teams")
    parser.add_argument("--data", help="hold out all of its teams that are newer than the run's")
    parser.add_argument("--classical", action="store_true", help="measure those solvers too")
    arguments = parser.parse_args()
    logging.getLogger("gnnteam").setLevel(logging.ERROR)
    run = (BeforeValidation if arguments.validation else Run)(arguments.folder, "tested", CPU)
    held_out = held_out_teams(run, arguments.validation, arguments.data)
    requests = requests_of(run.teams, held_out, arguments.requests, arguments.seed)
    records = measure(methods_of(run, arguments.classical), requests)

    real_size = np.mean([len(team["members"]) for team in requests])
    print(f"{len(requests)} requests, whose real teams have {real_size:.2f} members")
    draws = np.random.default_rng(0).integers(len(requests), size=(RESAMPLES, len(requests)))
    baseline, rows = records[INDEPENDENT][:, 0], []
    for name, record in records.items():
        f1, size, covered, seconds = record.T
        low, high = np.percentile(
            f1[draws].mean(axis=1) / baseline[draws].mean(axis=1), [2.5, 97.5]
        )
        rows.append(
            {
                "method": name,
                "F1 %": 100 * f1.mean(),
                "F1 ratio (95%)": f"{f1.mean() / baseline.mean():.2f} ({low:.2f}-{high:.2f})",
                "size": np.nanmean(size),
                "covered %": 100 * covered.mean(),
                "no team": int(np.isnan(size).sum()),
                "median s": np.nanmedian(seconds),
                "90% s": np.nanpercentile(seconds, 90),
            }
        )
    print_rows(rows)


if __name__ == "__main__":
    main()
