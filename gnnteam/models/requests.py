"""What a model is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, vstack

from gnnteam.data.incidence import translate
from gnnteam.data.teams import Teams


@dataclass(frozen=True)
class Related:
    """What a text model finds nearest in meaning to each request's text: a few cosines in a row.

    Attributes:
        teams: requests x the model's past teams.
        profiles: requests x experts.
    """

    teams: csr_array
    profiles: csr_array

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The rows of all ``parts``, one below the other."""
        teams, profiles = [each.teams for each in parts], [each.profiles for each in parts]
        return cls(vstack(teams, format="csr"), vstack(profiles, format="csr"))

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(self.teams[rows], self.profiles[rows])


@dataclass(frozen=True)
class Requests:
    """A row per request. Any part of a request may be missing.

    Skills, experts and places are numbered by the model's own vocabularies. The other parts are
    as the requester wrote them, and a model ignores what it does not know.

    Attributes:
        skills: requests x skills; a row is empty if none of its skills is known.
        years: NaN means now.
        chosen: requests x experts, the members already on the team.
        places: numbers among the locations of the model's teams; -1 means anywhere.
        texts: each request's title and description, or null.
        context: for any of the context columns, each request's value, several values, or null.
        roles: the role that each request wants filled, or null for any.
        related: what is near each text in meaning, if the requester gave a text model.
    """

    skills: csr_array
    years: np.ndarray
    chosen: csr_array
    places: np.ndarray
    texts: pa.Array | None = None
    context: Mapping[str, pa.Array] = field(default_factory=dict)
    roles: pa.Array | None = None
    related: Related | None = None

    @classmethod
    def of_skills(cls, skills: csr_array, num_experts: int) -> Self:
        count = skills.shape[0]
        nobody = csr_array((count, num_experts), dtype=np.float32)
        return cls(skills, np.full(count, np.nan), nobody, np.full(count, -1))

    @classmethod
    def of_teams(cls, teams: Teams, history: Teams, dated: bool = False) -> Self:
        """What was known of ``teams`` before they had members, for a model of ``history``."""
        skills = teams.skills
        if teams.skill_vocabulary is not history.skill_vocabulary:
            skills = translate(skills, teams.skill_vocabulary, history.skill_vocabulary)
        known = [name for name in history.context if name in teams.columns.column_names]
        requests = replace(
            cls.of_skills(skills, history.num_experts),
            places=teams.places_among(history),
            texts=teams.texts,
            context={name: teams.columns[name].combine_chunks() for name in known},
        )
        return replace(requests, years=teams.years) if dated else requests

    def __len__(self) -> int:
        return len(self.years)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        if len(self) == 1 and len(self.years[rows]) == 1:  # Spares a single request the slicing.
            return self

        def some(values: pa.Array) -> pa.Array:
            return values[rows] if isinstance(rows, slice) else values.take(rows)

        return type(self)(
            self.skills[rows],
            self.years[rows],
            self.chosen[rows],
            self.places[rows],
            None if self.texts is None else some(self.texts),
            {name: some(values) for name, values in self.context.items()},
            None if self.roles is None else some(self.roles),
            None if self.related is None else self.related[rows],
        )
