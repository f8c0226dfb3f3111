"""A made-up firm's exports, calendar and next quarter, built on generated teams."""

from collections import Counter
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from gnnteam.data.incidence import column_counts, row_indexes
from gnnteam.data.teams import Teams

ROLES = "Lead", "Developer", "Developer", "Designer"
SEATS_BY_ROLE = Counter(ROLES)
SEATS = "; ".join(f"{role}={count}" for role, count in SEATS_BY_ROLE.items())
QUARTER = date(2030, 1, 7), date(2030, 3, 29)
TIMESHEET_ROWS_PER_SEAT, PROJECTS_PER_CLIENT, MATRIX_SKILLS = 4, 50, 100
PEOPLE_PER_UPCOMING_PROJECT, BOOKED_SHARE = 40, 0.3


def firm_tables(teams: Teams, rng: np.random.Generator) -> dict[str, pa.Table]:
    """By their paths, without the ending."""
    projects, people = _projects(teams, rng), pa.array(teams.expert_vocabulary.ids)
    roles = pa.array(ROLES).take(rng.integers(len(ROLES), size=len(people)))
    seats = np.arange(teams.members.nnz).repeat(TIMESHEET_ROWS_PER_SEAT)
    project, person = row_indexes(teams.members)[seats], teams.members.indices[seats]
    timesheet = {
        "Project": projects["Project"].take(project),
        "Employee ID": people.take(person),
        "Role": roles.take(person),
        "Hours": rng.integers(1, 120, len(seats)),
    }
    rates = rng.integers(500, 1200, len(people))
    booked = people.filter(rng.random(len(people)) < BOOKED_SHARE)
    return {
        "exports/projects": projects,
        "exports/timesheet": pa.table(timesheet),
        "exports/hr": pa.table({"Employee ID": people, "Role": roles, "Day rate": rates}),
        "exports/skills": _skills_matrix(teams, rng),
        "bookings": pa.table({"Employee ID": booked, **_periods(len(booked), rng)}),
        "quarter": _quarter(teams, projects, rng),
    }


def _projects(teams: Teams, rng: np.random.Generator) -> pa.Table:
    table = teams.to_table()
    clients = rng.integers(len(teams) // PROJECTS_PER_CLIENT, size=len(teams))
    return pa.table(
        {
            "Project": table["id"],
            "Client": [f"Client {number}" for number in clients],
            "Description": table["title"],
            "Tags": table["skills"],
            "Start": [f"{year:.0f}-06-01" for year in teams.years],
        }
    )


def _skills_matrix(teams: Teams, rng: np.random.Generator) -> pa.Table:
    """People declare those of the commonest skills that they have used most."""
    common = np.argsort(-column_counts(teams.skills), kind="stable")[:MATRIX_SKILLS]
    uses = (teams.members.T @ teams.skills[:, common]).toarray()
    levels = rng.integers(1, 6, uses.shape)
    is_empty = uses < uses.max(1, keepdims=True).clip(min=1) / 2
    names = teams.skill_vocabulary.names(common)
    columns = {name: pa.array(levels[:, n], mask=is_empty[:, n]) for n, name in enumerate(names)}
    return pa.table({"Employee ID": teams.expert_vocabulary.ids, **columns})


def _quarter(teams: Teams, projects: pa.Table, rng: np.random.Generator) -> pa.Table:
    like = projects.slice(len(projects) - teams.num_experts // PEOPLE_PER_UPCOMING_PROJECT)
    return pa.table(
        {
            "Project": [f"Next {number}" for number in range(len(like))],
            "Client": like["Client"],
            "Roles": [SEATS] * len(like),
            "Skills": [tags[:2] for tags in like["Tags"].to_pylist()],
            **_periods(len(like), rng),
        }
    )


def _periods(count: int, rng: np.random.Generator) -> dict[str, list[str]]:
    """Of four weeks, within the quarter."""
    starts = [QUARTER[0] + timedelta(weeks=int(week)) for week in rng.integers(8, size=count)]
    return {"Start": list(map(str, starts)), "End": [str(day + timedelta(25)) for day in starts]}
