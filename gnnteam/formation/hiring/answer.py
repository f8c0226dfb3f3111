"""A hiring plan in the user's own names."""

from dataclasses import dataclass

from gnnteam.formation.answer import Status


@dataclass(frozen=True)
class Hiring:
    """Who is hired, and for each project taken on, who serves which of its skills.

    Attributes:
        bound: no plan within the budget makes more profit.
    """

    solver: str
    budget: float
    hired: list[str]
    spent: float
    profit: float
    projects: dict[str, dict[str, str]]
    status: Status
    bound: float | None

    def projects_of(self, expert: str) -> list[str]:
        return [project for project, staff in self.projects.items() if expert in staff.values()]
