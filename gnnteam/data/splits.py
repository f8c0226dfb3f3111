"""Which teams train, which validate and which test."""

import re
from dataclasses import dataclass

import numpy as np

from gnnteam.data.periods import Period, periods_of
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

SPLIT_PATTERN = r"^(auto|published|random|none|temporal(:\d{1,4}(-\d{1,4})?)?)$"
TEST_SHARE = 0.15
VALID_SHARE = 0.1
# More validation teams than this sharpen no choice, and training misses them.
MAX_RANDOM_VALID = 2000
ENOUGH_NEWEST_VALID = 1000
MIN_TEST_YEAR_TEAMS = 50
# Fewer dated teams leave too few to learn from once whole years are held out twice.
MIN_DATED_TEAMS = 150


@dataclass(frozen=True)
class Split:
    """Ascending row numbers. Teams in no part join the model only for serving.

    Attributes:
        name: the split that was made, such as ``temporal:2021`` for ``auto``.
        dated: whether requests come after the teams they learn from, and so carry a year.
        fold: the published fold, if one was followed.
    """

    name: str
    train: np.ndarray
    valid: np.ndarray
    test: np.ndarray
    dated: bool = False
    fold: int | None = None

    @property
    def joining(self) -> np.ndarray:
        """The validation teams that join a model before its test.

        None do under a published fold, whose figures are those of its training part alone.
        """
        return self.valid if self.fold is None else self.valid[:0]


def split_teams(
    teams: Teams,
    rule: str = "auto",
    seed: int = 0,
    fold: int | None = None,
    period: Period | None = None,
) -> Split:
    """Split by ``auto``, ``published``, ``random``, ``temporal[:YEAR[-YEAR]]`` or ``none``.

    A stream gives its ``period``: ``auto`` then keeps to time if it can, and validation takes
    the newest periods.
    """
    if not re.match(SPLIT_PATTERN, rule):
        raise DataError(
            f"no split {rule!r}; use auto, published, random, temporal[:YEAR[-YEAR]] or none"
        )
    times = periods_of(teams, period or "year")
    if rule == "auto" and period and fold is None and not np.isnan(times).all():
        rule = "none" if _test_years(teams) is None else "temporal"
    if rule == "auto":
        rule = "published" if teams.published or fold is not None else _unpublished_rule(teams)
    if fold is not None and rule != "published":
        raise DataError(f"folds belong to the published split, not to {rule!r}")
    rng = np.random.default_rng(seed)
    if rule == "published":
        split = _published(teams, fold, rng)
    elif rule == "random":
        rest, test = _draw(np.arange(len(teams)), max(1, round(TEST_SHARE * len(teams))), rng)
        split = Split(rule, *_random_validation(rest, rng), test)
    elif rule == "none":
        split = _by_time(rule, times, np.arange(len(teams)), np.arange(0), rng)
    else:
        split = _temporal(teams, times, rule.partition(":")[2], rng)
    if not (len(split.train) and len(split.valid)):
        raise DataError(
            f"{teams.name}: the {split.name} split of {len(teams)} team(s) leaves "
            f"{len(split.train)} to train on and {len(split.valid)} to validate on; "
            "add teams or choose another --split"
        )
    return split


def _unpublished_rule(teams: Teams) -> str:
    return "random" if _test_years(teams) is None else "temporal"


def _test_years(teams: Teams) -> tuple[int, int] | None:
    """The first and last: the latest full year, or else the newest years that hold a test share."""
    if (year := _latest_full_year(teams)) is not None:
        return year, year
    years = np.sort(teams.years[~np.isnan(teams.years)])
    if len(years) < max(MIN_DATED_TEAMS, len(teams) / 2):
        return None
    first = years[-round(TEST_SHARE * len(years))]
    return (int(first), int(years[-1])) if (years >= first).mean() <= 0.5 else None


def _latest_full_year(teams: Teams) -> int | None:
    """The latest year that is neither tiny nor cut short, and has a past to learn from."""
    years = teams.years
    distinct, counts = np.unique(years[~np.isnan(years)].astype(int), return_counts=True)
    count_of = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
    full = [
        year
        for year in distinct[1:].tolist()
        if count_of[year] >= max(MIN_TEST_YEAR_TEAMS, count_of.get(year - 1, 0) / 2)
    ]
    return max(full, default=None)


def _published(teams: Teams, fold: int | None, rng: np.random.Generator) -> Split:
    if teams.published is None:
        raise DataError(
            f"{teams.name} has no published split (split.json); use --split random or temporal"
        )
    test, folds = np.sort(teams.published.test), teams.published.folds
    if fold is not None and fold not in folds:
        raise DataError(f"{teams.name} has no fold {fold}; its folds are {sorted(folds)}")
    if fold is not None or len(folds) == 1:
        part = folds[min(folds) if fold is None else fold]
        return Split("published", np.sort(part.train), np.sort(part.valid), test, fold=fold)
    parts = [rows for part in folds.values() for rows in (part.train, part.valid)]
    rest = np.setdiff1d(np.concatenate(parts) if parts else np.arange(len(teams)), test)
    return Split("published", *_random_validation(rest, rng), test)


def _temporal(teams: Teams, times: np.ndarray, chosen: str, rng: np.random.Generator) -> Split:
    years = teams.years
    if np.isnan(years).all():
        raise DataError(f"{teams.name} has no years, so no temporal split; use --split random")
    span = f"its years run from {np.nanmin(years):.0f} to {np.nanmax(years):.0f}"
    bounds = [int(year) for year in chosen.split("-")] if chosen else _test_years(teams)
    if bounds is None:
        raise DataError(
            f"{teams.name}: no year after the first has {MIN_TEST_YEAR_TEAMS} teams to test on "
            f"({span}); name one with --split temporal:YEAR, or use --split random"
        )
    first, last = bounds[0], bounds[-1]
    name = str(first) if first == last else f"{first}-{last}"
    test = np.flatnonzero((years >= first) & (years <= last))
    if not len(test) or first <= np.nanmin(years):
        lack = f"before {first}" if len(test) else f"in {name}"
        raise DataError(f"{teams.name} has no team {lack} ({span}); choose another year")
    return _by_time(f"temporal:{name}", times, np.flatnonzero(~(years >= first)), test, rng)


def _by_time(
    name: str, times: np.ndarray, rows: np.ndarray, test: np.ndarray, rng: np.random.Generator
) -> Split:
    """Validate on the newest of ``rows``: whole periods, unless these are most of the teams."""
    years = times[rows]
    dated = np.flatnonzero(~np.isnan(years))
    if not len(dated):
        return Split(name, *_random_validation(rows, rng), test)
    shuffled = rng.permutation(dated)
    newest_first = shuffled[np.argsort(-years[shuffled], kind="stable")]
    newest = newest_first[: _validation_size(rows, ENOUGH_NEWEST_VALID)]
    whole_years = np.flatnonzero(years >= years[newest[-1]])
    valid = rows[whole_years if len(whole_years) <= len(rows) / 3 else np.sort(newest)]
    return Split(name, np.setdiff1d(rows, valid), valid, test, dated=True)


def _validation_size(rows: np.ndarray, most: int) -> int:
    return min(max(1, round(VALID_SHARE * len(rows))), most)


def _random_validation(rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    return _draw(rows, _validation_size(rows, MAX_RANDOM_VALID), rng)


def _draw(rows: np.ndarray, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows left, and ``size`` rows drawn at random."""
    shuffled = rng.permutation(rows)
    return np.sort(shuffled[size:]), np.sort(shuffled[:size])


def sample_rows(count: int, most: int, seed: int) -> np.ndarray:
    """All of ``count`` rows or, if they are more than ``most``, a seeded sample of that size."""
    return _draw(np.arange(count), most, np.random.default_rng(seed))[1]
