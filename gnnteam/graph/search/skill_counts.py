"""How often skills occur, alone and together, and so how much each tells about a request."""

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from gnnteam.data.incidence import column_counts
from gnnteam.data.text.weighting import only
from gnnteam.graph.csr import Csr

# Above this many pairs of a team's skills, counting goes in parts and forgets single meetings.
PAIRS_AT_ONCE = 2**25


def with_blank_skill(skills: csr_array) -> csr_array:
    """Add a last skill, held by rows without any, so that these are near to each other."""
    is_blank = np.diff(skills.indptr) == 0
    places, (count, width) = skills.indptr[:-1][is_blank], skills.shape
    if not len(places):  # Spares a copy.
        return csr_array(
            (skills.data, skills.indices, skills.indptr), (count, width + 1), np.float32
        )
    starts = skills.indptr + np.append(0, is_blank).cumsum(dtype=skills.indptr.dtype)
    values = np.insert(skills.data.astype(np.float32, copy=False), places, 1)
    return csr_array((values, np.insert(skills.indices, places, width), starts), (count, width + 1))


class SkillCounts:
    """A skill weighs its idf, divided by one plus how strongly the request's others imply it.

    Attributes:
        skills: team x skill, with the blank skill.
        pairs: skill x skill: the teams that have both.
    """

    def __init__(self, skills: csr_array, device: torch.device) -> None:
        self.skills, self.device = with_blank_skill(skills), device
        counts = column_counts(self.skills)
        self._seen = counts > 0
        idf = np.log1p(skills.shape[0] / counts.clip(min=1)) * self._seen
        self.idf = torch.tensor(idf, dtype=torch.float32, device=device)
        self.teams = torch.tensor(counts, dtype=torch.float32, device=device)
        self.pairs = Csr.for_taking(_count_pairs(self.skills), device)

    def weigh(self, skills: csr_array) -> Csr:
        """Requests with each skill's weight as its value. Skills of no past team are dropped."""
        known = only(skills, self._seen[skills.indices] & (skills.data != 0))
        requests = Csr.from_scipy(with_blank_skill(known), self.device)
        others = requests.take(requests.row)
        own = requests.col.index_select(0, others.row)
        # One shared team is no evidence: a skill that was seen once would imply all beside it.
        shared = (self.pairs.lookup(own, others.col) - 1).clamp(min=0) * (own != others.col)
        implied = others.row_sums(shared / self.teams[others.col].clamp(min=1))
        return requests.with_values(self.idf[requests.col] / (1 + implied))


def _count_pairs(skills: csr_array) -> csr_array:
    teams_of_skill = csr_array(skills.T)
    work = np.cumsum(teams_of_skill @ np.diff(skills.indptr).astype(float))
    ends = np.searchsorted(work, np.arange(PAIRS_AT_ONCE, work[-1], PAIRS_AT_ONCE))
    parts = []
    for rows in np.split(np.arange(len(work)), ends):
        part = teams_of_skill[rows] @ skills
        if len(ends):
            part.data *= part.data > 1
            part.eliminate_zeros()
        parts.append(part.copy())
    # It is symmetric, and transposing is the quickest way to sort it.
    return csr_array(vstack(parts, format="csr").T)
