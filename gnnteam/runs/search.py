"""The search for a team, once the model has had its say. It can run in a process without torch."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import pyarrow as pa
from pydantic import Field, model_validator

from gnnteam.data.tabular import Tabular
from gnnteam.formation import ComposedTeam, Formation, Pool, Request, form, pareto_front
from gnnteam.formation.compose import SOLVERS
from gnnteam.formation.forecast import Forecast
from gnnteam.formation.remedies import NoTeamError, Remedy
from gnnteam.recommend.descriptions import SkillMatch
from gnnteam.recommend.query import GIVEN, Given
from gnnteam.settings import Settings, one_of

_COLUMNS = {
    "team": pa.int64(),
    **dict.fromkeys(("expert", "name", "role", "covers", "also_knows", "inferred"), pa.string()),
    "newcomer": pa.bool_(),
    **dict.fromkeys(("free", "team_price", "team_fit"), pa.float64()),
}


class SearchOptions(Settings):
    """What a search for teams takes beside the request's rules."""

    text: str | None = Field(None, description="The work in plain words, which adds skills.")
    choose_skills: bool = Field(
        True, description="If false, the text only informs a run's model, and adds no skills."
    )
    given: Given = Field({}, description=GIVEN)
    role: str | None = Field(None, description="The role in which a run's model judges people.")
    location: str | None = Field(None, description="Where the team forms, for a run's model.")
    solver: Annotated[str, one_of(SOLVERS)] = Field("auto", description=", ".join(SOLVERS))
    top: int = Field(3, ge=1, description="Teams to return.")
    pareto: bool = Field(False, description="Return all trade-offs between the objectives.")
    seconds: float | None = Field(None, gt=0, description="Search this long, or until optimal.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seed of every random choice.")

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        if self.solver != "auto" and (self.pareto or self.seconds):
            raise ValueError("pareto and seconds need the default solver")
        return self


@dataclass(frozen=True)
class Composition(Formation, Tabular):
    """The teams found for a request, best first. ``gnnteam form --json`` prints these fields.

    Attributes:
        matched_skills: the skills that were chosen for a description.
        names: the people's names by id, if the experts have names.
        notes: the warnings that were logged on the way.
    """

    matched_skills: list[SkillMatch]
    names: dict[str, str | None]
    notes: list[str]

    def to_table(self) -> pa.Table:
        """A row per person: ``team`` (from 1), ``expert``, ``role`` and ``covers``.

        Where any row has them: ``name``, ``also_knows``, the skills of those two that are
        ``inferred``, ``newcomer``, ``free``, and the ``team_price`` and ``team_fit``.
        """
        rows = [
            {"team": number, **self._row(team, person)}
            for number, team in enumerate(self.teams, start=1)
            for person in (*team.members, *team.connectors)
        ]
        shown = {
            name for row in rows for name, cell in row.items() if cell not in (None, "", False)
        }
        shown |= {"team", "expert", "role", "covers"}
        return pa.Table.from_pylist(rows, pa.schema(c for c in _COLUMNS.items() if c[0] in shown))

    def _row(self, team: ComposedTeam, person: str) -> dict[str, Any]:
        def skills(people_by_skill: dict[str, list[str]]) -> str:
            return "; ".join(skill for skill, people in people_by_skill.items() if person in people)

        role = "connector" if person in team.connectors else team.roles.get(person, "member")
        return {
            "expert": person,
            "name": self.names.get(person),
            "role": "leader" if person == team.leader else role,
            "covers": skills(team.covers),
            "also_knows": skills(team.backups),
            "inferred": skills(team.inferred),
            "newcomer": person in team.newcomers,
            "free": team.free.get(person),
            "team_price": team.objectives.get("price"),
            "team_fit": team.objectives.get("fit"),
        }


@dataclass(frozen=True)
class Search:
    """A request that is ready to solve.

    Attributes:
        forecast: what a model or the past teams say of the team, if the objectives read that.
        matches: the skills that the description added to the request.
        notes: the warnings that were logged while it was prepared.
        has_inline_levels: whether the user typed a level beside a skill, as in ``SQL=4``.
    """

    request: Request
    options: SearchOptions
    forecast: Forecast | None
    matches: list[SkillMatch]
    notes: list[str]
    has_inline_levels: bool = False

    def solve(self, pool: Pool) -> Composition:
        """Find the best teams among ``pool``."""
        with recording_warnings() as notes:
            try:
                found = self._find(pool)
            except NoTeamError as error:
                error.remedies = [self._with_options(remedy) for remedy in error.remedies]
                raise
        people = [id_ for team in found.teams for id_ in (*team.members, *team.connectors)]
        names = {}
        if pool.has("name"):
            listed = pool.attributes["name"].take(pool.experts.find(people))
            names = dict(zip(people, listed.cast(pa.string()).to_pylist(), strict=True))
        notes = [*self.notes, *notes]
        return Composition(**vars(found), matched_skills=self.matches, names=names, notes=notes)

    def _find(self, pool: Pool) -> Formation:
        problem, options = (pool, self.request, self.forecast), self.options
        effort: dict[str, Any] = {"seconds": options.seconds, "seed": options.seed}
        if options.pareto:
            return pareto_front(*problem, **effort)
        return form(*problem, solver=options.solver, top=options.top, **effort)

    def _with_options(self, remedy: Remedy) -> Remedy:
        """A remedy that also turns off the options that would undo it."""
        changes = dict(remedy.changes)
        if self.has_inline_levels and changes.keys() & {"skills", "min_level"}:
            # Otherwise `SQL=4` would undo a lower level, and new skills would lose their levels.
            both = {"skills": list(self.request.skills), "min_level": dict(self.request.min_level)}
            changes = both | changes
        if "skills" in changes and self.matches:
            changes["choose_skills"] = False
        if "objectives" in changes and self.options.pareto:
            changes["pareto"] = False
        return replace(remedy, changes=changes)


@contextmanager
def recording_warnings() -> Iterator[list[str]]:
    """The warnings that this thread logs meanwhile."""
    notes, thread = [], threading.get_ident()

    class Recorder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                notes.append(record.getMessage())

    package, recorder = logging.getLogger("gnnteam"), Recorder(logging.WARNING)
    package.addHandler(recorder)
    try:
        yield notes
    finally:
        package.removeHandler(recorder)
