"""Everybody's learned fit to every project, scored in batches."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from gnnteam.formation import Pool
from gnnteam.formation.calendar import Calendar, to_units
from gnnteam.formation.staffing import Assignment, Project
from gnnteam.formation.staffing.reading.projects import ProjectRow
from gnnteam.recommend.query import Query
from gnnteam.settings import validated

if TYPE_CHECKING:
    from gnnteam.runs.composing import Composer

_CHANCES_AT_ONCE = 5_000_000


def skill_fit(pool: Pool, projects: Sequence[Project]) -> np.ndarray:
    """Project x person, without past teams: the share of its skills held, weighed by level."""
    fit = np.zeros((len(projects), len(pool)), np.float32)
    highest = pool.levels.data.max(initial=1)
    for row, project in zip(fit, projects, strict=True):
        skills = pool.skills.find(project.rules.skills)
        for people, levels in map(pool.holders, skills[skills >= 0]):
            row[people] += levels / highest / len(skills)
    return fit


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """A project is scored for each of its roles, and its notes would be logged every time."""
    seen, thread = set(), threading.get_ident()

    def is_new(record: logging.LogRecord) -> bool:
        if record.thread != thread:
            return True
        was_seen = record.getMessage() in seen
        seen.add(record.getMessage())
        return not was_seen

    logger = logging.getLogger("gnnteam.recommend.recommender")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


@_each_warning_once()
def learned_fit(
    composer: "Composer",
    rows: Sequence[ProjectRow],
    projects: Sequence[Project],
    calendar: Calendar,
    last: Sequence[Assignment],
) -> np.ndarray:
    """Project x person: the chance of being on such a team, in the best role that they can fill.

    So that members suit each other, it is the mean of the chance alone and of that beside the
    project's core: its pinned and earlier members, or else its likeliest free person.
    """
    pool = composer.pool
    if pool.team_counts is None or composer.teams is None:
        return skill_fit(pool, projects)
    queries = [
        validated(Query, skills=tuple(row.skills), text=row.description or None, given=row.given)
        for row in rows
    ]
    fit = _best_chances(composer, queries, projects)
    has_past = pool.team_counts > 0
    cores = list(_cores(pool, projects, calendar, last, fit, has_past))
    joined = [
        query.model_copy(update={"with_members": tuple(pool.experts.names(core))})
        for query, core in zip(queries, cores, strict=True)
    ]
    beside = _best_chances(composer, joined, projects)
    for alone, together, core in zip(fit, beside, cores, strict=True):
        together[core] = alone[core]
        # A newcomer has worked with nobody, which is no sign that they would not suit.
        alone[has_past] = (alone[has_past] + together[has_past]) / 2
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


def _cores(
    pool: Pool,
    projects: Sequence[Project],
    calendar: Calendar,
    last: Sequence[Assignment],
    fit: np.ndarray,
    has_past: np.ndarray,
) -> Iterator[np.ndarray]:
    """For each project, those beside whom the others are scored."""
    earlier = defaultdict(list)
    for seat in last:
        if seat.expert:
            earlier[seat.project].append(seat.expert)
    periods = [(each.start.toordinal(), each.end.toordinal() + 1) for each in projects]
    cuts = np.unique(periods)
    free = calendar.free_units(cuts)
    for project, period, chances in zip(projects, periods, fit, strict=True):
        first, after = np.searchsorted(cuts, period)
        least = min(map(project.allocation_of, project.seats))
        able = has_past & (free[first:after].min(axis=0) >= to_units(least))
        able[pool.find_experts(project.rules.without)] = False
        core = np.unique(pool.find_experts((*project.rules.with_members, *earlier[project.id])))
        core, hopeful = core[able[core]], chances * able
        yield core if len(core) or not hopeful.any() else hopeful.argmax(keepdims=True)
