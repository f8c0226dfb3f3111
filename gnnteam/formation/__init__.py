"""Whole teams under rules, and the problems around them. Nothing here needs torch."""

from gnnteam.formation.answer import ComposedTeam, Formation
from gnnteam.formation.attribution.attribute import (
    Attribution,
    Attributions,
    AttributionSettings,
    attribute_skills,
)
from gnnteam.formation.compose import form, pareto_front
from gnnteam.formation.groups.grouping import Grouping, read_class, study_groups
from gnnteam.formation.hiring.answer import Hiring
from gnnteam.formation.hiring.hire import Hirer, hire
from gnnteam.formation.hiring.market import Market, Project, read_projects
from gnnteam.formation.pool import Pool
from gnnteam.formation.remedies import NotFoundError
from gnnteam.formation.request import Quota, Request
from gnnteam.formation.sources import (
    pool_from_teams,
    read_pool,
    with_attributes,
    with_recency_cost,
    with_skill_table,
    with_ties,
)
from gnnteam.formation.stream.staffing import Placement, Stream, staff_tasks
from gnnteam.formation.stream.state import StreamState
from gnnteam.formation.stream.tasks import read_tasks

__all__ = [
    "Attribution",
    "AttributionSettings",
    "Attributions",
    "ComposedTeam",
    "Formation",
    "Grouping",
    "Hirer",
    "Hiring",
    "Market",
    "NotFoundError",
    "Placement",
    "Pool",
    "Project",
    "Quota",
    "Request",
    "Stream",
    "StreamState",
    "attribute_skills",
    "form",
    "hire",
    "pareto_front",
    "pool_from_teams",
    "read_class",
    "read_pool",
    "read_projects",
    "read_tasks",
    "staff_tasks",
    "study_groups",
    "with_attributes",
    "with_recency_cost",
    "with_skill_table",
    "with_ties",
]
