"""Whom to hire for the empty seats of a project."""

import math
from dataclasses import replace

import numpy as np

from gnnteam.formation.staffing.applying import id_for_hire
from gnnteam.formation.staffing.plan import Hire, Remedy
from gnnteam.formation.staffing.rows import listed
from gnnteam.formation.staffing.solver.rules import fold
from gnnteam.formation.staffing.vacancies.vacancy import Vacancy


def hires_for(vacancy: Vacancy) -> dict[int, Remedy]:
    """One for each empty seat. Each works alone, and all together complete the team."""
    project, rules, remedies = vacancy.project, vacancy.rules, {}
    (prices, budget), attributes = _prices(vacancy), _attributes(vacancy)
    for seat, group in vacancy.empty_seats():
        skills = {rules.skills[skill]: rules.min_levels[skill] for skill in vacancy.skills[seat]}
        share = project.allocation_of(project.seats[seat])
        hire = Hire(
            group.role,
            project.start,
            project.end,
            share,
            skills,
            prices.get(seat),
            attributes[seat],
        )
        rows = list(vacancy.rows(vacancy.team))
        id_ = id_for_hire(vacancy.problem.pool)
        rows[seat] = replace(rows[seat], expert=id_, covers=tuple(skills), price=hire.price)
        text = _describe(
            hire, [vacancy.describe_skill(skill) for skill in vacancy.skills[seat]], budget
        )
        pins = (id_,) if vacancy.rival_roles & {None, fold(group.role or "")} else ()
        text += ", and pin them to this project" if pins else ""
        remedies[seat] = Remedy(
            "hire", project.id, text, tuple(rows), budget=budget, hire=hire, pins=pins
        )
    return remedies


def round_up(amount: float) -> float:
    """To a hundredth."""
    return math.ceil(amount * 100 * (1 - 1e-14)) / 100


def _prices(vacancy: Vacancy) -> tuple[dict[int, float], float | None]:
    """The most to pay for each seat, and a higher budget if the going rates need one."""
    rules, budget = vacancy.rules, vacancy.project.budget
    if budget is None:
        return {}, None
    floors, premiums = rules.going_rates
    rates = {
        seat: float(floor + premiums[vacancy.skills[seat]].max(initial=0))
        for group, floor in zip(rules.groups, floors, strict=True)
        for seat in group.seats
        if seat in vacancy.skills
    }
    needed = vacancy.book.prices[vacancy.team[vacancy.team >= 0]].sum() + sum(rates.values())
    if round_up(needed) > budget:
        return rates, round_up(needed)
    extra = max(math.floor((budget - needed) / len(rates) * 100), 0) / 100
    return {seat: rate + extra for seat, rate in rates.items()}, None


def _attributes(vacancy: Vacancy) -> dict[int, dict[str, str]]:
    """For each empty seat, the values that it has to bring for quotas and limits on place."""
    wanted: dict[int, dict[str, str]] = {seat: {} for seat in vacancy.skills}
    people = vacancy.team[vacancy.team >= 0]
    for quota in vacancy.project.rules.quotas:
        lacking = quota.least - np.count_nonzero(
            vacancy.book.having(quota.attribute, quota.value)[people]
        )
        unclaimed = [values for values in wanted.values() if quota.attribute not in values]
        for values in unclaimed[: max(int(lacking), 0)]:
            values[quota.attribute] = quota.value
    return {seat: _place(vacancy) | values for seat, values in wanted.items()}


def _place(vacancy: Vacancy) -> dict[str, str]:
    """That of somebody who is within the project's limits on place, if it has any."""
    where, experts = vacancy.project.rules.where, vacancy.problem.pool.attributes
    if not (where and vacancy.rules.allowed.any()):
        return {}
    needs = {
        "location": where.regions,
        "lat": where.near,
        "lon": where.near,
        "timezone": where.timezone,
    }
    [like] = experts.slice(int(vacancy.rules.allowed.argmax()), 1).to_pylist()
    return {name: str(like[name]) for name in needs if needs[name] and like.get(name) is not None}


def _describe(hire: Hire, skills: list[str], budget: float | None) -> str:
    traits = [*skills, *(f"{name} {value}" for name, value in hire.attributes.items())]
    text = f"hire one {hire.role}" if hire.role else "hire somebody"
    if traits:
        text += f" with {listed(traits, len(traits))}"
    text += f" from {hire.start} to {hire.end}"
    if hire.allocation != 1:
        text += f" for {100 * hire.allocation:.4g}% of full time"
    if hire.price is not None:
        text += f", at a price of up to {hire.price:,.10g}"
    return text if budget is None else f"{text}, and raise the budget to {budget:,.10g}"
