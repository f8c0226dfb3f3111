"""The skills that hang on one person."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.formation.request import EVERY_SKILL
from gnnteam.formation.staffing.problem import Project, StaffingProblem


@dataclass(frozen=True)
class SoleHolder:
    """The only person who holds a skill.

    Attributes:
        level: the level from which they are the only one, if others hold it below that.
        projects: those that need the skill while nobody else with it is employed.
    """

    skill: str
    expert: str
    level: float | None
    projects: tuple[str, ...]


def sole_holders(problem: StaffingProblem) -> list[SoleHolder]:
    """Those whom most projects need come first, and then declared skills that no project needs."""
    pool = problem.pool
    needed: dict[tuple[int, int, float | None], list[str]] = defaultdict(list)
    for project in problem.projects:
        rules = project.rules
        levels = {FoldedVocabulary.key(name): level for name, level in rules.min_level.items()}
        employed = _employed(problem, project)
        for name, skill in zip(rules.skills, pool.skills.find(rules.skills).tolist(), strict=True):
            if skill < 0:
                continue
            level = levels.get(FoldedVocabulary.key(name), levels.get(EVERY_SKILL))
            people, held = pool.holders(skill)
            able = people[employed[people] & (held >= (level or 0))]
            if len(able) == 1:
                by_level = level if employed[people].sum() > 1 else None
                needed[skill, int(able[0]), by_level].append(project.id)
    found = sorted(needed.items(), key=lambda item: -len(item[1]))
    listed = {skill for skill, _, _ in needed}
    found += [((s, person, None), []) for s, person in _declared_once(problem) if s not in listed]
    return [
        SoleHolder(pool.skills.ids[skill], pool.experts.ids[person], level, tuple(projects))
        for (skill, person, level), projects in found
    ]


def _employed(problem: StaffingProblem, project: Project) -> np.ndarray:
    """Marks those who are employed for all of a project."""
    calendar = problem.calendar
    has_joined = calendar.since <= project.start.toordinal()
    return (calendar.capacity > 0) & has_joined & (calendar.until >= project.end.toordinal())


def _declared_once(problem: StaffingProblem) -> list[tuple[int, int]]:
    """Skill and person, among those who are there for the last project."""
    pool, last = problem.pool, max(problem.projects, key=lambda project: project.end)
    employed = _employed(problem, last)
    held, declared = pool.levels.tocoo(), pool.declared.tocoo()
    counts = np.bincount(held.row[employed[held.col]], minlength=len(pool.skills))
    alone = employed[declared.col] & (counts[declared.row] == 1)
    return list(zip(declared.row[alone].tolist(), declared.col[alone].tolist(), strict=True))
