"""What a text model's judgement adds to the cosine of two texts' words."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gnnteam.data.incidence import row_indexes
from gnnteam.data.text.weighting import with_values
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.joint_sets import JointSets
from gnnteam.graph.search.set_search import Searched
from gnnteam.graph.search.top_k import top_k

# Any two texts of one field are alike in meaning, so such a cosine says less than one of words.
MEANING_POWER = 2


def added_by_meaning(related: csr_array, asked: csr_array, known: csr_array) -> csr_array:
    """For each pair in ``related``: (1 - their words' cosine) times their squared meaning.

    Identical texts so stay at 1, and texts with no word in common are as near as their meaning.

    Args:
        related: request x text, cosines by meaning.
        asked, known: the requests' and the texts' terms, in rows of length 1.
    """
    by_words = (asked[row_indexes(related)] * known[related.indices]).sum(axis=1)
    return with_values(related, (1 - by_words).clip(min=0) * related.data**MEANING_POWER)


def with_additions(sets: JointSets, searched: Searched, of_teams: csr_array) -> Searched:
    """The search as it would be if each request's similarities were higher by ``of_teams``."""
    additions = Csr.from_scipy(_by_set(sets, of_teams), sets.device)
    raised = additions.padded(int(additions.lengths.max()), -1)
    requests = torch.arange(len(additions), device=sets.device)[:, None]

    def scores(rows: Tensor, columns: Tensor) -> Tensor:
        return searched.scores(rows, columns) + additions.lookup(rows, columns)

    def best(k: int) -> tuple[Tensor, Tensor]:
        leading_scores, leading = searched.best(k)
        is_raised = additions.locate(requests, leading)[0]
        candidates = torch.cat([leading, raised.clamp(min=0)], dim=1)
        raised_scores = scores(requests, raised.clamp(min=0)) * (raised >= 0)
        values, places = top_k(
            torch.cat([leading_scores * ~is_raised, raised_scores], dim=1), leading.shape[1]
        )
        return values, candidates.gather(1, places)

    return Searched(best, scores)


def _by_set(sets: JointSets, of_teams: csr_array) -> csr_array:
    """Request x set: the most that any team of the set has, favoured as the search's scores are."""
    width = len(sets.favour)
    keys = row_indexes(of_teams).astype(np.int64) * width + sets.set_of_team[of_teams.indices]
    keys, places = np.unique(keys, return_inverse=True)
    values = np.zeros(len(keys), np.float32)
    np.maximum.at(values, places, of_teams.data)
    rows, columns = np.divmod(keys, width)
    return csr_array((values * sets.favour[columns], (rows, columns)), (of_teams.shape[0], width))
