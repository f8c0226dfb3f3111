"""Puts together what the solvers need to know of a new team: its seats and who is likely."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gnnteam.data.teams import Teams
from gnnteam.formation import Pool, Request
from gnnteam.formation.forecast import Forecast, UsualTeam
from gnnteam.formation.precedents import Precedents, SimilarTeams
from gnnteam.formation.task import Task
from gnnteam.recommend.query import Query
from gnnteam.runs.chances import Chances, ModelChances, VotedChances, padded

if TYPE_CHECKING:
    from gnnteam.runs.run import Run

# The model is asked who would join each of this many of the likeliest people.
LIKELY_PEOPLE = 12


class Forecaster:
    """Takes sizes and roles from similar past teams, and chances from a run's model if any."""

    def __init__(self, pool: Pool, teams: Teams, run: "Run | None") -> None:
        self._pool, self._teams, self._run = pool, teams, run

    @cached_property
    def precedents(self) -> Precedents:
        return Precedents(self._teams, self._pool.roles)

    def chances(self, queries: Sequence[Query], roles: Sequence[str | None]) -> np.ndarray:
        """``[queries, roles, experts]``: the chance of being on each team in each role."""
        chances = np.zeros((len(queries), len(roles), len(self._pool)), np.float32)
        if chances.size:
            answers = self._ask(queries)
            for place, role in enumerate(roles):
                chances[:, place] = answers.in_role(role)
        return chances

    def forecast(self, request: Request, query: Query, *, whole: bool = True) -> Forecast:
        """What ``match`` needs for one request. Without ``whole``, only what ``fit`` needs."""
        similar, answers = self.precedents.similar_to(request.skills), self._ask([query])
        [scores] = answers.in_role(None)
        size = similar.usual_size(None if query.role else scores)
        usual = similar.usual_team(similar.usual_size())
        seats = self._seats(request, query, similar, size)
        if not whole:
            return Forecast(scores, seats, usual=usual)
        members = self._pool.find_experts(request.with_members)
        answers = answers.with_each([members])
        [in_any] = answers.in_role(None)
        # Somebody who is likely on the team, but in another of their roles, counts half.
        in_role = {role: (answers.in_role(role)[0] + in_any) / 2 for role in seats}
        together = self._together(request, answers, similar, in_any)
        return Forecast(scores, seats, in_role, together, usual)

    def _seats(
        self, request: Request, query: Query, similar: SimilarTeams, usual_size: int
    ) -> tuple[str | None, ...]:
        """Those asked for; else those of the team that loses somebody; else the usual ones."""
        least, most = request.size_range
        if request.roles:
            return UsualTeam(least, dict(request.roles)).seats
        if request.replace is not None and self._pool.roles:
            people = self._pool.find_experts(
                (*dict.fromkeys(request.with_members), request.replace)
            )
            return tuple(self._pool.roles.usual_for(people.tolist()))
        size = int(
            min(max(usual_size, least, len(set(request.with_members))), most, len(self._pool))
        )
        return (UsualTeam(size) if query.role else similar.usual_team(size)).seats

    def _together(
        self, request: Request, answers: Chances, similar: SimilarTeams, chances: np.ndarray
    ) -> dict[int, np.ndarray]:
        """For the likeliest who may take part, the chance that they and each other both join."""
        hopeful = chances * Task(self._pool, request).allowed
        likeliest = np.argsort(-hopeful, kind="stable")[:LIKELY_PEOPLE]
        likeliest = likeliest[(hopeful[likeliest] > 0) & (likeliest < self._teams.num_experts)]
        if not len(likeliest):
            return {}
        if self._run and self._run.scorer.completes_teams:
            given = answers.with_each(list(likeliest[:, None])).in_role(None)
        else:
            given = padded([similar.companions(each) for each in likeliest], self._pool)
        given[np.arange(len(likeliest)), likeliest] = 0
        return dict(zip(likeliest.tolist(), chances[likeliest, None] * given, strict=True))

    def _ask(self, queries: Sequence[Query]) -> Chances:
        members = [self._pool.find_experts(query.with_members) for query in queries]
        if not self._run:
            skills = [query.skills for query in queries]
            return VotedChances(self._pool, members, skills, self.precedents)
        alone = [query.model_copy(update={"with_members": ()}) for query in queries]
        requests = self._run.recommender.requests(alone)
        return ModelChances(self._pool, members, self._run.scorer, requests)
