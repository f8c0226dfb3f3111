"""CPU time of one request for each objective, on a pool built from past teams."""

import logging
from collections import Counter
from dataclasses import replace

import numpy as np

from experiments.formation.common import parser_for, timed
from gnnteam.cli.output import print_rows
from gnnteam.data.loading import load
from gnnteam.data.splits import split_teams
from gnnteam.errors import InfeasibleError
from gnnteam.formation import pool_from_teams
from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.runs.composing import Composer


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--requests", type=int, default=30)
    parser.add_argument("--objectives", nargs="*", help="by default, all that the data supports")
    arguments = parser.parse_args()
    logging.getLogger("gnnteam").setLevel(logging.ERROR)
    teams = load(arguments.folder)
    split = split_teams(teams, "auto")
    past = teams.take(np.concatenate([split.train, split.valid]))
    pool, seconds = timed(pool_from_teams, past)
    print(f"pool of {len(pool):,} experts built in {seconds:.2f} s")
    assert pool.network is not None
    held = np.diff(pool.levels.indptr) > 0
    sample = np.random.default_rng(0).choice(split.test, arguments.requests, replace=False)
    wanted = [teams.skills[[row]].indices for row in sample]
    tasks = [tuple(pool.skills.names(skills[held[skills]])) for skills in wanted]

    rows = []
    usable = [name for name, entry in OBJECTIVES.items() if not entry.missing(pool, True)]
    for name in arguments.objectives or usable:
        composer = Composer(pool, past)
        times, statuses = [], Counter[str]()
        for skills in (*tasks[:3], *tasks):  # The first three load the compiled code.
            try:
                result, seconds = timed(composer.form, skills, objectives={name: 1})
            except InfeasibleError:
                continue
            times.append((seconds, result.teams[0].status))
            if len(times) == 3:
                # Without the distances that those have left.
                composer = Composer(replace(pool, network=replace(pool.network)), past)
                composer.usual_team(skills)
        statuses.update(status for _, status in times[3:])
        median, slow = np.percentile([seconds for seconds, _ in times[3:]], [50, 90])
        counts = {status: statuses[status] for status in ("optimal", "bounded", "heuristic")}
        rows.append({"objective": name, "median s": median, "90% s": slow, **counts})
    print_rows(rows)


if __name__ == "__main__":
    main()
