"""Asking less of the skills: fewer holders, lower levels, or other skills."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.formation.pool import Pool
from gnnteam.formation.problem import Problem
from gnnteam.formation.relaxations.base import MOST_NAMED, SINGLES_TRIED, Rule, Step, quoted
from gnnteam.formation.remedies import Remedy
from gnnteam.formation.request import EVERY_SKILL, Request

_key = FoldedVocabulary.key


class Holders(Rule):
    def lifted(self, request: Request) -> Step:
        remedy = Remedy("holders", "drop the demand for several holders")
        return Step(remedy, replace(request, holders={}))

    def milder(self, request: Request, solved: Problem) -> Iterator[Step]:
        task = solved.task
        able = dict(zip(task.skills, task.holds.sum(axis=1).tolist(), strict=True))
        short = [skill for skill in able if able[skill] < _rule_for(request.holders, skill, 1)]
        if short and (count := min(able[skill] for skill in short)):
            text = f"ask for {count} of the holders of {quoted(short)}"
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
            text = f"keep {quoted(short)} but lower {whose} minimum level to {level:g}"
            lowered = _with_rule(request.min_level, short, level)
            remedy = Remedy("min-level", text, skills=short, value=level)
            yield Step(remedy, replace(request, min_level=lowered))
        below = sorted(level for level in levels_met if level < max(request.min_level.values()))
        for level in below[::-1][:SINGLES_TRIED]:
            lowered = {skill: min(each, level) for skill, each in request.min_level.items()}
            remedy = Remedy("min-level", f"lower the minimum level to {level:g}", value=level)
            yield Step(remedy, replace(request, min_level=lowered))


@dataclass(frozen=True)
class Skills:
    """The skills that a cause names, if any."""

    skills: Sequence[str]

    def steps(self, request: Request, pool: Pool) -> Iterator[Step]:
        """Correct them if they look like slips, and drop them if other skills remain."""
        if not self.skills:
            return
        if meant := self._meant(pool):
            text, value = f"ask for {quoted(meant)} instead", "; ".join(meant)
            remedy = Remedy("respell-skill", text, skills=list(self.skills), value=value)
            yield Step(remedy, _renamed(request, dict(zip(self.skills, meant, strict=True))))
        if (rest := _renamed(request, dict.fromkeys(self.skills))).skills:
            text = f"drop {quoted(self.skills)}"
            yield Step(Remedy("drop-skill", text, skills=list(self.skills)), rest)

    def _meant(self, pool: Pool) -> list[str]:
        """The nearest known skill for each, if all are unknown and have one."""
        if len(self.skills) > MOST_NAMED or (pool.skills.find(self.skills) >= 0).any():
            return []
        if any("," in skill or "=" in skill for skill in self.skills):
            return []  # The nearest skill would be only a part of what was meant.
        known = {_key(skill): skill for skill in pool.skills.ids}
        nearest = [get_close_matches(_key(skill), known, n=1) for skill in self.skills]
        return [known[key] for [key] in nearest] if all(nearest) else []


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
