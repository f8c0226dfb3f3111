"""Everybody's learned fit to every project, scored in batches."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gnnteam.formation.staffing import Assignment, Project
from gnnteam.formation.staffing.reading.projects import ProjectRow
from gnnteam.recommend.query import Query
from gnnteam.settings import validated

if TYPE_CHECKING:
    from gnnteam.runs.composing import Composer

_CHANCES_AT_ONCE = 5_000_000


def learned_fit(
    composer: "Composer",
    rows: Sequence[ProjectRow],
    projects: Sequence[Project],
    last: Sequence[Assignment],
) -> np.ndarray | None:
    """Project x person: the chance of being on such a team, in the best role that they can fill.

    Where a project has members already, pinned or from the last plan, everybody else is scored as
    their teammate. ``None`` if there are no past teams to learn from.
    """
    if composer.teams is None:
        return None
    queries = [
        validated(Query, skills=tuple(row.skills), text=row.description or None, given=row.given)
        for row in rows
    ]
    fit = _best_chances(composer, queries, projects)
    members = _members(composer, projects, last)
    if started := [number for number, ids in enumerate(members) if ids]:
        joined = [queries[n].model_copy(update={"with_members": members[n]}) for n in started]
        beside = _best_chances(composer, joined, [projects[number] for number in started])
        for number, chances in zip(started, beside, strict=True):
            own = composer.pool.experts.find(members[number])
            chances[own] = fit[number, own]
            fit[number] = chances
    return fit


def _best_chances(
    composer: "Composer", queries: list[Query], projects: Sequence[Project]
) -> np.ndarray:
    """One batch for each role, of the projects that have such a seat."""
    pool = composer.pool
    numbers: dict[str | None, list[int]] = defaultdict(list)
    for number, project in enumerate(projects):
        for role in dict.fromkeys(seat.role for seat in project.seats):
            numbers[role].append(number)
    fit = np.zeros((len(projects), len(pool)), np.float32)
    step = max(_CHANCES_AT_ONCE // len(pool), 1)
    for role, all_asking in numbers.items():
        able = pool.require_roles().shares_of(role) > 0 if role else True
        for start in range(0, len(all_asking), step):
            asking = all_asking[start : start + step]
            chances = composer.chances([queries[number] for number in asking], [role])[:, 0]
            fit[asking] = np.maximum(fit[asking], chances * able)
    return fit


def _members(
    composer: "Composer", projects: Sequence[Project], last: Sequence[Assignment]
) -> list[tuple[str, ...]]:
    """Those of each project's pinned and earlier members whom the past teams know."""
    assert composer.teams is not None
    earlier = defaultdict(list)
    for seat in last:
        if seat.expert:
            earlier[seat.project].append(seat.expert)
    known, members = composer.teams.expert_vocabulary, []
    for project in projects:
        rules = project.rules
        ids = sorted({*rules.with_members, *earlier[project.id]}.difference(rules.without))
        members.append(
            tuple(id_ for id_, row in zip(ids, known.find(ids), strict=True) if row >= 0)
        )
    return members
