"""Rents for the periods in which a whole role is short of time, from a linear program.

Subgradient steps find these slowly, since they have to rise for everybody at once. The program
takes each role's time as one stock, and knows nothing of persons, skills or budgets.
"""

import numpy as np
from scipy.sparse import coo_array, hstack

from gnnteam.formation.calendar import FULL_TIME
from gnnteam.formation.staffing.solver.clock import Clock
from gnnteam.formation.staffing.solver.instance import Instance


def shortage_rents(
    instance: Instance, worth: np.ndarray, fillable: np.ndarray, clock: Clock
) -> np.ndarray | None:
    """Person x period, or None if no role is short or the time runs out.

    Args:
        worth: for each project, of one seat.
        fillable: for each project, the most seats that it can fill.
    """
    groups = instance.model.groups
    members, draws = _stocks(instance)
    supply = np.array([instance.capacity[marks].sum(axis=0) for marks in members]) / FULL_TIME
    # To stay sparse, each row says how a stock's use and idle time change as a period begins.
    use, seats = _changes_in_use(instance, draws), np.diff(groups.first_seat)
    changes = np.diff(supply, prepend=0, append=0).ravel()
    if np.all((use @ seats - changes).cumsum() <= 1e-6) or clock.is_up():
        return None
    from scipy.optimize import linprog  # Slow to load.

    idle = np.arange(supply.size)
    begins = idle + idle // supply.shape[1]
    idling = _steps(begins, begins + 1, idle, np.ones(len(idle)), (len(changes), len(idle)))
    of_project = np.ones(len(seats)), (groups.project, np.arange(len(seats)))
    result = linprog(
        np.append(-worth[groups.project], np.zeros(len(idle))),
        A_ub=coo_array(of_project, (len(fillable), len(seats) + len(idle))),
        b_ub=fillable,
        A_eq=hstack([use, idling]),
        b_eq=changes,
        bounds=[*((0, most) for most in seats), *[(0, None)] * len(idle)],
        options={"time_limit": clock.seconds_left},
    )
    if clock.is_up() or not result.success:
        return None
    # The reduced cost of idle time is the rent of that stock in that period.
    rents = result.lower.marginals[len(seats) :].reshape(supply.shape).clip(0)
    return members.T @ rents / FULL_TIME


def _stocks(instance: Instance) -> tuple[np.ndarray, np.ndarray]:
    """Stock x person, for each role and for everybody; and stock x group, who must draw on it."""
    groups = [group for rules in instance.rules for group in rules.groups]
    roles = {group.role: group.having_role for group in groups}
    roles[None] = np.ones(len(instance.booked), bool)
    members, numbers = np.array(list(roles.values())), {role: n for n, role in enumerate(roles)}
    contains = ~(~members @ members.T)
    return members, contains[:, [numbers[group.role] for group in groups]]


def _changes_in_use(instance: Instance, draws: np.ndarray) -> coo_array:
    """A row per stock and cut, and a column per group: what one of its seats takes or frees."""
    projects, groups, cuts = instance.model.projects, instance.model.groups, len(instance.cuts)
    stock, group = np.nonzero(draws)
    up, down = (
        stock * cuts + edge[groups.project[group]] for edge in (projects.start, projects.stop)
    )
    shape = len(draws) * cuts, len(groups.project)
    return _steps(up, down, group, groups.units[group] / FULL_TIME, shape)


def _steps(
    up: np.ndarray, down: np.ndarray, columns: np.ndarray, sizes: np.ndarray, shape: tuple[int, int]
) -> coo_array:
    """A matrix that has each size in one row, and its negative in another."""
    return coo_array((np.append(sizes, -sizes), (np.append(up, down), np.tile(columns, 2))), shape)
