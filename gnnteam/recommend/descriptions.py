"""From a description in plain words to known skills, by their names and by past teams' texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts, translate
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError
from gnnteam.models.requests import Related
from gnnteam.recommend.meaning import Meanings
from gnnteam.recommend.past_texts import PastTexts
from gnnteam.recommend.scope import Scope, split_scope
from gnnteam.recommend.skill_names import NameSearch

KEYWORDS = 3
# Steep enough that a name which is half in the text counts for little beside one that is whole.
NAME_POWER = 4
# A skill is dropped if it fits what a text rules out this much better than what the text wants.
RULED_OUT_RATIO = 1.5
PHRASES_NAMED = 5
TEXTS_AT_ONCE = 1000
# In a description of more characters, enough words are known as they stand.
SHORT_TEXT = 200


@dataclass(frozen=True)
class Matching:
    """How skills are chosen. The defaults come from ``experiments/descriptions.py``.

    Attributes:
        voters: how many of the nearest teams vote for their skills.
        power: a vote weighs the team's nearness to this power.
        overlap_power: nearness is the cosine, times the share of the description that the team's
            text holds to this power. Words that occur together settle each other's sense.
        model_power: ``power`` for a text model, whose cosines lie closer together.
        cutoff: the share of the best score that a skill needs.
        most: the number of skills that are chosen at most.
        named_from: a skill that a text names is taken as asked for, if this share of the past
            teams whose text names it needed it.
    """

    voters: int = 30
    power: float = 2
    overlap_power: float = 1
    model_power: float = 8
    cutoff: float = 0.4
    most: int = 8
    named_from: float = 0.5


@dataclass(frozen=True)
class SkillMatch:
    """A skill that fits some text.

    Attributes:
        score: from 0 to 1, which is that of a skill named in full.
        keywords: for a skill whose name is a code, words typical of its teams' texts.
    """

    skill: str
    score: float
    keywords: list[str]


@dataclass(frozen=True)
class Reading:
    """What a description says.

    Attributes:
        text: for a model that reads text: the description without what it rules out, and with
            the ``other_forms``.
        has_known_words: whether a past team's text, or an expert's profile, has a word of that, or
            is near it in meaning.
        matches: the skills that fit it, best first.
        named: those of the matches that it names, and which are therefore no guess.
        ruled_out: the phrases that it declares out of scope.
        related: with a text model, one row of the teams and profiles that are nearest in meaning.
        other_forms: for an unknown word, the known ones that were taken in its place.
        only_in_profiles: whether it has known words, but no past team has one or is near it.
    """

    text: str
    has_known_words: bool
    matches: list[SkillMatch]
    named: list[str]
    ruled_out: list[str]
    related: Related | None = None
    other_forms: dict[str, list[str]] = field(default_factory=dict)
    only_in_profiles: bool = False

    @property
    def skills(self) -> list[str]:
        """The names of the ``matches``."""
        return [match.skill for match in self.matches]

    @property
    def notes(self) -> list[str]:
        """Tells the user what rests on a guess at their grammar."""
        phrases = ", ".join(repr(phrase[:80]) for phrase in self.ruled_out[:PHRASES_NAMED])
        forms = [
            f"took {word!r} to mean {' or '.join(map(repr, known))}"
            for word, known in self.other_forms.items()
        ]
        scope = [f"took {phrases} to be out of scope"] if phrases else []
        return scope + forms[:PHRASES_NAMED]


class _Fit(NamedTuple):
    """What one text suggests, before anything is ruled out."""

    scores: np.ndarray  # Of each skill.
    named: np.ndarray  # The rows of the skills that it names.
    in_past_texts: bool = False
    related: Related | None = None


class SkillFinder:
    """Finds the skills that a text names, or that teams with texts like it needed.

    Args:
        teams: past teams, whose skills need not be the same as ``skills``.
        model: a sentence-transformers model with which to compare texts by meaning.
    """

    def __init__(
        self,
        skills: FoldedVocabulary,
        teams: Teams | None = None,
        model: str | None = None,
        matching: Matching | None = None,
    ) -> None:
        teams = Teams.of_experts() if teams is None else teams
        self.skills, self.matching, self._teams = skills, matching or Matching(), teams
        self._model, self._needs = model, teams.skills
        if teams.skill_vocabulary is not skills:
            self._needs = translate(teams.skills, teams.skill_vocabulary, skills)
        self._tagged = np.diff(teams.skills.indptr) > 0
        self.uses, self.past = column_counts(self._needs), PastTexts(teams)
        self._names = NameSearch(skills, self.uses)

    @classmethod
    def of(cls, teams: Teams, model: str | None = None, matching: Matching | None = None) -> Self:
        """The finder for all skills of ``teams``."""
        return cls(teams.skill_vocabulary, teams, model, matching)

    def find(self, text: str) -> list[SkillMatch]:
        """The skills for a description, best first. One without a known word is an error."""
        [reading] = self.read([text])
        if not (reading.matches or reading.has_known_words):
            raise self.no_skill_for(text)
        return reading.matches

    def read(self, texts: Sequence[str], keywords: bool = True) -> Iterator[Reading]:
        """A reading of each description, with or without the ``keywords`` of its matches."""
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            scopes = list(map(split_scope, texts[start : start + TEXTS_AT_ONCE]))
            unwanted = self._fits(["\n".join(each.ruled_out) for each in scopes if each.ruled_out])
            short = [each.wanted if len(each.wanted) <= SHORT_TEXT else "" for each in scopes]
            forms = self.past.other_forms(short)
            scopes = list(map(_with_forms, scopes, forms))
            fits = self._fits([scope.wanted for scope in scopes])
            for scope, fit, own_forms in zip(scopes, fits, forms, strict=True):
                against = next(unwanted) if scope.ruled_out else None
                yield replace(self._reading(scope, fit, against, keywords), other_forms=own_forms)

    def describe_miss(self, text: str) -> str:
        """Why no skill fits a description."""
        [reading] = self.read([text], keywords=False)
        if reading.has_known_words:
            return f"no skill fits {text[:80]!r}"
        searched = "skill's name or past team's text" if self.past else "skill's name"
        beside = " beside what it rules out" if reading.ruled_out else ""
        return f"no {searched} has a word of {text[:80]!r}{beside}"

    def no_skill_for(self, text: str) -> DataError:
        """The error for a description that no skill fits."""
        instead = f", or give skills, such as: {self.examples}" if self.examples else ""
        return DataError(f"{self.describe_miss(text)}; use other words{instead}")

    @property
    def examples(self) -> str:
        """The commonest few skills, for a message."""
        return "; ".join(self.skills.names(self._names.commonest_first[:3]))

    def keywords(self, row: int) -> list[str]:
        """What a skill is about, if its name does not say."""
        if not (self._names.is_code(row) and self.past):
            return []
        return self.past.index.keywords(_row(self._teams_by_skill, row), KEYWORDS)

    def _reading(self, scope: Scope, fit: _Fit, against: _Fit | None, keywords: bool) -> Reading:
        scores = fit.scores.copy()
        if against is not None:
            scores[against.scores > RULED_OUT_RATIO * scores] = 0
            scores[against.named] = 0
            scores[fit.named] = fit.scores[fit.named]
        rows = self._best(scores)
        matches = [
            SkillMatch(name, round(float(scores[row]), 4), self.keywords(row) if keywords else [])
            for row, name in zip(rows, self.skills.names(rows), strict=True)
        ]
        near_profiles = fit.related is not None and fit.related.profiles.nnz > 0
        known = fit.in_past_texts or near_profiles or self.past.in_profiles(scope.wanted)
        named = self.skills.names(rows[np.isin(rows, fit.named)])
        reading = Reading(scope.wanted, known, matches, named, scope.ruled_out, fit.related)
        return replace(reading, only_in_profiles=known and not fit.in_past_texts)

    def _best(self, scores: np.ndarray) -> np.ndarray:
        least = self.matching.cutoff * scores.max(initial=0)
        rows = np.flatnonzero((scores > 0) & (scores >= least))
        return rows[np.lexsort((-self.uses[rows], -scores[rows].round(5)))[: self.matching.most]]

    def _fits(self, texts: list[str]) -> Iterator[_Fit]:
        if not texts:
            return
        shares, terms = self._names.shares(texts), self.past.encode(texts)
        by_meaning = self._meanings.compare(texts) if self._model else None
        for number in range(len(texts)):
            fit = self._fit_by_names(shares[[number]].toarray()[0])
            fit = fit._replace(in_past_texts=len(_row(terms, number)) > 0)
            if by_meaning:
                related, to_names = by_meaning
                yield self._with_meaning(fit, related[number : number + 1], to_names[[number]])
            elif fit.in_past_texts:
                votes = self._votes_by_words(terms[[number]])
                yield fit._replace(scores=np.maximum(fit.scores, votes))
            else:
                yield fit

    def _fit_by_names(self, shares: np.ndarray) -> _Fit:
        scores, whole = shares**NAME_POWER, np.flatnonzero(shares > 0.999)
        scores[whole] = [self._reliability(row) for row in whole.tolist()]
        return _Fit(scores, whole[scores[whole] >= self.matching.named_from])

    def _with_meaning(self, fit: _Fit, related: Related, to_names: csr_array) -> _Fit:
        [to_teams] = related.teams.toarray()
        votes = self._votes(to_teams, to_teams, self.matching.model_power)
        scores = np.max([fit.scores, votes, to_names.toarray()[0] ** NAME_POWER], axis=0)
        known = fit.in_past_texts or related.teams.nnz > 0
        return _Fit(scores, fit.named, known, related)

    def _votes_by_words(self, terms: csr_array) -> np.ndarray:
        cosines, overlaps = self.past.compare(terms)
        nearness = cosines * overlaps**self.matching.overlap_power
        return self._votes(nearness, np.sqrt(overlaps), self.matching.power)

    def _votes(self, nearness: np.ndarray, certainty: np.ndarray, power: float) -> np.ndarray:
        """Each skill's share of the nearest teams' votes, times the certainty of the nearest."""
        voters = _nearest(nearness * self._tagged, self.matching.voters)
        if not len(voters):
            return np.zeros(len(self.skills))
        weights = (nearness[voters] / nearness[voters[0]]) ** power
        return (weights / weights.sum() * min(certainty[voters[0]], 1)) @ self._needs[voters]

    def _reliability(self, skill: int) -> float:
        """The share of the teams whose text names a skill that needed it, and 1 if none does.

        It is low for a name that is also an everyday word, such as "support" or "Go".
        """
        if not (self.past and self.uses[skill]):
            return 1
        naming = self._tagged & self.past.having(_row(self._names_as_terms, skill))
        return (naming[_row(self._teams_by_skill, skill)].sum() + 1) / (naming.sum() + 1)

    @cached_property
    def _names_as_terms(self) -> csr_array:
        return self.past.encode(self._names.keys)

    @cached_property
    def _meanings(self) -> Meanings:
        assert self._model is not None
        codes = pa.array(map(self._names.is_code, range(len(self.skills))), pa.bool_())
        names = pc.if_else(codes, None, self._names.keys)
        return Meanings(self._model, self._teams, names)

    @cached_property
    def _teams_by_skill(self) -> csr_array:
        return csr_array(self._needs.T)


def with_skills(skills: Sequence[str], matched: Sequence[str]) -> list[str]:
    """``skills``, followed by the ``matched`` ones that are not among them."""
    given = set(map(FoldedVocabulary.key, skills))
    return [*skills, *(skill for skill in matched if FoldedVocabulary.key(skill) not in given)]


def _with_forms(scope: Scope, forms: dict[str, list[str]]) -> Scope:
    return scope._replace(wanted="\n".join([scope.wanted, *map(" ".join, forms.values())]))


def _row(matrix: csr_array, row: int) -> np.ndarray:
    """The columns of a row's entries."""
    return matrix.indices[slice(*matrix.indptr[row : row + 2])]


def _nearest(nearness: np.ndarray, count: int) -> np.ndarray:
    """The teams with the highest positive values. Of equal ones, the later come first."""
    teams = np.flatnonzero(nearness > 0)[::-1]
    if len(teams) > count:
        teams = teams[nearness[teams] >= np.partition(nearness[teams], -count)[-count]]
    return teams[np.argsort(-nearness[teams], kind="stable")[:count]]
