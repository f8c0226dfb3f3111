"""Each grouping solver on made-up classes of 200, in groups of 5."""

import numpy as np

from experiments.formation.common import timed
from gnnteam.cli.output import print_rows
from gnnteam.formation import study_groups
from gnnteam.formation.groups.grouping import OBJECTIVES, SOLVERS


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    classes = {"normal": rng.normal(60, 15, 200), "skewed": 10 * (1 + rng.pareto(3, 200))}
    for name, values in classes.items():
        abilities = {str(student): value for student, value in enumerate(values.round(1))}
        for objective in OBJECTIVES:
            runs = {
                solver: timed(study_groups, abilities, 5, objective, solver) for solver in SOLVERS
            }
            scores = {solver: getattr(result, objective) for solver, (result, _) in runs.items()}
            rows.append({"class": name, "objective": objective, **scores, "s": runs["auto"][1]})
    print_rows(rows)


if __name__ == "__main__":
    main()
