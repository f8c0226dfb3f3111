"""The container that every model, solver and measure reads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from gnnteam.data.incidence import (
    column_counts,
    from_lists,
    highest_values,
    incidence,
    list_pairs,
    row_indexes,
    to_lists,
    translate,
)
from gnnteam.data.labels import label_matrix, number_labels
from gnnteam.data.merging import attributes_in_order, cleared, overlay, overlay_by_id, stack
from gnnteam.data.seats import (
    NO_SEATS,
    SEAT_LISTS,
    seats_from_lists,
    seats_to_lists,
    select_seats,
    stack_seats,
)
from gnnteam.data.vocabulary import FoldedVocabulary, Vocabulary
from gnnteam.errors import ConfigError, did_you_mean
from gnnteam.guard import spares_inputs

TEXT_COLUMNS = "title", "text"
# These are part of every request already, or are known only once the team has been formed.
_NEVER_CONTEXT = ("id", "title", "text", "year", "date", "success", "vector")
# What the tables in ``Teams.vectors`` are stored as.
VECTOR_FILES = {"skill": "skill-vectors.parquet", "location": "location-vectors.parquet"}
_TEXTS = pa.list_(pa.string())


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
        columns: a row per team: ``id``, and any of ``year``, ``title``, ``text`` and others.
        experts: a row per entry of ``expert_vocabulary``: ``id`` and any attributes.
        name: what reports call this data set.
        credit: the attribution that its licence asks for.
        seats: ``role`` and ``hours``, where known: a row per entry of ``members.indices``.
        context: the names of the ``columns`` that a requester knows in advance.
        made_up_ids: whether the source gave no ids, so that they are just row numbers.
        import_settings: how the source was read, so that a later one can be read alike.
        vectors: for ``skill`` and ``location``, a table of ``id`` and ``vector``. A team's or an
            expert's vector is a column of their own table. ``add_vectors`` sets all four.
        read_from: the files behind these teams, which no result of theirs may replace.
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
    seats: pa.Table = field(default_factory=lambda: NO_SEATS)
    context: tuple[str, ...] = ()
    made_up_ids: bool = False
    import_settings: Mapping[str, Any] = field(default_factory=dict)
    vectors: Mapping[str, pa.Table] = field(default_factory=dict)
    read_from: frozenset[Path] = frozenset()

    def __post_init__(self) -> None:
        if self.seats.num_columns and len(self.seats) != self.members.nnz:
            raise ValueError(f"{len(self.seats):,} seats for {self.members.nnz:,} members")

    @classmethod
    def from_tables(cls, teams: pa.Table, experts: pa.Table | None = None) -> Self:
        """Build from checked tables, in which ``skills`` and ``members`` are lists of ids.

        ``roles`` and ``hours`` run parallel to ``members``, as an expert's ``skill_levels`` do to
        their ``skills``. Vocabularies are sorted, so that row numbers reveal nothing about who was
        on which team.
        """
        expert_ids = set(pc.unique(pc.list_flatten(teams["members"])).to_pylist())
        if experts is not None:
            expert_ids.update(experts["id"].to_pylist())
        expert_vocabulary = Vocabulary(tuple(sorted(expert_ids)))
        attributes = attributes_in_order(experts, expert_vocabulary)
        skill_lists = teams["skills"].cast(_TEXTS), _column(attributes, "skills", _TEXTS)
        spellings = [chunk for lists in skill_lists for chunk in pc.list_flatten(lists).chunks]
        skill_vocabulary = commonest_spellings(pa.chunked_array(spellings, pa.string()))
        seated = list_pairs(teams["members"], expert_vocabulary)
        lists = {"skills", "members", *SEAT_LISTS.values()}
        return cls(
            skills=from_lists(teams["skills"], skill_vocabulary),
            members=incidence(*seated, (len(teams), len(expert_vocabulary))),
            skill_vocabulary=skill_vocabulary,
            expert_vocabulary=expert_vocabulary,
            columns=teams.select([name for name in teams.column_names if name not in lists]),
            experts=attributes,
            seats=seats_from_lists(teams, *seated),
        )

    @property
    def about(self) -> dict[str, Any]:
        """What is stored beside the tables, as JSON."""
        return {
            "name": self.name,
            "credit": self.credit,
            "context": list(self.context),
            "made_up_ids": self.made_up_ids,
            "import_settings": dict(self.import_settings),
        }

    def with_about(self, about: Mapping[str, Any]) -> Self:
        """These teams with what ``about`` gave. Format 1 stored only the name and the credit."""
        return replace(
            self,
            name=str(about.get("name") or self.name),
            credit=str(about.get("credit") or ""),
            made_up_ids=bool(about.get("made_up_ids", self.numbered)),
            import_settings=dict(about.get("import_settings") or {}),
        ).with_context(about.get("context") or ())

    def to_table(self) -> pa.Table:
        """The team table that ``from_tables`` takes."""
        lists = {
            "skills": to_lists(self.skills, self.skill_vocabulary),
            "members": to_lists(self.members, self.expert_vocabulary),
            **seats_to_lists(self.seats, self.members),
        }
        table = self.columns
        for position, (name, values) in enumerate(lists.items(), start=1):
            table = table.add_column(position, name, values)
        return table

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
        return _column(self.columns, "year", pa.float64()).to_numpy()

    @cached_property
    def places(self) -> tuple[FoldedVocabulary, np.ndarray]:
        """The distinct locations, and the number of each team's, -1 where it has none."""
        return number_labels(_column(self.columns, "location", pa.string()))

    def places_among(self, other: Self) -> np.ndarray:
        """Each team's location, numbered as ``other`` does; -1 where that does not know it."""
        names, numbers = self.places
        return np.append(other.places[0].find(names.ids), -1)[numbers]

    @property
    def outcomes(self) -> np.ndarray:
        """1 for a team that succeeded, -1 for one that failed, and 0 where it is not known."""
        return (
            pc.if_else(_column(self.columns, "success", pa.bool_()), 1, -1).fill_null(0).to_numpy()
        )

    @property
    def texts(self) -> pa.Array:
        """Each team's title and text, with a line break between; ``""`` where it has neither."""
        return joined_texts(self.columns)

    @property
    def has_texts(self) -> bool:
        """Whether any team has a title or a text."""
        columns = (_column(self.columns, name, pa.string()) for name in TEXT_COLUMNS)
        return any(pc.max(pc.binary_length(column)).as_py() for column in columns)

    @property
    def described(self) -> np.ndarray:
        """Whether each team has a ``text``, which can stand in for skills."""
        return _column(self.columns, "text", pa.string()).is_valid().to_numpy()

    @cached_property
    def roles(self) -> tuple[FoldedVocabulary, np.ndarray]:
        """The distinct roles, and the number of each seat's, -1 where it has none."""
        return number_labels(_column(self.seats, "role", pa.string(), self.members.nnz))

    @property
    def hours(self) -> np.ndarray:
        """Each seat's hours, NaN where they are not known."""
        return _column(self.seats, "hours", pa.float64(), self.members.nnz).to_numpy()

    def with_context(self, names: Iterable[str]) -> Self:
        """The same teams with these columns as their context. Case and spacing do not matter."""
        usable = FoldedVocabulary(
            tuple(name for name in self.columns.column_names if name not in _NEVER_CONTEXT)
        )
        names = [names] if isinstance(names, str) else list(names)
        for name, found in zip(names, usable.find(names), strict=True):
            if found < 0:
                raise ConfigError(
                    f"{self.name}: {name!r} is no column that can be context"
                    f"{did_you_mean(name, usable.ids)}; "
                    f"the teams have {', '.join(map(repr, usable.ids)) or 'none'}"
                )
        return replace(self, context=tuple(dict.fromkeys(usable.names(usable.find(names)))))

    def labels(self, name: str) -> tuple[FoldedVocabulary, csr_array]:
        """The distinct values of a column, such as one of ``context``, and team x value."""
        if name not in self.columns.column_names:
            return label_matrix(pa.nulls(len(self), pa.string()))
        return label_matrix(self.columns[name])

    @cached_property
    def declared(self) -> csr_array:
        """Expert x skill: the level at which each declares it, or 1 where no level is given."""
        experts, skills = list_pairs(_column(self.experts, "skills", _TEXTS), self.skill_vocabulary)
        given = _column(self.experts, "skill_levels", pa.list_(pa.float64()))
        has_levels = pc.list_value_length(given).fill_null(0).to_numpy() > 0
        levels = np.ones(len(skills), np.float32)
        levels[has_levels[experts]] = pc.list_flatten(given).fill_null(1).to_numpy()
        return highest_values(experts, skills, levels, (self.num_experts, self.num_skills))

    @property
    def has_levels(self) -> bool:
        """Whether the values of ``declared`` are levels from a skill table."""
        return "skill_levels" in self.experts.column_names

    @property
    def profiles(self) -> pa.Array:
        """Each expert's CV or profile; ``""`` where they have none."""
        return _column(self.experts, "text", pa.string()).fill_null("").combine_chunks()

    @property
    def introduced(self) -> np.ndarray:
        """Whether each expert has declared skills, a profile or a vector, and so needs no team."""
        declares = pc.list_value_length(_column(self.experts, "skills", _TEXTS)).fill_null(0)
        known = (declares.to_numpy() > 0) | (pc.binary_length(self.profiles).to_numpy() > 0)
        if "vector" in self.experts.column_names:
            known |= self.experts["vector"].is_valid().to_numpy()
        return known

    @cached_property
    def expert_roles(self) -> tuple[FoldedVocabulary, csr_array]:
        """The distinct roles in the expert table, and expert x role."""
        return label_matrix(_column(self.experts, "role", pa.string()))

    @property
    def available(self) -> np.ndarray:
        """Whether each expert may be recommended today."""
        return available_experts(self.experts)

    @property
    def numbered(self) -> bool:
        """Whether the ids are just 1, 2, ..., as for a file that gives none."""
        return self.columns["id"].to_pylist() == [str(row + 1) for row in range(len(self))]

    def take(self, rows: np.ndarray) -> Self:
        """Some of the teams, with the vocabularies unchanged."""
        members, seats = select_seats(self.members, self.seats, rows, slice(None))
        return replace(
            self,
            skills=self.skills[rows],
            members=members,
            seats=seats,
            columns=self.columns.take(rows),
            published=None,
        )

    def restrict(self, skills: np.ndarray, experts: np.ndarray) -> Self:
        """The same teams over some of the skills and experts, renumbered in that order."""
        members, seats = select_seats(self.members, self.seats, slice(None), experts)
        return replace(
            self,
            skills=self.skills[:, skills].sorted_indices(),
            members=members,
            seats=seats,
            skill_vocabulary=self.skill_vocabulary.take(skills),
            expert_vocabulary=self.expert_vocabulary.take(experts),
            experts=self.experts.take(experts),
        )

    def compact(self) -> Self:
        """Forget the skills and experts that none of these teams has.

        Experts who are ``introduced`` stay, and so do the skills that they declare.
        """
        skills = column_counts(self.skills) + column_counts(self.declared)
        experts = column_counts(self.members) + self.introduced
        return self.restrict(np.flatnonzero(skills), np.flatnonzero(experts))

    def undated(self) -> Self:
        kept = [name for name in self.columns.column_names if name not in ("year", "date")]
        return replace(self, columns=self.columns.select(kept))

    @spares_inputs
    def join(self, newer: Self) -> Self:
        """These teams followed by ``newer``. Known skills and experts keep their row numbers.

        Where both have a value for an expert's attribute, the newer one holds. The name and
        the context stay those of these teams.
        """
        skills = self.skill_vocabulary.grown(newer.skill_vocabulary)
        experts = self.expert_vocabulary.grown(newer.expert_vocabulary)
        parts, vectors = (self, newer), dict(self.vectors)
        vectors |= {name: overlay_by_id(vectors.get(name), t) for name, t in newer.vectors.items()}
        return replace(
            self,
            skills=vstack([translate(p.skills, p.skill_vocabulary, skills) for p in parts]),
            members=vstack([translate(p.members, p.expert_vocabulary, experts) for p in parts]),
            skill_vocabulary=skills,
            expert_vocabulary=experts,
            columns=stack(self.columns, newer.columns),
            experts=overlay(*(attributes_in_order(p.experts, experts) for p in parts)),
            seats=stack_seats([(p.members, p._seats_among(experts)) for p in parts]),
            vectors=vectors,
            published=None,
        )

    def with_experts(self, experts: pa.Table, *, clear: bool = False) -> Self:
        """These teams with an expert table laid over their own. It may bring new experts.

        Args:
            clear: whether a null in ``experts`` removes the value that an expert has.
        """
        own = cleared(self.experts, experts) if clear else self.experts
        joined = replace(self, experts=own).join(self.of_experts(experts))
        return replace(joined, columns=self.columns, published=self.published)

    @classmethod
    def of_experts(cls, experts: pa.Table | None = None) -> Self:
        """Experts without any team."""
        schema = pa.schema({"id": pa.string(), "skills": _TEXTS, "members": _TEXTS})
        return cls.from_tables(schema.empty_table(), experts)

    def _seats_among(self, experts: Vocabulary) -> pa.Table:
        """The seats in the order that they take once the experts are renumbered."""
        if not self.seats.num_columns:
            return self.seats
        renumbered = experts.find(self.expert_vocabulary.ids)[self.members.indices]
        return self.seats.take(np.lexsort((renumbered, row_indexes(self.members))))


def joined_texts(table: pa.Table) -> pa.Array:
    """The ``title`` and ``text`` of each row of a table of teams or requests, as one text."""
    title, text = (_column(table, name, pa.string()) for name in TEXT_COLUMNS)
    both = pc.binary_join_element_wise(title, text, "\n")
    return pc.coalesce(both, title, text, "").combine_chunks()


def available_experts(experts: pa.Table, day: date | None = None) -> np.ndarray:
    """Who is not marked as unavailable and has not left before ``day``, by default today."""
    last_days = _column(experts, "until", pa.string())
    has_left = pc.less(last_days, (day or date.today()).isoformat()).fill_null(False)
    return (
        _column(experts, "available", pa.bool_()).fill_null(True).to_numpy() & ~has_left.to_numpy()
    )


def _column(
    table: pa.Table, name: str, kind: pa.DataType, length: int | None = None
) -> pa.ChunkedArray:
    """An optional column, which is all nulls if the table lacks it."""
    if name not in table.column_names:
        return pa.chunked_array([pa.nulls(len(table) if length is None else length, kind)])
    return table[name].cast(kind)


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
