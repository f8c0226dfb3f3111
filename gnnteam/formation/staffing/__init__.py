"""Fills the seats of many projects together, under calendars, budgets and rules."""

from gnnteam.formation.calendar import Booking, Calendar
from gnnteam.formation.staffing.applying import apply_remedy
from gnnteam.formation.staffing.plan import (
    Assignment,
    Bound,
    Change,
    EmptySeat,
    Hire,
    Plan,
    Remedy,
)
from gnnteam.formation.staffing.problem import Project, Seat, StaffingOptions, StaffingProblem
from gnnteam.formation.staffing.solve import staff

__all__ = [
    "Assignment",
    "Booking",
    "Bound",
    "Calendar",
    "Change",
    "EmptySeat",
    "Hire",
    "Plan",
    "Project",
    "Remedy",
    "Seat",
    "StaffingOptions",
    "StaffingProblem",
    "apply_remedy",
    "staff",
]
