"""Staffing on planted problems: quality against the bound, baselines, and re-planning.

python -m experiments.formation.staffing shapes [year large ...] [--seeds 1 2 3]
python -m experiments.formation.staffing baselines
python -m experiments.formation.staffing leavers [year ...]
"""

import argparse
import resource

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from experiments.formation.common import timed
from experiments.formation.staffing_cases import Shape, planted, with_leaver
from gnnteam.formation.calendar import FULL_TIME, to_units
from gnnteam.formation.staffing import StaffingOptions, StaffingProblem, staff
from gnnteam.formation.staffing.solver.exact import PlanProgram
from gnnteam.formation.staffing.solver.instance import Instance
from gnnteam.formation.staffing.solver.state import COVERED, KEPT, SEATS

SHAPES = {
    "year": Shape(),
    "more-skills": Shape(skills=80),
    "small": Shape(projects=90, people=100, busy=0.88),
    "large": Shape(projects=2_000, people=5_000),
    "part-time": Shape(part_time=0.4, holidays=4, second_role=0.2),
    "budgets": Shape(margin=0.05),
    "exact-budgets": Shape(margin=0.0, part_time=0.3, holidays=4),
    "scarce-skills": Shape(busy=0.95, skills=100, needed=6),
    "five-years": Shape(projects=1_000, people=200, days=1_825),
    "large-teams": Shape(projects=100, team=(0, 0, *[1] * 8, 2, 2), skills=60, needed=12),
    "overloaded": Shape(extra=0.5),
    "priorities": Shape(extra=0.5, priorities=3),
}
PLAIN_SECONDS = 60
MOST_FOR_HIGHS = 100


def measure_shape(name: str, seed: int) -> None:
    problem = planted(SHAPES[name], seed)
    plan, seconds = timed(staff, problem)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{name}, seed {seed}: {plan.filled} of {len(plan.assignments)} seats (bound "
        f"{plan.bound.seats}), {len(plan.uncovered)} lack a skill, score {plan.score:.1f}, "
        f"gap {plan.gap:.1%}, {seconds:.1f} s, {peak:.2f} GiB{', timed out' * plan.timed_out}",
        flush=True,
    )


def measure_baselines(name: str, seed: int) -> None:
    problem = planted(SHAPES[name], seed)
    for baseline in greedy, plain_cp_sat:
        (seats, covered, score), seconds = timed(baseline, problem)
        print(
            f"{name}, seed {seed}, {baseline.__name__}: {seats} seats, the skills of {covered} of "
            f"{len(problem.projects)} projects, score {score:.1f}, {seconds:.1f} s",
            flush=True,
        )


def greedy(problem: StaffingProblem) -> tuple[int, int, float]:
    """Seat by seat, the free person who adds most skills and then fits best. It knows no budget."""
    pool, first = problem.pool, min(project.start for project in problem.projects).toordinal()
    last = max(project.end for project in problem.projects).toordinal()
    free, holds = problem.calendar.free_units(np.arange(first, last + 2)), pool.levels.toarray() > 0
    seats = covered = score = 0
    for project, fit in zip(problem.projects, problem.fit, strict=True):
        days = slice(project.start.toordinal() - first, project.end.toordinal() - first + 1)
        units = to_units(project.allocation)
        able, lacking = (
            free[days].min(axis=0) >= units,
            holds[pool.skills.find(project.rules.skills)],
        )
        for seat in project.seats:
            worth = np.where(able & problem.having_role(seat.role), lacking.sum(axis=0) + fit, -1)
            if worth[person := worth.argmax()] >= 0:
                able[person], lacking = False, lacking[~lacking[:, person]]
                free[days, person] -= units
                seats, score = seats + 1, score + fit[person]
        covered += not len(lacking)
    return seats, covered, score


def plain_cp_sat(problem: StaffingProblem) -> tuple[int, int, float]:
    """One model of the whole problem, on one thread, in which a seat outweighs any fit."""
    instance = Instance(problem, StaffingOptions())
    program = PlanProgram(instance)
    choices, fit = program.score()
    taken, _ = program.minimise(choices, -np.rint(1e4 * (fit + 10)), PLAIN_SECONDS)
    state = instance.empty_state() if taken is None else program.state_of(taken)
    covered = state.goals[:, COVERED] == instance.ceilings[:, COVERED]
    return int(state.goals[:, SEATS].sum()), int(covered.sum()), instance.score(state)


def measure_leavers(name: str, seed: int, count: int = 20) -> None:
    """Each of some people leaves in turn, from the same plan."""
    problem = planted(SHAPES[name], seed)
    last, times, moves, best, lost = staff(problem).assignments, [], [], [], 0
    people = sorted({row.expert for row in last if row.expert})
    for leaver in np.random.default_rng(seed).choice(people, count, replace=False):
        changed = with_leaver(problem, leaver)
        plan, seconds = timed(staff, changed, last=last)
        times.append(seconds)
        moves.append(sum(change.before not in (None, leaver) for change in plan.changes))
        if len(problem.projects) <= MOST_FOR_HIGHS:
            optimum = fewest_moves(Instance(changed, StaffingOptions(), last))
            best.append((plan.filled, moves[-1]) == optimum)
        lost += plan.filled < sum(row.expert is not None for row in last)
    print(
        f"{name}, seed {seed}: median {np.median(times):.2f} s, longest {max(times):.2f} s; others "
        f"moved: {sorted(moves)}; {lost} lose a seat; {sum(best)} of {len(best)} checked are best",
        flush=True,
    )


def fewest_moves(instance: Instance) -> tuple[int, int]:
    """By HiGHS: the most seats, and then the fewest people moved. For shapes without budgets."""
    projects, groups, profiles, *_ = instance.model
    profile = np.repeat(np.arange(len(profiles.group)), np.diff(profiles.first_candidate))
    person, group = profiles.candidates, profiles.group[profile]
    project, people = groups.project[group], len(instance.capacity)

    def at_most(rows: np.ndarray, weights: np.ndarray, most: np.ndarray) -> LinearConstraint:
        used = np.flatnonzero(weights)
        matrix = coo_array(
            (weights[used].astype(float), (rows[used], used)), (len(most), len(rows))
        )
        return LinearConstraint(matrix, ub=most)

    ones, shares = np.ones(len(person)), groups.units[group] / FULL_TIME
    rules = [
        at_most(group, ones, np.diff(groups.first_seat)),
        at_most(project * people + person, ones, np.ones(len(projects.start) * people)),
    ]
    for capped, most in zip(profiles.capped.T, projects.most.T, strict=True):
        rules.append(at_most(project, capped[profile], most))
    for period, free in enumerate(instance.capacity.T):
        running = (projects.start[project] <= period) & (period < projects.stop[project])
        rules.append(at_most(person, shares * running, free / FULL_TIME))
    kept = profiles.kept[profile]
    taken = milp(-(kept + 50.0), constraints=rules, integrality=ones, options={"mip_rel_gap": 0}).x
    return round(taken.sum()), round(instance.ceilings[:, KEPT].sum() - taken @ kept)


def main() -> None:
    measures = {"shapes": measure_shape, "baselines": measure_baselines, "leavers": measure_leavers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("shapes", nargs="*", default=["year"], help=f"of {', '.join(SHAPES)}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    args = parser.parse_args()
    staff(planted(Shape(projects=50, people=60), seed=0))  # Compiles or loads the kernel.
    for name in args.shapes:
        for seed in args.seeds:
            measures[args.measure](name, seed)


if __name__ == "__main__":
    main()
