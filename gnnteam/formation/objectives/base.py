"""What every solver may ask of an objective."""

from abc import ABC, abstractmethod

import numpy as np

from gnnteam.formation.task import Task, Team


class Objective(ABC):
    """One measure of a team, bound to a task.

    Attributes:
        sign: the cost is the value times this, so -1 marks a value to maximise.
        monotone: whether adding somebody can never lower the cost.
        connected: whether the cost is infinite unless the team's own ties connect it.
        reachable: whether it is infinite unless paths join everybody.
        assigns: whether it depends only on who is responsible for which skill, and on a leader.
        exact: false once a cost has been estimated from above because the team was too large.
    """

    sign = 1
    monotone = False
    connected = False
    reachable = False
    assigns = False
    exact = True

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def cost(self, team: Team) -> float:
        """Lower is better."""

    @abstractmethod
    def pull(self, team: Team) -> np.ndarray:
        """A quick guess at what adding each person would cost. It only steers searches."""

    def floor(self, team: Team) -> float:
        """A cost that no complete team containing this one is below."""
        return self.cost(team) if self.monotone else -np.inf

    def lean_floor(self, team: Team) -> float:
        """Another floor, which holds only if everybody here ends up with a responsibility."""
        return -np.inf

    def unit(self) -> float:
        """A typical step in this objective, by which it is divided in a weighted sum."""
        return 1.0
