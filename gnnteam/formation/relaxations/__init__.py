"""The ways in which each rule of a request can be loosened."""

from typing import Any

from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.pool import Pool
from gnnteam.formation.relaxations.base import Rule, Solve
from gnnteam.formation.relaxations.limits import (
    Limit,
    MinSize,
    Objectives,
    QuotaRule,
    Replacement,
    Seats,
)
from gnnteam.formation.relaxations.people import Apart, Exclusions, MaxLoad, Period, Pins, Place
from gnnteam.formation.relaxations.skills import Holders, MinLevel
from gnnteam.formation.request import Request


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
