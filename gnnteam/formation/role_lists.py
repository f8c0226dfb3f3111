"""Roles as a user gives them, for a request or for a task of a stream."""

from collections.abc import Mapping, Sequence

from gnnteam.formation.pool import Pool


def parsed_roles(
    roles: str | Sequence[str] | Mapping[str, int] | None, pool: Pool
) -> dict[str, int]:
    """The seats in each role, from a dict or a text such as ``Lead=1; 2 developers``."""
    if not roles:
        return {}
    from gnnteam.formation.staffing.reading.roles import (
        parse_roles,
    )  # That package is slow to load.

    return parse_roles(roles, pool.require_roles().names)
