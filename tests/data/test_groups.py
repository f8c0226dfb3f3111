import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.groups import Groups, area_threshold
from gnnteam.data.labels import number_labels
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

TEAMS = Teams.from_tables(
    pa.table(
        {"id": list("123"), "skills": [["x"]] * 3, "members": [["a", "b"], ["a", "b"], ["a", "c"]]}
    ),
    pa.table({"id": list("abc"), "name": ["Al", "Bea", "Mary"], "gender": ["M", "F", None]}),
)


def test_labels_match_loosely_and_blanks_are_unknown():
    names, numbers = number_labels(pa.array([" New York", None, "new_york", "N/A", "", "Oslo"]))
    assert (names.ids, numbers.tolist()) == (("New York", "Oslo"), [0, -1, 0, -1, -1, 1])


def test_the_mean_itself_is_popular():
    groups = Groups.of(TEAMS, "popularity")
    assert groups.names_of(np.arange(3)).to_pylist() == ["popular", "popular", "unpopular"]
    assert groups.names.ids[groups.protected()] == "unpopular"


def test_the_area_rule_halves_the_area():
    counts = np.random.default_rng(0).zipf(2, 50)
    curve = np.interp(np.linspace(0, 49, 200_001), np.arange(50), np.sort(counts)[::-1])
    halfway = np.searchsorted(curve.cumsum(), curve.sum() / 2)
    assert area_threshold(counts) == pytest.approx(curve[halfway], rel=1e-3)


def test_unknown_stays_unknown():
    groups = Groups.of(TEAMS, "Gender")
    assert groups.labels_of(np.array([0, 1, 2, -1, 3])).tolist() == [0, 1, -1, -1, -1]
    assert groups.totals().tolist() == [1, 1]
    assert (groups.protected(), groups.protected("m")) == (1, 0)


def test_refusals():
    with pytest.raises(DataError, match="did you mean 'gender'"):
        Groups.of(TEAMS, "gendre")
    with pytest.raises(DataError, match="the groups are M, F"):
        Groups.of(TEAMS, "gender").protected("x")
