"""Requests for a role, and for somebody to replace a leaver."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts
from gnnteam.data.labels import number_labels
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError
from gnnteam.models.evidence.seats import has_roles
from gnnteam.models.scorer import Scorer
from gnnteam.recommend.batch import IDS, QueryBatch
from gnnteam.recommend.checks import describe_unknown
from gnnteam.recommend.profiles import declared_skills, largest

ROLES_NAMED = 12
LEAVERS_SKILLS, LEAVERS_TEAMS, OPENING_CHARACTERS = 5, 5, 300


def known_roles(teams: Teams) -> FoldedVocabulary:
    """Those of past seats, and then those that only the expert table has."""
    return teams.roles[0].grown(teams.expert_roles[0])


def check_roles(teams: Teams, batch: QueryBatch) -> None:
    """Refuse each request for an unknown role, and note if the run has no roles."""
    if "role" not in batch.columns:
        return
    known, (asked, numbers) = known_roles(teams), number_labels(batch.columns["role"])
    rows = np.flatnonzero(numbers >= 0)
    if not len(known):
        batch.note(rows, "ignored the role, since neither the teams nor the experts have roles")
        return
    for number in np.flatnonzero(known.find(asked.ids) < 0):
        problem = describe_unknown("role", known, [asked.ids[number]])
        listed = "; ".join([*known.ids[:ROLES_NAMED], *["..."] * (len(known) > ROLES_NAMED)])
        error = DataError(f"{problem}; the run has: {listed}")
        batch.refuse_all(np.flatnonzero(numbers == number), error)
    batch.informed[rows] = True


class Replacements:
    """Turns "replace this person" into the parts of an ordinary request."""

    def __init__(self, scorer: Scorer) -> None:
        self._teams, self._uses_text = scorer.teams, scorer.uses_text

    def __call__(self, batch: QueryBatch) -> None:
        """Leave each leaver out. Ask for their role and their skills, unless a request has its own.

        A text or a context describes the work, and so takes the place of the leaver's skills too.
        A leaver without any skills is described by their profile and their newest teams' texts.
        """
        if "replace" not in batch.columns:
            return
        names = "replace", "with_members", "without", "role", "skills", "text"
        leavers, members, without, roles, skills, texts = map(batch.values, names)
        with_context = {row for values in batch.given.values() for row in batch.rows_with(values)}
        find = self._teams.expert_vocabulary.find
        for row in batch.accepted.tolist():
            if not (leaver := leavers[row]):
                continue
            without[row], [expert] = [*(without[row] or ()), leaver], find([leaver])
            taken = []
            if has_roles(self._teams) and not roles[row]:
                roles[row] = self._role_of(expert, find(members[row] or ()))
                taken += [f"role ({roles[row]})"] if roles[row] else []
            if not (skills[row] or texts[row] or row in with_context):
                skills[row] = self._skills_of(expert)
                taken += [f"skills ({'; '.join(skills[row])})"] if skills[row] else []
                if self._uses_text and not skills[row]:
                    texts[row] = self._work_of(expert)
                    taken += ["past work"] if texts[row] else []
            if taken:
                batch.note([row], f"asked for the {' and '.join(taken)} of {leaver!r}")
        batch.columns["without"] = pa.array([ids or [] for ids in without], IDS)
        batch.columns["skills"] = pa.array(skills, IDS)
        batch.columns["role"] = pa.array(roles, pa.string())
        if any(texts):
            batch.columns["text"] = pa.array(texts, pa.string())

    def _role_of(self, expert: int, members: np.ndarray) -> str | None:
        """On the newest team with all of ``members``, or in the expert table, or most worked in."""
        teams, own = self._teams, self._seats[[expert]]
        names, role_of_seat = teams.roles
        has_role = role_of_seat[own.data] >= 0
        joined, seats = own.indices[has_role], own.data[has_role]
        together = teams.members[joined][:, members].sum(axis=1) == max(len(members), 1)
        if together.any():
            newest = np.lexsort((joined, np.nan_to_num(teams.years[joined]), together))[-1]
            return names.ids[role_of_seat[seats[newest]]]
        listed, of_experts = teams.expert_roles
        if len(own_roles := of_experts[[expert]].indices) == 1:
            return listed.ids[own_roles[0]]
        if not len(seats):
            return None
        hours = np.nan_to_num(teams.hours[seats], nan=1)
        return names.ids[np.bincount(role_of_seat[seats], hours + 1e-9).argmax()]

    def _skills_of(self, expert: int) -> list[str]:
        """The highest that they declare, or else the commonest of their teams."""
        teams = self._teams
        if declared := declared_skills(teams, expert):
            return declared[:LEAVERS_SKILLS]
        uses = column_counts(teams.skills[self._seats[[expert]].indices])
        return teams.skill_vocabulary.names(largest(uses, LEAVERS_SKILLS))

    def _work_of(self, expert: int) -> str:
        teams, joined = self._teams, self._seats[[expert]].indices
        newest = joined[np.lexsort((joined, np.nan_to_num(teams.years[joined])))[-LEAVERS_TEAMS:]]
        texts = [teams.profiles[expert].as_py(), *teams.take(newest).texts.to_pylist()]
        return "\n".join(text[:OPENING_CHARACTERS] for text in texts if text)

    @cached_property
    def _seats(self) -> csr_array:
        """Expert x team: the number of the seat."""
        members = self._teams.members
        numbered = np.arange(members.nnz), members.indices, members.indptr
        return csr_array(csr_array(numbered, members.shape).T)
