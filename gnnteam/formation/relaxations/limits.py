"""Loosening limits, quotas, sizes and seats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context, Decimal

from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.problem import Problem
from gnnteam.formation.relaxations.base import SINGLES_TRIED, Rule, Solve, Step, less
from gnnteam.formation.remedies import Remedy
from gnnteam.formation.request import Quota, Request

NO_LIMIT = 1e200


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
        return Step(remedy, replace(request, quotas=less(request.quotas, [self.quota])))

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


class Objectives(Rule):
    """Objectives that need a connected team, or a value that some people lack."""

    def lifted(self, request: Request) -> Step:
        remedy = Remedy("objective", "use the objective size, which bars nobody", value="size")
        return Step(remedy, replace(request, objectives={"size": 1}))


def _lower_counts(asked: int, available: int, seated: int) -> list[int]:
    """Counts below ``asked`` that are worth a try: the highest possible, then one known to work."""
    counts = {min(asked - 1, available), seated}
    return sorted((count for count in counts if 0 < count < asked), reverse=True)


def _rounded_up(cost: float) -> float:
    """To six digits, or to cents if those are finer, so that it can be typed as a limit."""
    exact = Decimal(f"{cost:.15g}")
    return float(Context(max(6, exact.adjusted() + 3), ROUND_CEILING).plus(exact))
