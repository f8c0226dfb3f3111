"""The problem that results when a remedy is taken."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from gnnteam.data.vocabulary import FoldedVocabulary, Vocabulary
from gnnteam.formation.pool import Pool
from gnnteam.formation.roles import Roles
from gnnteam.formation.staffing.plan import Hire, Remedy
from gnnteam.formation.staffing.problem import Project, Seat, StaffingProblem


def apply_remedy(problem: StaffingProblem, remedy: Remedy) -> StaffingProblem:
    """A hire joins the pool under the id that the remedy's team has for them, with a fit of 0."""
    kept = [
        row for row, project in enumerate(problem.projects) if project.id not in remedy.projects
    ]
    projects = tuple(_changed(problem.projects[row], remedy) for row in kept)
    bookings = tuple((Counter(problem.bookings) - Counter(remedy.bookings)).elements())
    pool, fit = problem.pool, None if problem.fit is None else problem.fit[kept]
    if remedy.hire:
        pool = _with_hire(pool, problem.roles, remedy.hire)
        fit = None if fit is None else np.pad(fit, ((0, 0), (0, 1)))
    return StaffingProblem(pool, projects, bookings, fit)


def id_for_hire(pool: Pool) -> str:
    name = "new hire"
    while pool.experts.find([name])[0] >= 0:
        name += "*"
    return name


def _changed(project: Project, remedy: Remedy) -> Project:
    if project.id != remedy.project:
        return project
    if remedy.start and remedy.end:
        project = replace(project, start=remedy.start, end=remedy.end)
    if remedy.budget is not None:
        limits = {**project.rules.limits, "price": remedy.budget}
        project = replace(project, rules=replace(project.rules, limits=limits))
    if remedy.pins:
        pinned = (*project.rules.with_members, *remedy.pins)
        project = replace(project, rules=replace(project.rules, with_members=pinned))
    if remedy.allocation is not None:
        project = with_allocation(project, remedy.role, remedy.allocation)
    return project


def with_allocation(project: Project, role: str | None, most: float) -> Project:
    """The project, in which no seat of this role takes more than ``most``."""
    key = FoldedVocabulary.key
    seats = (
        Seat(seat.role, min(project.allocation_of(seat), most))
        if key(seat.role or "") == key(role or "")
        else seat
        for seat in project.seats
    )
    return replace(project, seats=tuple(seats))


def _with_hire(pool: Pool, roles: Roles | None, hire: Hire) -> Pool:
    id_, skills = id_for_hire(pool), pool.skills.grown(FoldedVocabulary(tuple(hire.skills)))
    own_levels = np.array([1.0 if level is None else level for level in hire.skills.values()])
    levels = _with_column(pool.levels, len(skills), skills.find(hire.skills), own_levels)
    inferred = pool.inferred
    if inferred is not None:
        inferred = _with_column(inferred, len(skills), np.zeros(0, int), np.zeros(0))
    if roles is not None:
        rows = roles.find([hire.role] if hire.role else [])
        roles = Roles(
            roles.names, _with_column(roles.shares, len(roles.names), rows, np.ones(len(rows)))
        )
    row = {"id": pa.array([id_]), "capacity": pa.array([float(hire.allocation)])}
    for name, day in ("since", hire.start), ("until", hire.end):
        as_text = pool.has(name) and not pa.types.is_temporal(pool.attributes[name].type)
        row[name] = pa.array([str(day) if as_text else day])
    if hire.price is not None:
        row["price"] = pa.array([float(hire.price)])
        pool = pool.with_numbers("price", pool.numbers("price"))
    if pool.has("capacity"):
        pool = pool.with_numbers("capacity", pool.numbers("capacity"))
    for attribute, value in hire.attributes.items():
        name, like = pool.column_name(attribute), int(pool.having(attribute, value).argmax())
        row.setdefault(name, pool.attributes[name].slice(like, 1))
    attributes = pa.concat_tables([pool.attributes, pa.table(row)], promote_options="permissive")
    counts = None if pool.team_counts is None else np.append(pool.team_counts, 0)
    return replace(
        pool,
        experts=Vocabulary((*pool.experts.ids, id_)),
        skills=skills,
        levels=levels,
        inferred=inferred,
        attributes=attributes,
        roles=roles,
        team_counts=counts,
        network=None,
    )


def _with_column(matrix: csr_array, height: int, rows: np.ndarray, values: np.ndarray) -> csr_array:
    grown = matrix.copy()
    grown.resize((height, matrix.shape[1]))
    return csr_array(hstack([grown, csr_array((values, (rows, 0 * rows)), (height, 1))], "csr"))
