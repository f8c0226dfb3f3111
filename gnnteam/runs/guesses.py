"""Skills that were only guessed from a description, which give way to the seats asked for."""

from collections.abc import Sequence

import numpy as np

from gnnteam.formation import Pool


def within_reach(pool: Pool, guesses: Sequence[str], seats: Sequence[str | None]) -> list[str]:
    """The first guess for each seat, of those that somebody who could take a seat holds.

    Args:
        seats: the role of each, or None for any.
    """
    able = np.full(len(pool), None in seats)
    for role in filter(None, set(seats)):
        able |= pool.require_roles().shares_of(role) > 0
    able &= pool.available
    held = [skill for skill in pool.skills.find(guesses) if able[pool.holders(skill)[0]].any()]
    return pool.skills.names(held[: len(seats)])
