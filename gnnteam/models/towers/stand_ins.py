"""Declared skills in the votes: who could stand in on a past team joins its ballot.

A declaration with a vector of its own would be far nearer to a request of one skill than any real
team, and far behind them all for a fuller one.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import heaviest, scale_columns, scale_rows, shares, with_values

MOST_STAND_INS = 16
ROWS_AT_ONCE = 2**10


def stand_ins(teams: Teams, rows: np.ndarray) -> csr_array:
    """Those teams x expert: the share of a seat that declarations earn, less than one in all.

    An expert's strength is the idf-weighted share of the team's skills that they declare. A skill
    counts by its level, divided by their teams with it, so a first one takes nothing away.
    """
    if not (teams.declared.nnz and len(rows)):
        return csr_array((len(rows), teams.num_experts), dtype=np.float32)
    levels = csr_array(teams.declared.T) / teams.declared.data.max()
    uses = csr_array(teams.skills.T) @ teams.members
    unshown = levels - levels * with_values(uses, 1 - 1 / uses.data)
    idf = np.log1p(len(teams) / column_counts(teams.skills).clip(min=1))
    wanted = shares(scale_columns(teams.skills[rows], idf))
    wanted = scale_rows(wanted, 1 / (1 + wanted @ unshown.sum(axis=1)))
    parts = (wanted[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    return vstack([heaviest(part @ unshown, MOST_STAND_INS) for part in parts], format="csr")
