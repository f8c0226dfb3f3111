"""The ways in which each rule of a request can be loosened."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_CEILING, Context, Decimal
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.remedies import Remedy
from gnnteam.formation.request import EVERY_SKILL, Quota, Request

Solve = Callable[[Request], Problem | None]
"""Searches for a team for another request on the same data. None if it finds none."""

SINGLES_TRIED = 4
MOST_STARTS = 60
MOST_NAMED = 5
NO_LIMIT = 1e200
_key = FoldedVocabulary.key


class Step(NamedTuple):
    """A remedy that has yet to be tried, and the request that it leads to."""

    remedy: Remedy
    request: Request


class Rule(ABC):
    """One rule of a request."""

    @abstractmethod
    def lifted(self, request: Request) -> Step:
        """The request without this rule."""

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        """Smaller changes to try, the smallest first.

        ``solved`` has a team. It lacks this rule, and perhaps others.
        """
        return iter(())


def rules_of(pool: Pool, request: Request, solve: Solve) -> list[Rule]:
    """Every rule that a request has, other than its skills. Its objectives must be stated."""
    optional: list[tuple[Any, Rule]] = [
        (request.start, Period()),
        (request.roles, Seats()),
        (request.replace is not None, Replacement()),
        (request.min_size, MinSize()),
        (request.holders, Holders()),
        (request.min_level, MinLevel()),
        (request.where, Place()),
        (request.max_load is not None, MaxLoad()),
        (request.apart, Apart()),
        (request.without, Exclusions()),
        (request.with_members, Pins()),
        (any(OBJECTIVES[name].bars_people(pool) for name in request.objectives), Objectives()),
    ]
    return [
        *(Limit(name, solve) for name in request.limits),
        *map(QuotaRule, request.quotas),
        *(rule for applies, rule in optional if applies),
    ]


@dataclass(frozen=True)
class Limit(Rule):
    name: str
    solve: Solve

    def lifted(self, request: Request) -> Step:
        limits = {name: limit for name, limit in request.limits.items() if name != self.name}
        return Step(self._remedy("drop", None), replace(request, limits=limits))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        """The best value that the other rules allow."""
        # As limits, the objectives go on demanding a connected team, and people with values.
        kept = {
            name: NO_LIMIT
            for name in solved.factors
            if solved.used[name].reachable or OBJECTIVES[name].columns(solved.task.pool)
        }
        loose = solved.task.request
        alone = replace(loose, objectives={self.name: 1}, limits={**kept, **loose.limits})
        if best := self.solve(alone):
            sign = best.used[self.name].sign
            limit = sign * _rounded_up(best.costs[best.best(1)[0]][self.name])
            if limit >= 0 and sign * limit > sign * request.limits[self.name]:
                remedy = self._remedy("raise" if sign > 0 else "lower", limit)
                yield Step(remedy, replace(request, limits={**request.limits, self.name: limit}))

    def _remedy(self, verb: str, value: float | None) -> Remedy:
        named = {"price": ("budget", "the budget"), "size": ("max-size", "the size limit")}
        kind, noun = named.get(self.name, ("limit", f"the limit on {self.name}"))
        text = f"{verb} {noun}" + ("" if value is None else f" to {value:.15g}")
        return Remedy(kind, text, subject=self.name, value=value)


@dataclass(frozen=True)
class QuotaRule(Rule):
    quota: Quota

    def lifted(self, request: Request) -> Step:
        remedy = Remedy("quota", f"drop the quota {self.quota}", subject=self._group)
        return Step(remedy, replace(request, quotas=_less(request.quotas, [self.quota])))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        task, quota = solved.task, self.quota
        marks = task.pool.having(quota.attribute, quota.value)
        seated = int(marks.take(solved.best(1)[0]).sum())
        for least in _lower_counts(quota.least, int((marks & task.allowed).sum()), seated):
            lower = replace(quota, least=least)
            text = f"lower the quota {quota} to {least}"
            quotas = tuple(lower if each == quota else each for each in request.quotas)
            remedy = Remedy("quota", text, subject=self._group, value=least)
            yield Step(remedy, replace(request, quotas=quotas))

    @property
    def _group(self) -> str:
        return f"{self.quota.attribute}={self.quota.value}"


class MinSize(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("min-size", "drop the minimum size"), replace(request, min_size=None))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        allowed = int(solved.task.allowed.sum())
        for size in _lower_counts(request.min_size or 0, allowed, len(solved.best(1)[0])):
            remedy = Remedy("min-size", f"lower the minimum size to {size}", value=size)
            yield Step(remedy, replace(request, min_size=size))


class Holders(Rule):
    def lifted(self, request: Request) -> Step:
        remedy = Remedy("holders", "drop the demand for several holders")
        return Step(remedy, replace(request, holders={}))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        task = solved.task
        able = dict(zip(task.skills, task.holds.sum(axis=1).tolist(), strict=True))
        short = [skill for skill in able if able[skill] < _rule_for(request.holders, skill, 1)]
        if short and (count := min(able[skill] for skill in short)):
            text = f"ask for {count} of the holders of {_quoted(short)}"
            holders = _with_rule(request.holders, short, count)
            yield Step(
                Remedy("holders", text, skills=short, value=count),
                replace(request, holders=holders),
            )
        if (count := max(request.holders.values()) - 1) > 1:
            holders = {skill: min(each, count) for skill, each in request.holders.items()}
            text = f"ask for at most {count} holders of a skill"
            yield Step(Remedy("holders", text, value=count), replace(request, holders=holders))


class MinLevel(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("min-level", "drop the minimum level"), replace(request, min_level={}))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        task, reachable, levels_met = solved.task, {}, set()
        for skill, row, demand in zip(task.skills, task.skill_rows, task.demand, strict=True):
            people, levels = task.pool.holders(row)
            levels = np.sort(levels[task.allowed[people]])
            reachable[skill] = float(levels[-demand])
            levels_met.update(levels[levels > 0].tolist())
        short = [s for s in reachable if reachable[s] < _rule_for(request.min_level, s, -np.inf)]
        if short and (level := min(reachable[skill] for skill in short)) > 0:
            whose = "its" if len(short) == 1 else "their"
            text = f"keep {_quoted(short)} but lower {whose} minimum level to {level:g}"
            lowered = _with_rule(request.min_level, short, level)
            remedy = Remedy("min-level", text, skills=short, value=level)
            yield Step(remedy, replace(request, min_level=lowered))
        below = sorted(level for level in levels_met if level < max(request.min_level.values()))
        for level in below[::-1][:SINGLES_TRIED]:
            lowered = {skill: min(each, level) for skill, each in request.min_level.items()}
            remedy = Remedy("min-level", f"lower the minimum level to {level:g}", value=level)
            yield Step(remedy, replace(request, min_level=lowered))


class Place(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("place", "drop the limits on place"), replace(request, where=None))


class MaxLoad(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("max-load", "drop the load limit"), replace(request, max_load=None))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        assert request.max_load is not None
        loads = solved.task.pool.numbers("load")
        for load in np.unique(loads[loads >= request.max_load])[:SINGLES_TRIED].tolist():
            remedy = Remedy("max-load", f"raise the load limit to {load + 1:g}", value=load + 1)
            yield Step(remedy, replace(request, max_load=load + 1))


class Period(Rule):
    def lifted(self, request: Request) -> Step:
        undated = replace(request, start=None, end=None, allocation=None)
        return Step(Remedy("period", "drop the period"), undated)

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        """The days on which somebody becomes free, and then the shares that people have free."""
        start, end, pool = request.start, request.end, solved.task.pool
        assert start is not None
        assert end is not None
        for day in _days_of_freedom(pool, start, end):
            remedy = Remedy("start", f"start on {day}", value=day.isoformat())
            yield Step(remedy, replace(request, start=day, end=end + (day - start)))
        free = np.floor(100 * pool.free_capacity(start, end) + 1e-6) / 100
        shares = np.unique(free[(free > 0) & (free < (request.allocation or 1))])
        for share in shares[::-1][:SINGLES_TRIED].tolist():
            remedy = Remedy("allocation", f"lower the allocation to {share:.0%}", value=share)
            yield Step(remedy, replace(request, allocation=share))


class Seats(Rule):
    def lifted(self, request: Request) -> Step:
        return Step(Remedy("role", "drop the roles"), replace(request, roles={}))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        """As many in a role as there are; else a larger team; else one fewer in a role."""
        roles, allowed = solved.task.pool.require_roles(), solved.task.allowed
        able = {role: int((allowed & (roles.shares_of(role) > 0)).sum()) for role in request.roles}
        if short := [role for role, count in request.roles.items() if able[role] < count]:
            yield self._step(request, short[0], able[short[0]])
            return
        if "size" not in request.limits:
            for size in range(request.size_range[0] + 1, request.size_range[0] + SINGLES_TRIED):
                remedy = Remedy("max-size", f"allow {size} people", subject="size", value=size)
                yield Step(remedy, replace(request, max_size=size))
        for role in sorted(request.roles, key=request.roles.__getitem__)[::-1][:SINGLES_TRIED]:
            yield self._step(request, role, request.roles[role] - 1)

    def _step(self, request: Request, role: str, count: int) -> Step:
        counts = {name: each for name, each in {**request.roles, role: count}.items() if each}
        text = f"ask for {count} as {role}" if count else f"do without the role {role}"
        return Step(Remedy("role", text, roles=[role], value=count), replace(request, roles=counts))


class Replacement(Rule):
    def lifted(self, request: Request) -> Step:
        leaver = str(request.replace)
        remedy = Remedy("replace", f"let several take the place of {leaver!r}", experts=[leaver])
        return Step(remedy, replace(request, replace=None, without=(*request.without, leaver)))


class ListRule(Rule):
    """A field that lists people or pairs, of whom as few as possible are taken off it."""

    field: str

    def lifted(self, request: Request) -> Step:
        return self._step(request, getattr(request, self.field))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        team = solved.best(1)[0]
        people = tree.tree(team).people if (tree := solved.outside_tree) else team
        ids = set(solved.task.pool.experts.names(people))
        broken = [item for item in getattr(request, self.field) if self.is_broken(item, ids)]
        for item in broken[:SINGLES_TRIED]:
            yield self._step(request, [item])
        if len(broken) > 1:
            yield self._step(request, broken)

    @abstractmethod
    def is_broken(self, item: Any, team: set[str]) -> bool:
        """Whether a team of these ids goes against one item of the list."""

    @abstractmethod
    def remedy(self, items: Sequence[Any]) -> Remedy:
        """Taking these items off the list."""

    def _step(self, request: Request, items: Sequence[Any]) -> Step:
        rest: dict[str, Any] = {self.field: _less(getattr(request, self.field), items)}
        return Step(self.remedy(items), replace(request, **rest))


class Pins(ListRule):
    field = "with_members"

    def is_broken(self, item: str, team: set[str]) -> bool:
        return item not in team

    def remedy(self, items: Sequence[str]) -> Remedy:
        return Remedy("unpin", f"drop the inclusion of {_quoted(items)}", experts=list(items))


class Exclusions(ListRule):
    field = "without"

    def is_broken(self, item: str, team: set[str]) -> bool:
        return item in team

    def remedy(self, items: Sequence[str]) -> Remedy:
        return Remedy("readmit", f"let {_quoted(items)} take part", experts=list(items))


class Apart(ListRule):
    field = "apart"

    def is_broken(self, item: tuple[str, str], team: set[str]) -> bool:
        return team.issuperset(item)

    def remedy(self, items: Sequence[tuple[str, str]]) -> Remedy:
        people = list(dict.fromkeys(person for pair in items for person in pair))
        noun = "rule that parts" if len(items) == 1 else "rules that part"
        return Remedy("apart", f"drop the {noun} {_quoted(people)}", experts=people)


class Objectives(Rule):
    """Objectives that need a connected team, or a value that some people lack."""

    def lifted(self, request: Request) -> Step:
        remedy = Remedy("objective", "use the objective size, which bars nobody", value="size")
        return Step(remedy, replace(request, objectives={"size": 1}))


@dataclass(frozen=True)
class Skills:
    """The skills that a cause names, if any."""

    skills: Sequence[str]

    def steps(self, request: Request, pool: Pool) -> Iterator[Step]:
        """Correct them if they look like slips, and drop them if other skills remain."""
        if not self.skills:
            return
        if meant := self._meant(pool):
            text, value = f"ask for {_quoted(meant)} instead", "; ".join(meant)
            remedy = Remedy("respell-skill", text, skills=list(self.skills), value=value)
            yield Step(remedy, _renamed(request, dict(zip(self.skills, meant, strict=True))))
        if (rest := _renamed(request, dict.fromkeys(self.skills))).skills:
            text = f"drop {_quoted(self.skills)}"
            yield Step(Remedy("drop-skill", text, skills=list(self.skills)), rest)

    def _meant(self, pool: Pool) -> list[str]:
        """The nearest known skill for each, if all are unknown and have one."""
        if len(self.skills) > MOST_NAMED or (pool.skills.find(self.skills) >= 0).any():
            return []
        known = {_key(skill): skill for skill in pool.skills.ids}
        nearest = [get_close_matches(_key(skill), known, n=1) for skill in self.skills]
        return [known[key] for [key] in nearest] if all(nearest) else []


def _days_of_freedom(pool: Pool, start: date, end: date) -> list[date]:
    """Days within a year after ``start`` on which a booking has just ended or somebody joins."""
    days = {booking.end.toordinal() + 1 for booking in pool.bookings}
    if pool.has("since"):
        joining = pool.attributes["since"].cast(pa.date32()).drop_null().unique().to_pylist()
        days.update(day.toordinal() for day in joining)
    last = start.toordinal() + min(365, (date.max - end).days)
    later = sorted(day for day in days if start.toordinal() < day <= last)
    stride = max(-(-len(later) // MOST_STARTS), 1)
    return [date.fromordinal(day) for day in later[::-1][::stride][::-1]]


def _renamed(request: Request, names: Mapping[str, str | None]) -> Request:
    """With other names for some skills, in their rules too. None drops a skill."""
    by_key = {_key(old): new for old, new in names.items()}

    def renamed(rules: Mapping[str, Any]) -> dict[str, Any]:
        return {new: v for old, v in rules.items() if (new := by_key.get(_key(old), old))}

    return replace(
        request,
        skills=tuple(renamed(dict.fromkeys(request.skills))),
        holders=renamed(request.holders),
        min_level=renamed(request.min_level),
    )


def _rule_for(rules: Mapping[str, float], skill: str, default: float) -> float:
    by_key = {_key(name): value for name, value in rules.items()}
    return by_key.get(_key(skill), by_key.get(EVERY_SKILL, default))


def _with_rule(rules: Mapping[str, Any], skills: list[str], value: float) -> dict[str, Any]:
    keys = set(map(_key, skills))
    others = {name: each for name, each in rules.items() if _key(name) not in keys}
    return others | dict.fromkeys(skills, value)


def _lower_counts(asked: int, available: int, seated: int) -> list[int]:
    """Counts below ``asked`` that are worth a try: the highest possible, then one known to work."""
    counts = {min(asked - 1, available), seated}
    return sorted((count for count in counts if 0 < count < asked), reverse=True)


def _less(items: Sequence[Any], removed: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(item for item in items if item not in removed)


def _quoted(names: Sequence[str]) -> str:
    *first, last = map(repr, names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        first, last = [*first, last], f"{len(names) - MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last


def _rounded_up(cost: float) -> float:
    """To six digits, or to cents if those are finer, so that it can be typed as a limit."""
    exact = Decimal(f"{cost:.15g}")
    return float(Context(max(6, exact.adjusted() + 3), ROUND_CEILING).plus(exact))
