"""What a run knows of single experts: their record, who is like them, and their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy.sparse import csr_array, diags_array

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import DataError, RunError
from gnnteam.models.scorer import Embeddings, Scorer
from gnnteam.recommend.batch import QueryBatch
from gnnteam.recommend.checks import describe_unknown
from gnnteam.recommend.completion import searchable
from gnnteam.recommend.encoding import encode
from gnnteam.recommend.query import Query
from gnnteam.settings import validated

LISTED = 10


@dataclass(frozen=True)
class Person:
    """An expert's id and name, and the number of their past teams."""

    expert: str
    name: str | None
    past_teams: int


@dataclass(frozen=True)
class Partner(Person):
    """A past teammate, with the number of teams that the two shared."""

    joint_teams: int


@dataclass(frozen=True)
class Similar(Person):
    """An expert who is like another. ``similarity`` is a cosine, up to 1."""

    similarity: float


@dataclass(frozen=True)
class SkillUse:
    """A skill, and the number of an expert's past teams that needed it."""

    skill: str
    past_teams: int


@dataclass(frozen=True)
class PastTeam:
    """A team that an expert was on."""

    id: str
    title: str | None = None
    year: int | None = None


@dataclass(frozen=True)
class Profile(Person):
    """An expert's commonest skills and partners, and their newest teams.

    Attributes:
        declared_skills: what they say that they know, the highest level first.
        newcomer: whether they have been on no team.
        skill_count: how many skills they have used, listed or not.
        partner_count: how many people they have worked with, listed or not.
    """

    skills: list[SkillUse]
    partners: list[Partner]
    teams: list[PastTeam]
    declared_skills: list[str]
    newcomer: bool
    skill_count: int
    partner_count: int


class Profiles:
    """Looks experts up. Of their attributes it reads their name, skills and availability.

    With ``by_skills``, experts are compared by their skills even if the model has vectors.
    """

    def __init__(self, scorer: Scorer, by_skills: bool = False) -> None:
        self.scorer, self.teams, self._by_skills = scorer, scorer.teams, by_skills
        self._counts = column_counts(self.teams.members)

    def search(self, typed: str, k: int = LISTED) -> list[Person]:
        """Those whose name or id holds every typed word, the most active first."""
        found = np.ones(self.teams.num_experts, bool)
        for word in set(searchable(pa.array([typed]))[0].as_py().split()):
            found &= pc.match_substring(self._labels, word).to_numpy(zero_copy_only=False)
        weights = (self._counts + 1.0) * found
        if (exact := self.teams.expert_vocabulary.find([typed])[0]) >= 0:
            weights[exact] = np.inf
        return [self.person(row) for row in largest(weights, k)]

    def person(self, row: int) -> Person:
        """The expert in a row of the expert table."""
        return Person(*self._person(row))

    @cached_property
    def has_namesake(self) -> np.ndarray:
        """Marks the experts whose name is also another's, but for case and accents."""
        if "name" not in self.teams.experts.column_names:
            return np.zeros(self.teams.num_experts, bool)
        names = searchable(self._texts("name"))
        numbers = pc.dictionary_encode(names).indices.to_numpy()
        return (np.bincount(numbers)[numbers] > 1) & (pc.utf8_length(names).to_numpy() > 0)

    def profile(self, expert: str, k: int = LISTED) -> Profile:
        """An expert's record, with ``k`` items in a list. An unknown id is a ``DataError``."""
        teams, [row] = self.teams, _rows("expert", self.teams.expert_vocabulary, [expert])
        joined = self._joined[[row]].indices
        uses, joint = column_counts(teams.skills[joined]), column_counts(teams.members[joined])
        joint[row] = 0
        newest = joined[np.lexsort((joined, np.nan_to_num(teams.years[joined])))[::-1][:k]]
        shown = [name for name in ("id", "title", "year") if name in teams.columns.column_names]
        return Profile(
            *self._person(row),
            [SkillUse(teams.skill_vocabulary.ids[s], int(uses[s])) for s in largest(uses, k)],
            [Partner(*self._person(other), int(joint[other])) for other in largest(joint, k)],
            [PastTeam(**team) for team in teams.columns.select(shown).take(newest).to_pylist()],
            declared_skills(teams, row),
            newcomer=not len(joined),
            skill_count=int(np.count_nonzero(uses)),
            partner_count=int(np.count_nonzero(joint)),
        )

    def similar(self, expert: str, k: int = LISTED) -> list[Similar]:
        """Available experts by the cosine of their vectors or, in a model without, their skills."""
        [row] = _rows("expert", self.teams.expert_vocabulary, [expert])
        vectors = self._unit_vectors
        own = vectors[row] if isinstance(vectors, np.ndarray) else vectors[[row]].toarray()[0]
        cosines = (vectors @ own) * self.teams.available
        cosines[row] = 0
        return [Similar(*self._person(o), min(float(cosines[o]), 1)) for o in largest(cosines, k)]

    @torch.no_grad()
    def vectors(
        self,
        experts: Sequence[str] = (),
        skills: Sequence[str] = (),
        requests: Sequence[Sequence[str]] = (),
    ) -> dict[str, np.ndarray]:
        """The vectors that ``export`` writes, for some experts, skills and lists of skills."""
        teams, embeddings = self.teams, self._embeddings
        if embeddings is None:
            raise RunError("this model has no embeddings; train path, sage or gat")
        _rows("skill", teams.skill_vocabulary, [skill for each in requests for skill in each])
        queries = [validated(Query, skills=each) for each in requests]
        found = {
            "experts": embeddings.experts[_rows("expert", teams.expert_vocabulary, experts)],
            "skills": embeddings.skills[_rows("skill", teams.skill_vocabulary, skills)],
            "requests": embeddings.experts[:0],
        }
        if queries:
            encoded = encode(teams, QueryBatch.of_queries(queries))
            found["requests"] = embeddings.encode(encoded.requests)
        return {kind: vectors.cpu().numpy() for kind, vectors in found.items()}

    def _person(self, row: int) -> tuple[str, str | None, int]:
        experts = self.teams.experts
        name = experts["name"][row].as_py() if "name" in experts.column_names else None
        return self.teams.expert_vocabulary.ids[row], name, int(self._counts[row])

    def _texts(self, column: str) -> pa.Array:
        return self.teams.experts[column].cast(pa.string()).combine_chunks()

    @cached_property
    def _labels(self) -> pa.Array:
        parts = [self._texts(n) for n in ("id", "name") if n in self.teams.experts.column_names]
        return searchable(pc.binary_join_element_wise(*parts, " ", null_handling="replace"))

    @cached_property
    def _joined(self) -> csr_array:
        return csr_array(self.teams.members.T)

    @cached_property
    def _embeddings(self) -> Embeddings | None:
        return self.scorer.embeddings()

    @cached_property
    def _unit_vectors(self) -> np.ndarray | csr_array:
        if not self._by_skills and self._embeddings:
            return torch.nn.functional.normalize(self._embeddings.experts, dim=1).cpu().numpy()
        uses = self._joined @ self.teams.skills + (self.teams.declared > 0)
        lengths = np.sqrt(uses.power(2).sum(axis=1)).clip(min=1)
        return csr_array(diags_array(1 / lengths) @ uses)


def declared_skills(teams: Teams, expert: int) -> list[str]:
    """What an expert declares, the highest level first."""
    own = teams.declared[[expert]]
    return teams.skill_vocabulary.names(own.indices[np.argsort(-own.data, kind="stable")])


def _rows(kind: str, vocabulary: Vocabulary, ids: Sequence[str]) -> np.ndarray:
    if missing := describe_unknown(kind, vocabulary, ids):
        raise DataError(missing)
    return vocabulary.find(ids)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """Where the largest of the positive values are."""
    positive = np.flatnonzero(values > 0)
    return positive[np.argsort(-values[positive], kind="stable")[:count]]
