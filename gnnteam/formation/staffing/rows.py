"""Teams in row numbers as the rows of a plan."""

import numpy as np

from gnnteam.formation.staffing.plan import Assignment
from gnnteam.formation.staffing.solver.rules import RuleBook, TeamRules


def rows_of(
    book: RuleBook, rules: TeamRules, team: np.ndarray, fit: np.ndarray | None
) -> tuple[Assignment, ...]:
    """A row per seat. ``team`` has the person in each or -1, and ``fit`` is the project's."""
    project, rows = rules.project, []
    for seat, person in zip(project.seats, team.tolist(), strict=True):
        when = project.start, project.end, project.allocation_of(seat)
        if person < 0:
            rows.append(Assignment(project.id, seat.role, None, *when))
            continue
        covers = [s for s, held in zip(rules.skills, rules.holds, strict=True) if held[person]]
        price = float(book.prices[person])
        rows.append(
            Assignment(
                project.id,
                seat.role,
                book.pool.experts.ids[person],
                *when,
                covers=tuple(covers),
                fit=None if fit is None else float(fit[person]),
                price=None if np.isnan(price) else price,
                inferred=tuple(skill for skill in covers if book.inferred(skill)[person]),
            )
        )
    return tuple(rows)


def listed(words: list[str], most: int = 4) -> str:
    """``a, b and c``, or the first few and how many more."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
