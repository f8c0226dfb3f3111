"""The container that every model, solver and measure reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from gnnteam.data.incidence import column_counts, from_lists, to_lists, translate
from gnnteam.data.labels import number_labels
from gnnteam.data.vocabulary import FoldedVocabulary, Vocabulary


@dataclass(frozen=True)
class Fold:
    train: np.ndarray
    valid: np.ndarray


@dataclass(frozen=True)
class PublishedSplit:
    """Row numbers of the split that came with a data set."""

    test: np.ndarray
    folds: dict[int, Fold]


@dataclass(frozen=True, eq=False, repr=False)
class Teams:
    """Past teams: the skills that each required, its members, and whatever else is known.

    Attributes:
        skills: team x skill incidence.
        members: team x expert incidence.
        columns: a row per team: ``id``, and perhaps ``year``, ``location``, ``title``, ``success``.
        experts: a row per entry of ``expert_vocabulary``: ``id`` and any attributes.
        name: what reports call this data set.
        credit: the attribution that its licence asks for.
    """

    skills: csr_array
    members: csr_array
    skill_vocabulary: FoldedVocabulary
    expert_vocabulary: Vocabulary
    columns: pa.Table
    experts: pa.Table
    published: PublishedSplit | None = None
    name: str = "teams"
    credit: str = ""

    @classmethod
    def from_tables(cls, teams: pa.Table, experts: pa.Table | None = None) -> Self:
        """Build from checked tables, in which ``skills`` and ``members`` are lists of ids.

        Vocabularies are sorted, so that row numbers reveal nothing about who was on which team.
        """
        expert_ids = set(pc.unique(pc.list_flatten(teams["members"])).to_pylist())
        if experts is not None:
            expert_ids.update(experts["id"].to_pylist())
        expert_vocabulary = Vocabulary(tuple(sorted(expert_ids)))
        skill_vocabulary = commonest_spellings(pc.list_flatten(teams["skills"]))
        return cls(
            skills=from_lists(teams["skills"], skill_vocabulary),
            members=from_lists(teams["members"], expert_vocabulary),
            skill_vocabulary=skill_vocabulary,
            expert_vocabulary=expert_vocabulary,
            columns=teams.drop_columns(["skills", "members"]),
            experts=_attributes_in_order(experts, expert_vocabulary),
        )

    def to_table(self) -> pa.Table:
        """The team table that ``from_tables`` takes."""
        table = self.columns.add_column(1, "skills", to_lists(self.skills, self.skill_vocabulary))
        return table.add_column(2, "members", to_lists(self.members, self.expert_vocabulary))

    def __len__(self) -> int:
        return self.columns.num_rows

    def __repr__(self) -> str:
        return f"{len(self):,} teams, {self.num_skills:,} skills, {self.num_experts:,} experts"

    @property
    def num_skills(self) -> int:
        return len(self.skill_vocabulary)

    @property
    def num_experts(self) -> int:
        return len(self.expert_vocabulary)

    @property
    def years(self) -> np.ndarray:
        """Each team's year as a float, NaN where it has none."""
        return self._column("year", pa.float64()).to_numpy()

    @cached_property
    def places(self) -> tuple[FoldedVocabulary, np.ndarray]:
        """The distinct locations, and the number of each team's, -1 where it has none."""
        return number_labels(self._column("location", pa.string()))

    def places_among(self, other: Self) -> np.ndarray:
        """Each team's location, numbered as ``other`` does; -1 where that does not know it."""
        names, numbers = self.places
        return np.append(other.places[0].find(names.ids), -1)[numbers]

    @property
    def outcomes(self) -> np.ndarray:
        """1 for a team that succeeded, -1 for one that failed, and 0 where it is not known."""
        return pc.if_else(self._column("success", pa.bool_()), 1, -1).fill_null(0).to_numpy()

    def _column(self, name: str, kind: pa.DataType) -> pa.ChunkedArray:
        if name not in self.columns.column_names:
            return pa.chunked_array([pa.nulls(len(self), kind)])
        return self.columns[name].cast(kind)

    @property
    def available(self) -> np.ndarray:
        """Whether each expert may be recommended."""
        if "available" not in self.experts.column_names:
            return np.ones(self.num_experts, bool)
        return self.experts["available"].fill_null(True).to_numpy()

    @property
    def numbered(self) -> bool:
        """Whether the ids are just 1, 2, ..., as for a file that gives none."""
        return self.columns["id"].to_pylist() == [str(row + 1) for row in range(len(self))]

    def take(self, rows: np.ndarray) -> Self:
        """Some of the teams, with the vocabularies unchanged."""
        return replace(
            self,
            skills=self.skills[rows],
            members=self.members[rows],
            columns=self.columns.take(rows),
            published=None,
        )

    def restrict(self, skills: np.ndarray, experts: np.ndarray) -> Self:
        """The same teams over some of the skills and experts, renumbered in that order."""
        return replace(
            self,
            skills=self.skills[:, skills].sorted_indices(),
            members=self.members[:, experts].sorted_indices(),
            skill_vocabulary=self.skill_vocabulary.take(skills),
            expert_vocabulary=self.expert_vocabulary.take(experts),
            experts=self.experts.take(experts),
        )

    def compact(self) -> Self:
        """Forget the skills and experts that none of these teams has."""
        return self.restrict(
            np.flatnonzero(column_counts(self.skills)), np.flatnonzero(column_counts(self.members))
        )

    def undated(self) -> Self:
        kept = [name for name in self.columns.column_names if name not in ("year", "date")]
        return replace(self, columns=self.columns.select(kept))

    def join(self, newer: Self) -> Self:
        """These teams followed by ``newer``. Known skills and experts keep their row numbers.

        Where both have a value for an expert's attribute, the newer one holds.
        """
        skills = self.skill_vocabulary.grown(newer.skill_vocabulary)
        experts = self.expert_vocabulary.grown(newer.expert_vocabulary)
        parts = self, newer
        return replace(
            self,
            skills=vstack([translate(p.skills, p.skill_vocabulary, skills) for p in parts]),
            members=vstack([translate(p.members, p.expert_vocabulary, experts) for p in parts]),
            skill_vocabulary=skills,
            expert_vocabulary=experts,
            columns=_stack(self.columns, newer.columns),
            experts=_overlay(*(_attributes_in_order(p.experts, experts) for p in parts)),
            published=None,
        )


def commonest_spellings(skills: pa.Array | pa.ChunkedArray) -> FoldedVocabulary:
    counts = pc.value_counts(skills)
    return fold_spellings(counts.field("values").to_pylist(), counts.field("counts").to_numpy())[0]


def fold_spellings(spellings: list[str], uses: np.ndarray) -> tuple[FoldedVocabulary, np.ndarray]:
    """A sorted vocabulary with each skill as it is spelt most often, and each spelling's index."""
    keys = list(map(FoldedVocabulary.key, spellings))
    rarest_first = sorted(zip(uses.tolist(), spellings, keys, strict=True))
    commonest = {key: spelling.strip() for _, spelling, key in rarest_first}
    places = {key: place for place, key in enumerate(sorted(commonest))}
    vocabulary = FoldedVocabulary(tuple(commonest[key] for key in places))
    return vocabulary, np.array([places[key] for key in keys], np.int32)


def _attributes_in_order(experts: pa.Table | None, vocabulary: Vocabulary) -> pa.Table:
    ids = pa.array(vocabulary.ids, pa.string())
    if experts is None:
        return pa.table({"id": ids})
    rows = pc.index_in(ids, experts["id"].combine_chunks().cast(pa.string()))
    return experts.take(rows).drop_columns("id").add_column(0, "id", ids)


def _stack(older: pa.Table, newer: pa.Table) -> pa.Table:
    """Rows of both. A column that holds different kinds of value in the two becomes text."""
    for name in set(older.column_names) & set(newer.column_names):
        schemas = [table.select([name]).schema for table in (older, newer)]
        try:
            pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException:
            older, newer = (
                table.set_column(table.column_names.index(name), name, _as_text(table[name]))
                for table in (older, newer)
            )
    return pa.concat_tables([older, newer], promote_options="permissive")


def _as_text(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if not pa.types.is_nested(column.type):
        return column.cast(pa.string())
    return pa.array([None if v is None else str(v) for v in column.to_pylist()], pa.string())


def _overlay(older: pa.Table, newer: pa.Table) -> pa.Table:
    both, size = _stack(older, newer), older.num_rows
    return pa.table(
        {name: pc.coalesce(both[name][size:], both[name][:size]) for name in both.column_names}
    )
