"""Who can fill which role, and the seating of a team's people in its roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.labels import label_matrix
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import only, shares
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError, did_you_mean

_JOINTS = re.compile(r"[/,&+|]|\sand\s")

PastRoles = tuple[FoldedVocabulary, np.ndarray, np.ndarray]
"""The roles of past teams, and for each seat that had one, its role and its expert."""


@dataclass(frozen=True, eq=False)
class Roles:
    """The roles that experts can fill.

    The expert table's ``role`` decides. Past seats decide for whoever lists no role, and for a
    role that nobody lists.

    Attributes:
        shares: role x expert. A stored entry is a role that they can fill, with the share of their
            work that it is likely to take. A listed role counts above any other.
        past: what past teams say, for when the expert table is replaced.
    """

    names: FoldedVocabulary
    shares: csr_array
    past: PastRoles | None = None

    @classmethod
    def of(cls, experts: pa.Table, past: PastRoles | None = None) -> Self | None:
        """None if nobody has any role."""
        has_column = "role" in experts.column_names
        names, listed = label_matrix(experts["role"] if has_column else pa.nulls(len(experts)))
        names, listed = _split_joint_roles(names, listed, past[0] if past else names)
        if past is not None:
            listed_roles, (past_names, roles, people) = len(names), past
            names = names.grown(past_names)
            listed.resize((len(experts), len(names)))
            roles = names.find(past_names.ids)[roles]
            seats = shares(csr_array((np.ones(len(roles)), (people, roles)), listed.shape))
            lists_none = np.repeat(np.diff(listed.indptr) == 0, np.diff(seats.indptr))
            listed = 2 * listed + only(seats, lists_none | (seats.indices >= listed_roles))
        return cls(names, csr_array(shares(listed).T), past) if listed.nnz else None

    def find(self, names: Sequence[str]) -> np.ndarray:
        """The row of each role. An unknown one is an error."""
        rows = self.names.find(names)
        for name in (name for name, row in zip(names, rows, strict=True) if row < 0):
            raise DataError(f"nobody has the role {name!r}{did_you_mean(name, self.names.ids)}")
        return rows

    def shares_of(self, name: str) -> np.ndarray:
        """Each expert's share of one role, and 0 for those who cannot fill it."""
        return self.shares[self.find([name])].toarray()[0]

    def usual_for(self, people: Sequence[int]) -> list[str | None]:
        """The main role of each of these experts, or None where they have none."""
        columns = self.shares[:, list(people)].toarray().T
        return [self.names.ids[column.argmax()] if column.any() else None for column in columns]


def _split_joint_roles(
    names: FoldedVocabulary, listed: csr_array, past_names: FoldedVocabulary
) -> tuple[FoldedVocabulary, csr_array]:
    """``Engineer / Manager`` is two roles if both exist, and no past seat had it as one."""
    known, parts = names.grown(past_names), []
    for name in names.ids:
        found = known.find(_JOINTS.split(name))
        is_joint = (found >= 0).all() and (past_names is names or past_names.find([name])[0] < 0)
        parts.append(known.names(found) if is_joint else [name])
    single, of_names = label_matrix(pa.array(parts, pa.list_(pa.string())))
    return single, csr_array(listed @ of_names)


def past_roles(teams: Teams) -> PastRoles | None:
    """None if no seat of these teams has a role."""
    names, roles = teams.roles
    return (names, roles[roles >= 0], teams.members.indices[roles >= 0]) if len(names) else None


def seat(worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The seats and the people in them that make the sum of ``worth``, seat x person, highest.

    Nobody takes a seat in which they are worth 0.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to load, and most requests lack seats.

    seats, people = linear_sum_assignment(worth, maximize=True)
    taken = worth[seats, people] > 0
    return seats[taken], people[taken]


def short_seats(able: np.ndarray) -> tuple[int, np.ndarray]:
    """How many seats stay empty at best, and marks of seats that too few of the people can share.

    Args:
        able: seat x person, true where the person can take the seat.
    """
    seats, people = seat(able)
    short = np.ones(len(able), bool)
    short[seats] = False
    # Whoever could move to a short seat would leave their own empty, which is then short too.
    while (freed := able[short][:, people].any(axis=0) & ~short[seats]).any():
        short[seats[freed]] = True
    return len(able) - len(seats), short
