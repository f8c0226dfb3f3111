"""Groups of experts, by an attribute or by popularity. Unknown stays unknown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from gnnteam.data.incidence import column_counts
from gnnteam.data.labels import UNKNOWN, number_labels
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError, did_you_mean

POPULARITY_NAMES = FoldedVocabulary(("unpopular", "popular"))


def mean_threshold(counts: np.ndarray) -> float:
    return float(counts.mean())


def area_threshold(counts: np.ndarray) -> float:
    """The height at which the area under the falling curve of ``counts`` is halved."""
    curve = np.sort(counts)[::-1].astype(float)
    areas = np.concatenate([[0], np.cumsum(curve[1:] + curve[:-1]) / 2])
    # Along a straight piece, the square of the height falls in step with the area.
    return float(np.sqrt(np.interp(areas[-1] / 2, areas, curve**2)))


POPULARITY_RULES = {"popularity": mean_threshold, "popularity-area": area_threshold}


@dataclass(frozen=True)
class Groups:
    """``labels`` has each expert's place in ``names``, or ``UNKNOWN``."""

    by: str
    names: FoldedVocabulary
    labels: np.ndarray

    @classmethod
    def of(cls, teams: Teams, by: str) -> Self:
        """By a rule of ``POPULARITY_RULES``, which counts ``teams`` alone, or by a column."""
        options = groupings(teams)
        [found] = FoldedVocabulary(tuple(options)).find([by])
        if found < 0:
            raise DataError(
                f"{teams.name}: cannot group experts by {by!r}{did_you_mean(by, options)}; choose "
                f"from {', '.join(options)}, or add the column to the expert table (--experts)"
            )
        by = options[found]
        if by in POPULARITY_RULES:
            return cls.by_popularity(column_counts(teams.members), by)
        return cls(by, *number_labels(teams.experts[by]))

    @classmethod
    def by_popularity(cls, counts: np.ndarray, rule: str) -> Self:
        """``counts`` are the experts' numbers of teams."""
        return cls(rule, POPULARITY_NAMES, (counts >= POPULARITY_RULES[rule](counts)).astype(int))

    def __len__(self) -> int:
        return len(self.names)

    def totals(self, amounts: np.ndarray | None = None) -> np.ndarray:
        """Each group's sum of per-expert ``amounts``; by default its size."""
        return np.bincount(self.labels - UNKNOWN, amounts, len(self) + 1)[1:]

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The experts of each label that anybody has, ``UNKNOWN`` among them."""
        return [np.flatnonzero(self.labels == label) for label in np.unique(self.labels)]

    def labels_of(self, experts: np.ndarray) -> np.ndarray:
        """The group of each of ``experts``. A number that none of them has is ``UNKNOWN``."""
        is_listed = (experts >= 0) & (experts < len(self.labels))
        return np.where(is_listed, self.labels.take(experts, mode="clip"), UNKNOWN)

    def names_of(self, experts: np.ndarray) -> pa.Array:
        labels = self.labels_of(experts)
        return pa.array(self.names.ids, pa.string()).take(pa.array(labels, mask=labels == UNKNOWN))

    def protected(self, name: str | None = None) -> int:
        """The group of that name; by default the unpopular, women, or else the smallest."""
        if name is None:
            usual = self.names.find(["unpopular", "female", "f", "woman", "women"]).max()
            return int(usual if usual >= 0 else self.totals().argmin())
        return self.find(name)

    def find(self, name: str) -> int:
        [found] = self.names.find([name])
        if found < 0:
            raise DataError(
                f"no expert has the {self.by} {name!r}{did_you_mean(name, self.names.ids)}; "
                f"the groups are {', '.join(self.names.ids[:10])}"
            )
        return int(found)


def groupings(teams: Teams) -> list[str]:
    """What the experts can be grouped by."""
    columns = [field.name for field in teams.experts.schema if not pa.types.is_nested(field.type)]
    return [*POPULARITY_RULES, *(name for name in columns if name not in ("id", "name"))]


def usual_groupings(teams: Teams) -> list[str]:
    """Popularity, and gender if the experts have that column."""
    return [by for by in ("popularity", "gender") if by in groupings(teams)]
