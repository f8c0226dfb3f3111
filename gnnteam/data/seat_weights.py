"""How much a seat counts, so that signing a project off is not mistaken for working on it."""

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import with_values

# A seat counts in full from this share of the median seat's hours, and below it in proportion.
FULL_SEAT = 0.25
LIGHTEST_SEAT = 0.01


def weighted_members(teams: Teams) -> csr_array:
    """Team x expert: 1 for a seat, or less for one with very few hours."""
    hours = teams.hours
    if not (hours > 0).any():
        return teams.members
    shares = np.nan_to_num(hours / (FULL_SEAT * np.median(hours[hours > 0])), nan=1)
    return with_values(teams.members, shares.clip(LIGHTEST_SEAT, 1))
