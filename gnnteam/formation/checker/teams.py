"""Does a composed team keep every rule of its request?"""

from collections.abc import Iterator, Mapping

import numpy as np

from gnnteam.formation.answer import ComposedTeam
from gnnteam.formation.checker.measures import MAXIMISED, Measures, exceeds
from gnnteam.formation.forecast import Scores
from gnnteam.formation.pool import Pool
from gnnteam.formation.request import EVERY_SKILL, Request

FEW_SKILLS = 6
MUST_BE_CONNECTED = {"diameter", "spanning-tree", "edge-sum", "temporal", "steiner"}


def check_team(
    pool: Pool,
    request: Request,
    team: ComposedTeam,
    connectors_join: bool = True,
    scores: Scores = None,
) -> list[str]:
    everybody = team.members + team.connectors
    if len(set(everybody)) < len(everybody) or (pool.experts.find(everybody) < 0).any():
        return ["somebody is listed twice or is not in the pool"]
    staff = everybody if connectors_join else team.members
    measures = Measures(pool, request, team, staff, scores)
    return [
        *_skill_faults(pool, request, team),
        *_presence_faults(pool, request, everybody),
        *_headcount_faults(pool, request, staff),
        *_role_faults(pool, request, team, staff),
        *_period_faults(pool, request, everybody),
        *_limit_faults(request, measures),
    ]


def _skill_faults(pool: Pool, request: Request, team: ComposedTeam) -> Iterator[str]:
    key = pool.skills.key

    def rule(values: Mapping[str, float], skill: str, default: float) -> float:
        named = {key(name): value for name, value in values.items()}
        return named.get(key(skill), named.get(EVERY_SKILL, default))

    covers = {key(skill): people for skill, people in team.covers.items()}
    marked = {key(skill): people for skill, people in team.inferred.items()}
    members = set(team.members)
    is_lenient = (
        pool.skills_are_topics and "match" in request.objectives and len(covers) > FEW_SKILLS
    )
    for skill, row in zip(request.skills, pool.skills.find(request.skills), strict=True):
        responsible = set(covers.get(key(skill), ())) & members
        people, levels = pool.holders(row)
        able = people[levels >= rule(request.min_level, skill, -np.inf)]
        serving = sum(index in able for index in pool.experts.find(responsible))
        guessed = set(pool.experts.names(pool.inferred_holders(row)[0]))
        may_lack = (
            is_lenient
            and key(skill) in map(key, team.uncovered)
            and len(guessed) == len(people)
            and rule(request.min_level, skill, -np.inf) == -np.inf
        )
        if serving < max(rule(request.holders, skill, 0 if may_lack else 1), len(responsible)):
            yield f"{skill!r} has too few able members"
        if responsible & guessed != responsible & set(marked.get(key(skill), ())):
            yield f"{skill!r} is wrongly marked as declared or inferred"


def _presence_faults(pool: Pool, request: Request, everybody: list[str]) -> Iterator[str]:
    here = np.ones(len(pool), bool)
    if request.where:
        from gnnteam.data.limits import Whereabouts  # It loads pydantic.

        here = Whereabouts(pool.attributes).select(request.where).admitted()
    for person, row in zip(everybody, pool.experts.find(everybody), strict=True):
        if person in (*request.without, request.replace) or not pool.available[row]:
            yield f"{person!r} is excluded or unavailable"
        if not here[row]:
            yield f"{person!r} is in another place"
        if request.max_load is not None and pool.numbers("load")[row] >= request.max_load:
            yield f"{person!r} is fully loaded"


def _headcount_faults(pool: Pool, request: Request, staff: list[str]) -> Iterator[str]:
    yield from (f"{person!r} is missing" for person in request.with_members if person not in staff)
    yield from (f"{pair} are together" for pair in request.apart if set(pair) <= set(staff))
    if len(staff) < (request.min_size or 0):
        yield "the team is too small"
    if request.replace is not None and len(set(staff) - set(request.with_members)) != 1:
        yield "not exactly one person replaces the leaver"
    for quota in request.quotas:
        count = pool.having(quota.attribute, quota.value)[pool.experts.find(staff)].sum()
        if count < quota.least or (quota.most is not None and count > quota.most):
            yield f"the quota {quota} is missed"


def _role_faults(
    pool: Pool, request: Request, team: ComposedTeam, staff: list[str]
) -> Iterator[str]:
    if not request.roles:
        return
    roles, key = pool.require_roles(), pool.skills.key
    for role, count in request.roles.items():
        seated = [person for person in staff if key(team.roles.get(person, "")) == key(role)]
        able = roles.shares[roles.names.find([role])].indices
        if np.isin(pool.experts.find(seated), able).sum() < count:
            yield f"too few can serve as {role}"
    seats = max(sum(request.roles.values()), request.min_size or 0)
    if len(staff) > seats and "size" not in request.limits and request.replace is None:
        yield "the team has more people than seats"


def _period_faults(pool: Pool, request: Request, everybody: list[str]) -> Iterator[str]:
    """Somebody's load is highest on the period's first day, or on that of one of their bookings."""
    start, end = request.start, request.end
    if start is None or end is None:
        return
    rows = pool.attributes.take(pool.experts.find(everybody)).to_pylist()
    for person, row in zip(everybody, rows, strict=True):
        if str(row.get("since") or start) > str(start) or str(row.get("until") or end) < str(end):
            yield f"{person!r} joins too late or leaves too soon"
        capacity = 1 if row.get("capacity") is None else row["capacity"]
        own = [each for each in pool.bookings if each.expert == person]
        for day in {start, *(each.start for each in own if start <= each.start <= end)}:
            booked = sum(each.allocation for each in own if each.start <= day <= each.end)
            if booked + (request.allocation or 1) > capacity + 1e-5:
                yield f"{person!r} is not free on {day}"


def _limit_faults(request: Request, measures: Measures) -> Iterator[str]:
    if MUST_BE_CONNECTED & {*request.objectives, *request.limits} and not measures.connected():
        yield "the team is not connected"
        return
    for name, limit in request.limits.items():
        value = measures.value(name)
        if exceeds(limit, value) if name in MAXIMISED else exceeds(value, limit):
            yield f"{name} is {value}, beyond its limit of {limit}"
