"""From rows of a table to the solver's projects, filling in what the rows leave open."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError
from gnnteam.formation import Request
from gnnteam.formation.request import EVERY_SKILL
from gnnteam.formation.staffing import Assignment, Project, Seat
from gnnteam.formation.staffing.reading.projects import ProjectRow, blaming
from gnnteam.runs.guesses import within_reach

if TYPE_CHECKING:
    from gnnteam.runs.composing import Composer

logger = logging.getLogger(__name__)


def complete_projects(
    composer: "Composer", rows: Sequence[ProjectRow], shared: Request, last: Sequence[Assignment]
) -> tuple[Project, ...]:
    """A row without skills gets those of its text, and one without seats a usual team's.

    Args:
        shared: rules for every project.
        last: a project that has no seats of its own keeps as many as it had here.
    """
    earlier = defaultdict(list)
    for seat in last:
        earlier[seat.project].append(seat)
    projects = []
    for row in rows:
        with blaming(row.place):
            skills = tuple(row.skills) or _skills_of_text(composer, row)
            seats = row.seats or _usual_seats(composer, row, skills, earlier[row.id])
            if not row.skills:
                skills = tuple(within_reach(composer.pool, skills, [seat.role for seat in seats]))
            rules = _rules(row, skills, shared)
            if rules.min_level:
                composer.pool.require_levels()
            projects.append(
                Project(row.id, row.start, row.end, seats, rules, row.allocation, -row.rank)
            )
    _report_guesses(rows, projects)
    return tuple(projects)


def _skills_of_text(composer: "Composer", row: ProjectRow) -> tuple[str, ...]:
    """Best first. Beside roles or a size, a mere title asks for no skill."""
    if not (row.text or (row.title and not row.seats)):
        return ()
    try:
        return tuple(match.skill for match in composer.skills_for(row.description, ()))
    except DataError as error:
        if not row.seats:
            raise
        logger.warning(f"{row.place}: {error}")
        return ()


def _usual_seats(
    composer: "Composer", row: ProjectRow, skills: tuple[str, ...], earlier: list[Assignment]
) -> tuple[Seat, ...]:
    if composer.teams is None:
        raise DataError("give roles or a size, since there are no past teams to go by")
    roles = composer.pool.roles
    usual = composer.usual_team(skills)
    seats = [Seat(role) for role, count in usual.roles.items() for _ in range(count)]
    # An update of the run can change what is usual, which is no reason to change a team.
    if earlier and roles and all(roles.names.find(seat.role or "" for seat in earlier) >= 0):
        seats = [Seat(seat.role) for seat in earlier]
    size = max(len(seats) or usual.size, len(earlier), len(row.with_members))
    return (*seats, *[Seat()] * (size - len(seats)))


def _rules(row: ProjectRow, skills: tuple[str, ...], shared: Request) -> Request:
    """Of a level in the row and one for every project, the higher holds."""
    key = FoldedVocabulary.key
    levels = {key(skill): level for skill, level in shared.min_level.items()}
    holders = {key(skill): count for skill, count in shared.holders.items()}
    asked = {
        skill: max(row.skills.get(skill) or 0, levels.get(key(skill), levels.get(EVERY_SKILL, 0)))
        for skill in skills
    }
    return replace(
        shared,
        skills=skills,
        min_level={skill: level for skill, level in asked.items() if level},
        holders={s: holders.get(key(s), holders.get(EVERY_SKILL, 1)) for s in skills if holders},
        budget=row.budget,
        with_members=row.with_members,
        without=(*shared.without, *row.without),
    )


def _report_guesses(rows: Sequence[ProjectRow], projects: Sequence[Project]) -> None:
    pairs = list(zip(rows, projects, strict=True))
    if described := [project for row, project in pairs if project.rules.skills and not row.skills]:
        first = described[0]
        logger.info(
            f"Chose skills from the text for {len(described):,} of the projects, such as "
            f"{'; '.join(first.rules.skills)} for {first.id!r}"
        )
    if unsized := [row.id for row in rows if not row.seats]:
        logger.info(
            f"Gave {len(unsized):,} of the projects, such as {unsized[0]!r}, the size and roles "
            "of similar past teams"
        )
