"""Why a request has no team, where that takes no search to see."""

from collections.abc import Iterator

import numpy as np

from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.remedies import (
    Cause,
    ImpossibleTeamError,
    NoTeamError,
    NotFoundError,
    Remedy,
)
from gnnteam.formation.task import Task, name_unknown_skills

NOT_FOUND = "not-found"


def cause_of_failure(bound: float) -> Cause:
    """The cause when a search has ended with this bound and no team."""
    if bound == np.inf:
        return Cause("rules", "no team keeps all the rules")
    return Cause(
        NOT_FOUND,
        "the search found no team that keeps all the rules, though one may exist; "
        "a longer search (--seconds) may find it",
    )


def refusal(cause: Cause, remedies: list[Remedy]) -> NoTeamError:
    """The error that states a cause and its remedies."""
    advice = "No change to the rules was found to help; ask for other skills, or add experts"
    if remedies:
        advice = f"It would work to {', or to '.join(remedy.text for remedy in remedies)}"
    error = NotFoundError if cause.kind == NOT_FOUND else ImpossibleTeamError
    return error(f"{cause.text}. {advice}", cause, remedies)


def unknown_skills(pool: Pool, skills: tuple[str, ...]) -> Cause | None:
    """The cause for skills that the pool has never heard of, if there are any."""
    unknown = [
        skill for skill, row in zip(skills, pool.skills.find(skills), strict=True) if row < 0
    ]
    if not unknown:
        return None
    hint = "; skills are separated by ';'" if any("," in skill for skill in unknown) else ""
    text = f"nobody holds {name_unknown_skills(pool, unknown)}{hint}"
    return Cause("unknown-skill", text, skills=unknown)


def plain_cause(problem: Problem) -> Cause | None:
    """The first reason, if any, for which there can be no team whatever a search tries."""
    return next(_plain_causes(problem), None)


def _plain_causes(problem: Problem) -> Iterator[Cause]:
    task = problem.task
    for person in task.include:
        for reason, marks in task.barred.items():
            if marks[person]:
                expert = task.pool.experts.ids[person]
                text = f"{expert!r} must be included but is {reason}"
                yield Cause("pinned-but-barred", text, experts=[expert])
    if short := np.flatnonzero(task.holds.sum(axis=1) < task.demand).tolist():
        others = f", and {len(short) - 1} more skills are short" if len(short) > 1 else ""
        text = _too_few_holders(task, short[0]) + others
        yield Cause("too-few-holders", text, skills=[task.skills[index] for index in short])
    for quota, rule in zip(task.request.quotas, task.headcounts, strict=False):
        if (count := np.count_nonzero(rule.marks & task.allowed)) < rule.least:
            text = f"the quota {quota} cannot be met: only {count} such people may take part"
            yield Cause("quota", text)
    if task.request.roles:
        yield from _short_roles(task)
        yield from _skills_of_other_roles(task)
    if (count := np.count_nonzero(task.allowed)) < task.request.size_range[0]:
        yield Cause("too-few-people", f"only {count} people may take part")
    if problem.reachable:
        yield from _disconnections(task)


def _too_few_holders(task: Task, index: int) -> str:
    skill = task.skills[index]
    people, levels = task.pool.holders(task.skill_rows[index])
    if not len(people):
        return f"nobody holds {skill!r}"
    reasons = _count_barred(task, people)
    if low := np.count_nonzero(levels[task.allowed[people]] < task.min_level[index]):
        reasons.append(f"{low} below level {task.min_level[index]:g}")
    detail = f" ({', '.join(reasons)})" if reasons else ""
    return (
        f"{skill!r} needs {task.demand[index]} of its {len(people)} holders, "
        f"but {np.count_nonzero(task.holds[index])} can serve{detail}"
    )


def _short_roles(task: Task) -> Iterator[Cause]:
    empty, short = task.empty_seats(np.flatnonzero(task.allowed))
    if empty:
        roles = list(dict.fromkeys(str(task.seats[index]) for index in np.flatnonzero(short)))
        shares = task.pool.require_roles().shares_of
        people = np.flatnonzero(np.any([shares(role) for role in roles], axis=0))
        reasons = _count_barred(task, people)
        text = (
            f"{short.sum()} are needed as {' or '.join(roles)}, but {short.sum() - empty} of the "
            f"{len(people)} can serve" + (f" ({', '.join(reasons)})" if reasons else "")
        )
        yield Cause("too-few-in-role", text, roles=roles)


def _skills_of_other_roles(task: Task) -> Iterator[Cause]:
    if sum(task.request.roles.values()) < task.request.size_range[1]:
        return
    able = np.any([task.able_in(role) for role in task.request.roles], axis=0)
    if lacking := [task.skills[i] for i in np.flatnonzero(~task.holds[:, able].any(axis=1))]:
        roles = list(task.request.roles)
        text = f"no {' or '.join(roles)} who may take part holds {' or '.join(map(repr, lacking))}"
        yield Cause("too-few-holders", text, skills=lacking, roles=roles)


def _count_barred(task: Task, people: np.ndarray) -> list[str]:
    """Such as ``2 excluded``, for each reason that bars some of these people."""
    counts = {reason: np.count_nonzero(marks[people]) for reason, marks in task.barred.items()}
    return [f"{count} {reason}" for reason, count in counts.items() if count]


def _disconnections(task: Task) -> Iterator[Cause]:
    labels = task.network.components
    homes = labels[list(task.include)]
    if len(set(homes)) > 1:
        pair = task.pool.experts.names(
            [task.include[0], task.include[np.argmax(homes != homes[0])]]
        )
        yield Cause("disconnected", f"no path joins {pair[0]!r} and {pair[1]!r}", experts=pair)
    if not task.skills:
        return
    counts = np.array([np.bincount(labels[row], minlength=labels.max() + 1) for row in task.holds])
    lacks = counts < task.demand[:, None]
    best = homes[0] if len(homes) else lacks.sum(axis=0).argmin()
    if missing := [task.skills[index] for index in np.flatnonzero(lacks[:, best])]:
        somebody = task.pool.experts.ids[np.argmax((labels == best) & task.allowed)]
        text = (
            f"no connected group covers all the skills: the closest, that of {somebody!r}, lacks "
            f"{', '.join(map(repr, missing))}"
        )
        yield Cause("disconnected", text, experts=[somebody], skills=missing)
