"""The best plan by trying every one, with the checker as the only judge of the rules."""

from datetime import date
from itertools import product

import numpy as np

from gnnteam.formation.checker.plans import PlanChecker
from gnnteam.formation.staffing import Assignment


def every_plan(problem):
    checker, plans = PlanChecker(problem.pool), [()]
    for project in problem.projects:
        teams = list(_teams(problem, project, checker))
        joined = (plan + team for plan in plans for team in teams)
        plans = [plan for plan in joined if _fits_in_time(problem, plan)]
    return plans


def _teams(problem, project, checker):
    people, seen = [None, *problem.pool.experts.ids], set()
    for team in product(people, repeat=len(project.seats)):
        rows = tuple(
            Assignment(
                project.id, seat.role, id_, project.start, project.end, project.allocation_of(seat)
            )
            for seat, id_ in zip(project.seats, team, strict=True)
        )
        if frozenset(rows) not in seen and not checker.faults([project], problem.bookings, rows):
            seen.add(frozenset(rows))
            yield rows


def _fits_in_time(problem, rows):
    capacity = dict(zip(problem.pool.experts.ids, problem.pool.numbers("capacity"), strict=True))
    for row in rows:
        own = [c for c in (*problem.bookings, *rows) if row.expert and c.expert == row.expert]
        for day in (claim.start for claim in own if row.start <= claim.start <= row.end):
            if (
                sum(c.allocation for c in own if c.start <= day <= c.end)
                > capacity[row.expert] + 1e-9
            ):
                return False
    return True


def goals(problem, rows, last=()):
    """Seats by priority, people kept, whole teams and skills covered."""
    checker = PlanChecker(problem.pool)
    seats = dict.fromkeys(sorted({p.priority for p in problem.projects}, reverse=True), 0)
    whole = missing = 0
    for project in problem.projects:
        team = [row for row in rows if row.project == project.id and row.expert]
        seats[project.priority] += len(team)
        whole += len(team) == len(project.seats)
        missing += sum(checker.missing(project, team).values())
    kept = _places(rows) & _places(last)
    return *seats.values(), len(kept), whole, -missing


def seats(problem, rows):
    """The filled seats of each priority, from the highest."""
    priority = {project.id: project.priority for project in problem.projects}
    filled = [priority[row.project] for row in rows if row.expert]
    return [filled.count(level) for level in sorted(set(priority.values()), reverse=True)]


def _places(rows):
    return {(row.project, row.role, row.allocation, row.expert) for row in rows if row.expert}


def score(problem, options, rows):
    pool, projects = problem.pool, [project.id for project in problem.projects]
    first, last = min(p.start for p in problem.projects), max(p.end for p in problem.projects)
    days = [date.fromordinal(day) for day in range(first.toordinal(), last.toordinal() + 1)]
    prices, total = (
        np.nan_to_num(pool.numbers("price") / np.nanmax(pool.numbers("price")), nan=1),
        0,
    )
    for person, cells in enumerate(pool.attributes.to_pylist()):
        own = [row for row in rows if row.expert == cells["id"]]
        for row in own:
            total += options.fit_weight * problem.fit[projects.index(row.project), person]
            total -= options.price_weight * prices[person]
        if own and options.load_weight:
            here = sum(
                (cells["since"] or "") <= str(day) <= (cells["until"] or "9") for day in days
            )
            bookings = [b for b in problem.bookings if b.expert == cells["id"]]
            booked = sum(
                min(
                    sum(b.allocation for b in bookings if b.start <= day <= b.end),
                    cells["capacity"],
                )
                for day in days
            )
            busy = booked + sum(row.allocation * ((row.end - row.start).days + 1) for row in own)
            time = cells["capacity"] * here
            total -= (
                options.load_weight * time / len(days) * ((busy / time) ** 2 - (booked / time) ** 2)
            )
    return total


def best(problem, options, last=()):
    """The best goals and score, and the most seats of any plan; or None if there is no plan."""
    plans = every_plan(problem)
    if not plans:
        return None
    most, fullest = (
        max(sum(seats(problem, p)) for p in plans),
        max(seats(problem, p) for p in plans),
    )
    ranked = [(goals(problem, p, last), p) for p in plans if seats(problem, p) == fullest]
    top = max(rank for rank, _ in ranked)
    return top, max(score(problem, options, p) for rank, p in ranked if rank == top), most
