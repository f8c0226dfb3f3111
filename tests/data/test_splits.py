from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.splits import split_teams
from gnnteam.data.teams import Fold, PublishedSplit, Teams
from gnnteam.errors import DataError


def with_years(counts):
    years = [year for year, count in counts.items() for _ in range(count)]
    ids = [str(row) for row in range(len(years))]
    columns = {"id": ids, "skills": [["s"]] * len(ids), "members": [["m"]] * len(ids)}
    return Teams.from_tables(pa.table({**columns, "year": pa.array(years, pa.int64())}))


def published():
    folds = {0: Fold(np.arange(40), np.arange(40, 80)), 1: Fold(np.arange(40, 80), np.arange(40))}
    return replace(
        with_years({2000: 40, 2001: 60}), published=PublishedSplit(np.arange(80, 100), folds)
    )


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({2018: 100, 2019: 100, 2020: 50}, "temporal:2020"),
        ({2018: 100, 2019: 100, 2020: 49}, "temporal:2019"),
        ({2018: 100, 2019: 200, 2020: 99}, "temporal:2019"),
        ({2019: 40, 2020: 40}, "random"),
        (dict.fromkeys(range(2016, 2026), 20), "temporal:2024-2025"),
        (dict.fromkeys(range(2021, 2026), 40), "temporal:2025"),
        ({2023: 10, 2024: 10, None: 200}, "random"),
        ({2020: 200}, "random"),
        ({2020: 100}, "random"),
        ({None: 100}, "random"),
    ],
)
def test_auto_tests_on_the_latest_full_year(counts, expected):
    assert split_teams(with_years(counts)).name == expected


def test_temporal_sees_nothing_from_its_year_on_and_validates_on_the_newest():
    teams = with_years({2016: 100, 2017: 100, 2018: 40, 2019: 60, 2020: 30, None: 10})
    split = split_teams(teams, "temporal:2019")
    assert set(teams.years[split.test]) == {2019}
    assert teams.years[split.valid].tolist() == [2018] * 40
    assert len(split.train) == 210
    assert np.nanmax(teams.years[split.train]) == 2017


def test_none_keeps_no_test_teams_but_uses_years():
    teams = with_years({2019: 90, 2020: 10})
    split = split_teams(teams, "none")
    assert (len(split.test), split.dated, set(teams.years[split.valid])) == (0, True, {2020})


def test_one_dominant_year_still_leaves_most_teams_for_training():
    split = split_teams(with_years({2019: 2, 2020: 98}), "none")
    assert (len(split.train), len(split.valid)) == (90, 10)


def test_several_test_years_follow_all_that_is_learned_from_and_can_be_named():
    teams = with_years(dict.fromkeys(range(2016, 2026), 20))
    split, years = split_teams(teams), teams.years
    assert (set(years[split.test]), set(years[split.valid])) == ({2024, 2025}, {2023})
    assert (years[split.train].max(), split.dated) == (2022, True)
    assert split_teams(teams, split.name).test.tolist() == split.test.tolist()
    with pytest.raises(DataError, match="no team in 2025-2024"):
        split_teams(teams, "temporal:2025-2024")


def test_random_is_a_seeded_partition():
    teams = with_years({2020: 200})
    split, again, other = (split_teams(teams, "random", seed) for seed in (1, 1, 2))
    assert len(split.test) == 30
    assert sorted([*split.train, *split.valid, *split.test]) == list(range(200))
    assert split.test.tolist() == again.test.tolist() != other.test.tolist()
    assert not split.dated


def test_published_comes_first_and_a_fold_is_followed_exactly():
    whole, fold = split_teams(published()), split_teams(published(), fold=1)
    assert whole.test.tolist() == fold.test.tolist() == list(range(80, 100))
    assert sorted([*whole.train, *whole.valid]) == list(range(80))
    assert (fold.train.tolist(), fold.valid.tolist()) == (list(range(40, 80)), list(range(40)))


@pytest.mark.parametrize(
    ("teams", "rule", "fold", "message"),
    [
        (with_years({None: 9}), "temporal", None, "has no years"),
        (with_years({2019: 9, 2020: 9}), "temporal", None, "name one with"),
        (with_years({2019: 9, 2020: 9}), "temporal:2030", None, "no team in 2030 .*2019 to 2020"),
        (with_years({2019: 9, 2020: 9}), "temporal:2019", None, "no team before 2019"),
        (with_years({2020: 9}), "published", None, "no published split"),
        (with_years({2020: 2}), "random", None, "leaves 0 to train on"),
        (with_years({2020: 9}), "temporal:soon", None, "no split 'temporal:soon'"),
        (published(), "auto", 5, r"no fold 5; its folds are \[0, 1\]"),
        (published(), "random", 0, "folds belong to the published split"),
    ],
)
def test_an_impossible_split_names_its_cause(teams, rule, fold, message):
    with pytest.raises(DataError, match=message):
        split_teams(teams, rule, fold=fold)
