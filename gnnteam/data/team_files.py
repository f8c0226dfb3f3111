"""The team table and the expert table, read and checked."""

import logging
import unicodedata
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gnnteam.data.row_ids import with_ids
from gnnteam.data.tables import Column, read_table
from gnnteam.data.tables.dates import with_years_of_dates
from gnnteam.data.teams import Teams
from gnnteam.errors import DataError

logger = logging.getLogger(__name__)

TEAM_COLUMNS = (
    Column("id", required=False, unique=True, aliases=("team_id",)),
    Column("skills", "list", nullable=True, aliases=("skill", "required_skills")),
    Column("members", "list", nullable=True, aliases=("member", "team_members", "experts")),
    Column("year", "year", required=False, aliases=("date",)),
    Column("date", "date", required=False, aliases=("year",)),
    Column("location", required=False),
    Column("title", required=False),
    Column("success", "boolean", required=False),
)
EXPERT_COLUMNS = (
    Column("id", unique=True, aliases=("expert_id", "expert", "member_id", "member")),
    Column("name", required=False),
    Column("gender", required=False),
    Column("location", required=False),
    Column("lat", "number", required=False, aliases=("latitude",), within=(-90, 90)),
    Column("lon", "number", required=False, aliases=("longitude", "lng"), within=(-180, 180)),
    Column("timezone", required=False),
    Column("price", "number", required=False),
    Column("available", "boolean", required=False),
)


def read_teams(path: Path, experts: Path | None, list_separator: str | None) -> Teams:
    table = with_ids(read_table(path, TEAM_COLUMNS, list_separator=list_separator))
    index = pc.index(pc.list_value_length(table["members"]), 0).as_py()
    if index >= 0:
        team = table["id"][index].as_py()
        table.fail(index, f"team {team!r} has no members; add one or delete the row")
    if not pc.sum(pc.list_value_length(table["skills"])).as_py():
        raise DataError(f"{path}: no team has a skill; fill in the column 'skills'")
    members = pc.list_flatten(table["members"])
    attributes = None if experts is None else read_experts(experts, members, path)
    teams = Teams.from_tables(with_years_of_dates(table.arrow), attributes)
    return replace(teams, name=path.stem)


def warn_of_lookalikes(teams: Teams, path: Path) -> None:
    """Ids match exactly, so one person typed in two ways would silently count as two."""
    spellings: dict[str, str] = {}
    for id_ in teams.expert_vocabulary.ids:
        key = " ".join(unicodedata.normalize("NFKC", id_).casefold().split())
        if spellings.setdefault(key, id_) != id_:
            logger.warning(
                f"{path}: {spellings[key]!a} and {id_!a} count as two experts; "
                "if they are one, spell them alike"
            )
            return


def read_experts(path: Path, members: pa.Array, teams_path: Path) -> pa.Table:
    experts = read_table(path, EXPERT_COLUMNS, keep_other=True)
    if len(members) and not pc.any(pc.is_in(experts["id"], pc.unique(members))).as_py():
        logger.warning(
            f"{path}: none of its ids, such as {experts['id'][0].as_py()!r}, is among the "
            f"members in {teams_path}, such as {members[0].as_py()!r}"
        )
    return experts.arrow
