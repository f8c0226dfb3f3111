"""Finds the changes that give an impossible request a team, by trying them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.relaxations import rules_of
from gnnteam.formation.relaxations.base import Rule, Step
from gnnteam.formation.relaxations.skills import Skills
from gnnteam.formation.remedies import Cause, Remedy, changed_fields
from gnnteam.formation.request import Request

Attempt = Callable[[Request], Problem | Cause]
"""Searches for a team on the same data. It gives the solved problem, or why there is no team."""

MOST_RULES_TRIED = 12
READ_BY_THE_MODEL = ("skills", "with_members", "roles", "min_size", "replace")


def find_remedies(pool: Pool, request: Request, cause: Cause, attempt: Attempt) -> list[Remedy]:
    """Each single change that gives a team. If none does, a few that do so together."""
    adviser = _Adviser(pool, attempt)
    steps = list(adviser.single_steps(request, cause)) or list(adviser.joint_step(request))
    steps = [_without_stale_limits(request, step) for step in steps]
    return [replace(remedy, changes=changed_fields(request, after)) for remedy, after in steps]


class _Adviser:
    def __init__(self, pool: Pool, attempt: Attempt) -> None:
        self._pool, self._attempt = pool, attempt

    def single_steps(self, request: Request, cause: Cause) -> Iterator[Step]:
        if cause.kind != "unknown-skill":
            for rule in rules_of(self._pool, request, self._solve)[:MOST_RULES_TRIED]:
                if step := self._mildest(rule, request):
                    yield step
        for step in Skills(cause.skills).steps(request, self._pool):
            if self._solve(step.request):
                yield step

    def joint_step(self, request: Request) -> Iterator[Step]:
        """Lift all rules, restore those that do no harm, and loosen the rest as little as works."""
        rules, parts = rules_of(self._pool, request, self._solve), []
        while isinstance(cause := self._attempt(_lifted(request, rules)), Cause):
            if not (step := next(Skills(cause.skills).steps(request, self._pool), None)):
                return
            parts.append(step.remedy)
            request = step.request
        for rule in rules[::-1]:
            others = [other for other in rules if other is not rule]
            if self._solve(_lifted(request, others)):
                rules = others
        while rules:
            rule = rules.pop()
            remedy, request = self._mildest(rule, request, rules) or rule.lifted(request)
            parts.append(remedy)
        if len(parts) == 1:
            yield Step(parts[0], request)
        elif parts:
            text = " and ".join(part.text for part in parts)
            yield Step(Remedy("several", text, parts=parts), request)

    def _mildest(self, rule: Rule, request: Request, also: Sequence[Rule] = ()) -> Step | None:
        """The smallest change to a rule that gives a team, once those in ``also`` are lifted."""
        lifted = rule.lifted(request)
        if not (solved := self._solve(_lifted(lifted.request, also))):
            return None
        steps = rule.milder(request, solved)
        return next((step for step in steps if self._solve(_lifted(step.request, also))), lifted)

    def _solve(self, request: Request) -> Problem | None:
        outcome = self._attempt(request)
        return outcome if isinstance(outcome, Problem) else None


def _lifted(request: Request, rules: Sequence[Rule]) -> Request:
    for rule in rules:
        request = rule.lifted(request).request
    return request


def _without_stale_limits(request: Request, step: Step) -> Step:
    """Another question to the model gives other chances, so a limit on them may fail again."""
    remedy, after = step
    stale = [name for name in after.limits if OBJECTIVES[name].reads_chances]
    if not stale or all(getattr(after, n) == getattr(request, n) for n in READ_BY_THE_MODEL):
        return step
    limits = {name: limit for name, limit in after.limits.items() if name not in stale}
    text = f"{remedy.text} and drop the limit on {' and '.join(stale)}"
    return Step(replace(remedy, text=text), replace(after, limits=limits))
