"""OR-Library's weighted set covers as cheapest teams, against the greedy rule and HiGHS."""

from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, OptimizeResult, milp

from experiments.formation.common import numbered_pool, optima, parser_for, timed
from gnnteam.cli.output import print_rows
from gnnteam.formation import Pool, Request, form


def read_instance(path: Path) -> Pool:
    numbers = np.array(path.read_text().split(), int)
    skills, experts = numbers[:2]
    holds, position = np.zeros((skills, experts), bool), 2 + experts
    for row in holds:
        count = numbers[position]
        row[numbers[position + 1 : position + 1 + count] - 1] = True
        position += 1 + count
    return numbered_pool(holds, price=numbers[2 : 2 + experts])


def with_highs(pool: Pool) -> OptimizeResult:
    rules = {"constraints": LinearConstraint(pool.levels, lb=1), "bounds": Bounds(0, 1)}
    return milp(pool.numbers("price"), integrality=1, **rules)


def measure(pool: Pool, exactly: bool = True) -> dict[str, tuple[float, float, bool]]:
    """For each method: the price of its team, its CPU seconds, and whether it is proven."""
    request, measured = Request(pool.skills.ids, {"price": 1}), {}
    for solver in ("auto", "greedy-cover"):
        result, seconds = timed(form, pool, request, solver=solver)
        measured[solver] = result.teams[0].value, seconds, result.teams[0].status == "optimal"
    if exactly:
        exact, seconds = timed(with_highs, pool)
        measured["HiGHS"] = round(exact.fun), seconds, exact.success
    return measured


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--no-highs", action="store_true", help="it takes minutes")
    arguments = parser.parse_args()
    known = optima(arguments.folder)
    measure(read_instance(next(iter(known))), False)  # Loads the compiled code.
    results = [measure(read_instance(path), not arguments.no_highs) for path in known]
    best = np.array(list(known.values()))
    rows = []
    for name in results[0]:
        prices, seconds, proven = np.array([result[name] for result in results]).T
        gaps = 100 * (prices / best - 1)
        quality = {"mean gap %": gaps.mean(), "worst gap %": gaps.max()}
        counts = {"optimal": int(np.sum(gaps == 0)), "proven": int(proven.sum())}
        times = {"median s": np.median(seconds), "total s": seconds.sum()}
        rows.append({"method": name, **quality, **counts, **times})
    print_rows(rows)


if __name__ == "__main__":
    main()
