"""``Composer``: whole teams from a run, from past teams or from plain tables."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gnnteam.data.groups import Groups
from gnnteam.data.loading import load
from gnnteam.data.tables import TableSource
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError
from gnnteam.formation import Pool, Request, sources
from gnnteam.formation.forecast import Forecast, UsualTeam
from gnnteam.formation.inference import with_inferred_skills
from gnnteam.formation.typed_lists import parsed_roles, with_parsed_skills
from gnnteam.guard import spares_inputs
from gnnteam.recommend.descriptions import SkillFinder, SkillMatch, with_skills
from gnnteam.recommend.query import Query
from gnnteam.runs.forecasting import Forecaster
from gnnteam.runs.guesses import within_reach
from gnnteam.runs.search import Composition, Search, SearchOptions, recording_warnings
from gnnteam.runs.task_stream import StaffedTasks, staff_file
from gnnteam.runs.team_request import RequestSchema, team_request
from gnnteam.settings import validate, validated
from gnnteam.store.folder import is_run

if TYPE_CHECKING:
    from gnnteam.runs.run import Run

logger = logging.getLogger(__name__)

Tables = TableSource | Sequence[TableSource]


@dataclass(frozen=True, eq=False)
class Composer:
    """Composes teams from one pool of experts. Keep it for further requests.

    Attributes:
        pool: the experts, with their skills, attributes and ties.
        teams: the past teams that the pool came from, if any.
        run: the run whose model gives the experts' chances, if any.
        text_model: a sentence-transformers model for descriptions, in place of TF-IDF.
        by_ties: without a run, prefer the team with the lightest ties to one like past teams.
    """

    pool: Pool
    teams: Teams | None = None
    run: "Run | None" = None
    text_model: str | None = None
    by_ties: bool = False

    @classmethod
    @spares_inputs
    def of(cls, run: "Run") -> Self:
        """The composer for an open run's experts and model."""
        return cls(_pool_of(run.teams), run.teams, run, run.text_model)

    @classmethod
    @spares_inputs
    def open(
        cls,
        source: str | Path | None = None,
        *,
        experts: str | Path | None = None,
        ties: str | Path | None = None,
        skill_table: str | Path | None = None,
        bookings: Tables | None = None,
        list_separator: str | None = None,
        min_skill_teams: int | None = None,
        min_joint_teams: int = 1,
        half_life: float = sources.HALF_LIFE,
        recent_ties: bool = False,
        text_model: str | None = None,
    ) -> Self:
        """The composer for a run or a data set, which the tables amend, or for the tables alone.

        Args:
            source: a run folder, or past teams as ``gnnteam.load`` takes them.
            experts: a table of ``id``, ``skills`` and attributes such as ``price``.
            ties: a table of ``source``, ``target`` and ``cost``, in place of past teammates.
            skill_table: a table of ``expert``, ``skill`` and ``level``, in place of other skills.
            bookings: tables of ``expert``, ``start``, ``end`` and ``allocation``.
            list_separator: what separates the items of a list in a text cell.
            min_skill_teams: the past teams that it takes to hold a skill that is not declared.
            min_joint_teams: the joint teams that it takes to be tied.
            half_life: the years in which a joint work loses half its weight.
            recent_ties: cost all ties by their recent joint work.
            text_model: a sentence-transformers model for descriptions, in place of TF-IDF.
        """
        run = teams = None
        if source is None:
            if experts is None:
                raise ConfigError("give a run, a data set of past teams, or a table of experts")
            pool = sources.read_pool(experts, list_separator=list_separator, skills=not skill_table)
        else:
            if is_run(source):
                from gnnteam.runs.run import open_run  # Only a run loads torch.

                run = open_run(source, text_model=text_model)
            teams = (
                run.teams if run else load(source, experts=experts, list_separator=list_separator)
            )
            pool = _pool_of(
                teams,
                min_skill_teams=min_skill_teams,
                min_joint_teams=min_joint_teams,
                half_life=half_life,
            )
            if experts:
                pool = sources.with_attributes(pool, experts, list_separator)
                pool = with_inferred_skills(pool, teams, min_skill_teams)  # It may declare some.
        if ties:
            pool = sources.with_ties(pool, ties, half_life)
        if skill_table:
            pool = sources.with_skill_table(pool, skill_table)
        if recent_ties:
            pool = sources.with_recency_cost(pool)
        composer = cls(pool, teams, run, text_model, by_ties=bool(ties or recent_ties))
        return composer if bookings is None else composer.with_bookings(bookings)

    @spares_inputs
    def with_bookings(self, bookings: Tables) -> Self:
        """This composer with other work and holidays, which count for a request with a period."""
        # The staffing package is slow to load.
        from gnnteam.formation.staffing.reading.bookings import read_bookings
        from gnnteam.formation.staffing.reading.overbooking import describe_overbooking

        rows = read_bookings(bookings, self.pool)
        for note in describe_overbooking(rows, self.pool):
            logger.warning(note)
        return replace(self, pool=replace(self.pool, bookings=rows.to_bookings(self.pool)))

    @spares_inputs
    def form(
        self,
        skills: Sequence[str] | Request = (),
        text: str | None = None,
        *,
        bookings: Tables | None = None,
        **fields: Any,
    ) -> Composition:
        """The best few teams that cover some skills and keep some rules.

        Args:
            skills: the skills to cover, or a whole ``Request``. ``SQL=4`` asks for a level.
            text: the work in plain words, for which further skills are chosen. A run's model reads
                it too.
            bookings: in place of the composer's own, for the period from ``start`` to ``end``.
            fields: those of a ``Request``, such as ``roles``, ``start``, ``budget`` and ``where``,
                and of ``SearchOptions``, such as ``given``, ``role``, ``top`` and ``solver``.

        Raises:
            InfeasibleError: no team can exist. Its ``remedies`` are the changes that give one.
            NotFoundError: the search found no team, though one may exist.
        """
        composer = self if bookings is None else self.with_bookings(bookings)
        search = composer.prepare(skills, text, **fields)
        if bookings is not None and search.request.start is None:
            raise ConfigError("bookings count only within a period; give a start and an end")
        return search.solve(composer.pool)

    def prepare(
        self, skills: Sequence[str] | Request = (), text: str | None = None, **fields: Any
    ) -> Search:
        """The part of ``form`` that needs the model: choosing skills and scoring experts."""
        rules = {name: fields.pop(name) for name in RequestSchema.model_fields if name in fields}
        known = [*RequestSchema.model_fields, *SearchOptions.model_fields]
        options = validate(SearchOptions, fields | {"text": text}, known=known)
        typed = self._request(skills, rules)
        request = with_parsed_skills(typed, self.pool)
        with recording_warnings() as notes:
            asked = request.skills
            most = min(request.size_range[1], len(self.pool))
            seats = UsualTeam(int(most), dict(request.roles)).seats if most < len(self.pool) else ()
            matches = self.skills_for(text, asked, seats) if text and options.choose_skills else []
            wanted = tuple(with_skills(asked, [match.skill for match in matches]))
            request = replace(request, skills=wanted)
            forecast = self._forecast(request, asked, options)
        has_inline_levels = request.min_level != typed.min_level
        return Search(request, options, forecast, matches, notes, has_inline_levels)

    def skills_for(
        self, text: str, given: Sequence[str] = (), seats: Sequence[str | None] = ()
    ) -> list[SkillMatch]:
        """The skills that fit a text, beside those ``given``, less guesses that nobody holds.

        Args:
            seats: the roles of all that the team may have. Guesses beyond them are dropped too.
        """
        [reading] = self._finder.read([text])
        for note in () if self._reads_text else reading.notes:  # Otherwise the run logs them.
            logger.warning(note)
        matches = []
        for match, row in zip(reading.matches, self.pool.skills.find(reading.skills), strict=True):
            if match.skill in reading.named or self.pool.available[self.pool.holders(row)[0]].any():
                matches.append(match)
            else:
                logger.warning("%r fits the text, but nobody available holds it", match.skill)
        # Where past teams have texts and no skills, the words alone must do.
        words_suffice = given or (self._reads_text and self.teams and not self.teams.skills.nnz)
        if not (matches or (reading.has_known_words and words_suffice)):
            raise self._finder.no_skill_for(text)
        if not seats:
            return matches
        guesses = [match.skill for match in matches if match.skill not in (*reading.named, *given)]
        beyond = set(guesses).difference(within_reach(self.pool, guesses, seats))
        for skill in sorted(beyond):
            logger.warning(
                "%r fits the text, but is left out for the seats that are asked for", skill
            )
        return [match for match in matches if match.skill not in beyond]

    def chances(
        self, queries: Sequence[Query], roles: Sequence[str | None] = (None,)
    ) -> np.ndarray:
        """``[queries, roles, experts]``: the chance of being on each team in each role.

        They are a run's model's, or else the shares of similar past teams. None is any role.
        """
        return self._forecaster.chances(queries, roles)

    def usual_team(
        self, skills: Sequence[str], chances: np.ndarray | None = None, size: int | None = None
    ) -> UsualTeam:
        """The size and mix of roles of similar past teams.

        Args:
            chances: the experts' for this team, which decide how its size is rounded.
            size: give the mix for this many seats.
        """
        similar = self._forecaster.precedents.similar_to(skills)
        return similar.usual_team(similar.usual_size(chances) if size is None else size)

    @spares_inputs
    def stream(
        self,
        tasks: str | Path,
        *,
        policy: str = "expload",
        baselines: bool = True,
        base: float | None = None,
        relaxed: bool = False,
        state: str | Path | None = None,
        out: str | Path | None = None,
        list_separator: str | None = None,
        **rules: Any,
    ) -> StaffedTasks:
        """Staff the tasks of a table in turn, spreading the load.

        Args:
            tasks: a table of ``skills`` and perhaps ``id``, ``size``, ``budget`` and ``roles``.
            policy: ``expload``, ``size``, ``max-load`` or ``sum-load``.
            baselines: also run the other policies, for their summaries.
            base: weigh people by this to the power of their load.
            relaxed: let a diameter reach twice its limit.
            state: a file from which to resume if it exists, and which is then updated.
            out: a table file to write, or to add to when resuming. If that fails, ``state``
                stays as it was.
            list_separator: what separates the skills in a text cell.
            rules: the fields of a ``Request`` that every team must keep, such as ``limits``.
        """
        if unused := sorted(rules.keys() & {"skills", "objectives"}):
            raise ConfigError(f"a stream takes no {unused[0]}; each task's row has its skills")
        return staff_file(
            self.pool,
            self._request((), rules),
            tasks,
            forecast=self._forecast_for_stream if self.run else None,
            state=state,
            out=out,
            list_separator=list_separator,
            policy=policy,
            baselines=baselines,
            base=base,
            relaxed=relaxed,
        )

    @spares_inputs
    def draw(self, composition: Composition, path: str | Path) -> None:
        """Draw the best team among its neighbours, or a Pareto front, as PNG, SVG or PDF."""
        from gnnteam.formation.drawing import draw_front, draw_team  # Matplotlib is slow to load.

        if composition.solver == "pareto":
            draw_front(composition, Path(path))
        else:
            draw_team(self.pool, composition.teams[0], Path(path))

    @cached_property
    def _finder(self) -> SkillFinder:
        if self.run and self.pool.skills is self.run.teams.skill_vocabulary:
            return self.run.finder
        return SkillFinder(self.pool.skills, self.teams, self.text_model)

    @property
    def _reads_text(self) -> bool:
        return self.run is not None and self.run.scorer.uses_text

    @cached_property
    def _forecaster(self) -> Forecaster:
        if self.teams is None:
            raise ConfigError("this needs a run or past teams, not only a table of experts")
        return Forecaster(self.pool, self.teams, self.run)

    def _request(self, skills: Sequence[str] | Request, rules: dict[str, Any]) -> Request:
        """Roles may be a text and people may be names. Both come out as the pool has them."""
        if not isinstance(skills, Request):
            roles = parsed_roles(rules.get("roles"), self.pool)
            request = team_request(skills, **rules | {"roles": roles})
        elif rules:
            raise ConfigError(f"put {', '.join(rules)} in the Request, or give skills in its place")
        else:
            request = replace(skills, roles=parsed_roles(skills.roles, self.pool))
        leaver = () if request.replace is None else (request.replace,)
        people = [*request.with_members, *request.without, *chain(*request.apart), *leaver]
        ids = dict(zip(people, sources.as_ids(self.pool, people), strict=True))
        return replace(
            request,
            with_members=tuple(ids[person] for person in request.with_members),
            without=tuple(ids[person] for person in request.without),
            apart=tuple((ids[first], ids[second]) for first, second in request.apart),
            replace=ids[leaver[0]] if leaver else None,
        )

    def _forecast(
        self, request: Request, asked: tuple[str, ...], options: SearchOptions
    ) -> Forecast | None:
        """What the objectives need of the model or the past, if anything.

        A model that reads text gets it with the skills that were ``asked`` for. Any other gets all
        of the request's, which include those that fit the text.
        """
        if not self.run:
            _refuse_options_of_a_model(options)
        named = {*request.objectives, *request.limits}
        is_default = not request.objectives and options.solver == "auto"
        is_default &= bool(self.run) or not self.by_ties
        whole = is_default or "match" in named
        has_subject = request.skills or request.roles or request.with_members or options.text
        if not (self.teams and has_subject and (self.run or whole or "fit" in named)):
            return None
        if (self.pool.skills.find(request.skills) < 0).any():  # The solver will refuse it.
            return Forecast(np.zeros(len(self.pool)), ())
        if self.run and (unknown := self.run.unknown_skills(request.skills)):
            names = ", ".join(map(repr, unknown))
            logger.warning("the model has not seen %s, so fit ignores it", names)
        skills, text = (asked, options.text) if self._reads_text else (request.skills, None)
        parts = {name: getattr(options, name) for name in ("given", "role", "location")}
        query = validated(Query, skills=skills, text=text, **parts)
        return self._forecaster.forecast(request, query, whole=whole)

    def _forecast_for_stream(self, request: Request) -> Forecast:
        query = validated(Query, skills=request.skills)
        return self._forecaster.forecast(request, query, whole=False)


def _refuse_options_of_a_model(options: SearchOptions) -> None:
    if options.location:
        raise ConfigError("a location informs a run's model; to limit people, give a region")
    if options.given or options.role:
        raise ConfigError(
            "a context or a role informs a run's model; give a run, or ask for seats with "
            "--roles, such as Designer=1"
        )


def _pool_of(teams: Teams, **settings: Any) -> Pool:
    """With the column ``popularity``, so that a quota can keep seats for the less known."""
    pool = sources.pool_from_teams(teams, **settings)
    if pool.has("popularity"):
        return pool
    labels = Groups.of(teams, "popularity").names_of(np.arange(len(pool)))
    return replace(pool, attributes=pool.attributes.append_column("popularity", labels))
