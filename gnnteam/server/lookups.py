"""What a page looks up beside its answers: completions, names for ids, and profiles."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts
from gnnteam.data.labels import label_matrix
from gnnteam.data.text.spelling import shortlist
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError, close_matches, did_you_mean
from gnnteam.recommend.completion import Completer, Match
from gnnteam.recommend.profiles import LISTED, Profiles
from gnnteam.runs.run import Run
from gnnteam.server.disclosure import Disclosure
from gnnteam.server.schemas import Completion, Expert, ExpertLabel, Skill, SkillCompletion


class Lookups:
    """The names in one state of a run, as far as they may be shown."""

    def __init__(self, run: Run, disclosure: Disclosure) -> None:
        self._teams, self._finder, self._disclosure = run.teams, run.finder, disclosure
        self.profiles = Profiles(run.scorer, by_skills=disclosure.hides_vectors)
        self._skills = Completer(run.teams.skill_vocabulary, run.finder.uses)
        self._places = _completer(*label_matrix(self._places_of_experts()))
        self._context = {name: _completer(*run.teams.labels(name)) for name in run.teams.context}

    def skills(self, typed: str, count: int) -> list[SkillCompletion]:
        """Completions of a skill. If no name holds it, also those that fit it as a description."""
        found = dict(self._skills.complete(typed, count))
        if set(found.values()) <= {Match.GUESS}:
            [reading] = self._finder.read([typed], keywords=False)
            found |= dict.fromkeys(self._skills.names.find(reading.skills).tolist(), Match.GUESS)
        return [
            SkillCompletion(**dict(self._skill(row)), match=match)
            for row, match in list(found.items())[:count]
        ]

    def places(self, typed: str, count: int) -> list[Completion]:
        """Experts' locations and their parts, such as countries, the most populous first."""
        return _completions(self._places, typed, count)

    def context(self, column: str, typed: str, count: int) -> list[Completion]:
        """Values of a context column. Unless it is shown, only those that a note would name."""
        columns = FoldedVocabulary(tuple(self._context))
        if (found := columns.find([column])[0]) < 0:
            raise DataError(f"no context column {column!r}{did_you_mean(column, columns.ids)}")
        values = self._context[columns.ids[found]]
        if columns.ids[found] in self._disclosure.shown_context:
            return _completions(values, typed, count)
        if (row := values.names.find([typed])[0]) >= 0:
            return [Completion(name=values.names.ids[row], match=Match.EXACT)]
        near = FoldedVocabulary(tuple(close_matches(typed, shortlist(typed, values.names))))
        exact = Completer(near, np.ones(len(near))).exact(typed)
        return [
            Completion(name=name, match=Match.EXACT if row == exact else Match.GUESS)
            for row, name in enumerate(near.ids[:count])
        ]

    def skill_label(self, typed: str) -> Skill | None:
        """The skill of that name, as the run spells it."""
        row = self._skills.exact(typed)
        return None if row is None else self._skill(row)

    def expert_label(self, id_: str, free: np.ndarray | None) -> ExpertLabel | None:
        """What stands beside an expert wherever they appear, given everybody's ``free`` time."""
        if (row := self._teams.expert_vocabulary.find([id_])[0]) < 0:
            return None
        roles, of_experts = self._teams.expert_roles
        shows_roles = "role" in self._disclosure.shown
        return ExpertLabel(
            **vars(self.profiles.person(row)),
            namesake=self.profiles.has_namesake[row],
            roles=roles.names(of_experts[[row]].indices) if shows_roles else [],
            free=None if free is None else free[row],
        )

    def expert(self, id_: str, count: int = LISTED) -> Expert:
        """An expert's profile, with the attributes that may be shown."""
        profile, teams = self.profiles.profile(id_, count), self._teams
        [row] = teams.expert_vocabulary.find([id_])
        cells = {name: teams.experts[name][row] for name in self._disclosure.shown}
        attributes = {name: cell.cast(pa.string()).as_py() for name, cell in cells.items()}
        rows = teams.skill_vocabulary.find(use.skill for use in profile.skills)
        skills = list(map(self._skill, rows, (use.past_teams for use in profile.skills)))
        return Expert.model_validate(vars(profile) | {"skills": skills, "attributes": attributes})

    def _skill(self, row: int, past_teams: int | None = None) -> Skill:
        return Skill(
            skill=self._skills.names.ids[row],
            past_teams=past_teams or int(self._finder.uses[row]),
            keywords=self._finder.keywords(row),
        )

    def _places_of_experts(self) -> pa.Array:
        """Each location, and its parts between commas, as a cell of labels."""
        if "location" not in self._disclosure.shown:
            return pa.array([], pa.string())
        whole = self._teams.experts["location"].cast(pa.string())
        return pc.binary_join_element_wise(pc.replace_substring(whole, ",", ";"), whole, ";")


def _completer(names: FoldedVocabulary, having: csr_array) -> Completer:
    return Completer(names, column_counts(having))


def _completions(completer: Completer, typed: str, count: int) -> list[Completion]:
    return [
        Completion(name=completer.names.ids[row], match=match)
        for row, match in completer.complete(typed, count)
    ]
