"""Roles and skills as a user types them, for a request or for a task of a stream.

They are read as ``staff`` reads them. Its package is slow to load, so it is imported late.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gnnteam.formation.pool import Pool
from gnnteam.formation.request import EVERY_SKILL, Request


def parsed_roles(
    roles: str | Sequence[str] | Mapping[str, int] | None, pool: Pool
) -> dict[str, int]:
    """The seats in each role, from a dict or a text such as ``Lead=1; 2 developers``."""
    if not roles:
        return {}
    from gnnteam.formation.staffing.reading.roles import parse_roles

    return parse_roles(roles, pool.require_roles().names)


def with_parsed_skills(request: Request, pool: Pool) -> Request:
    """The request in which ``SQL=4`` is a skill and its level, and ``SQL, Vue`` is two skills.

    Of a level beside the skill and one in ``min_level``, the higher holds.
    """
    rows = pool.skills.find(request.skills)
    if (rows >= 0).all():
        return request
    from gnnteam.formation.staffing.reading.skills import parse_known_skills

    skills: dict[str, float | None] = {}
    for text, row in zip(request.skills, rows, strict=True):
        parsed = parse_known_skills(text, pool.skills) if row < 0 else {}
        skills |= parsed or {text: skills.get(text)}
    min_level = dict(request.min_level)
    spelt = {pool.skills.key(name): name for name in min_level}
    for skill, level in skills.items():
        if level:
            name = spelt.get(pool.skills.key(skill), skill)
            min_level[name] = max(level, min_level.get(name, min_level.get(EVERY_SKILL, 0)))
    return replace(request, skills=tuple(skills), min_level=min_level)
