import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import csr_array

from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError
from gnnteam.fairness.shares import DueShares

TEAMS = Teams.from_tables(
    pa.table(
        {
            "id": ["1", "2", "3"],
            "skills": [["x"], ["x", "y"], ["z"]],
            "members": [["a", "b", "e"], ["b", "c"], ["d", "f"]],
        }
    ),
    pa.table(
        {
            "id": list("abcdef"),
            "gender": ["f", "m", "m", "m", None, "f"],
            "site": ["p", "q", "r", "r", "r", "p"],
            "firm": ["one"] * 6,
            "available": [True] * 5 + [False],
        }
    ),
)
X_Y_AND_NOTHING = csr_array(np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 0]]))


def test_parity_counts_the_known_and_available():
    assert DueShares.of(TEAMS, "gender")(X_Y_AND_NOTHING).tolist() == [[0.25, 0.75]] * 3


def test_opportunity_counts_each_qualified_expert_once_and_is_clamped():
    found = DueShares.of(TEAMS, "gender", "opportunity")(X_Y_AND_NOTHING)
    assert found == pytest.approx(np.array([[1 / 3, 2 / 3], [0.1, 0.9], [0.25, 0.75]]))


def test_other_groups_divide_what_is_not_set_by_hand():
    due = DueShares.of(TEAMS, "site")
    assert due.with_shares({"P": 0.6})(X_Y_AND_NOTHING)[0] == pytest.approx([0.6, 0.1, 0.3])
    thirds = due.with_shares(dict.fromkeys("pqr", 0.33))
    assert thirds(X_Y_AND_NOTHING)[0] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("shares", [{"f": 0.7, "m": 0.7}, {"f": 0.2, "m": 0.2}])
def test_shares_must_make_one(shares):
    with pytest.raises(ConfigError, match="must make 1"):
        DueShares.of(TEAMS, "gender").with_shares(shares)


def test_one_group_is_too_few():
    with pytest.raises(DataError, match="1 known value"):
        DueShares.of(TEAMS, "firm")
