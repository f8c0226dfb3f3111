"""The columns of the team table and the expert table, and the headers that mean them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gnnteam.data.tables import Column

MOST_HOURS = 1e6
MOST_CAPACITY = 10
AMOUNT = 0, 1e100

_STARTS = ("start", "start_date", "publication_date")
_FIRST_DAYS = ("start_date", "hire_date")
_FTES = ("fte", "fte %")

_TEAMS = (
    Column("id", required=False, unique=True, aliases=("team_id",)),
    Column("skills", "list", required=False, aliases=("skill", "required_skills")),
    Column("members", "list", nullable=True, aliases=("member", "team_members", "experts")),
    Column("roles", "texts", required=False),
    Column("hours", "numbers", required=False, within=(0, MOST_HOURS)),
    Column("year", "year", required=False, aliases=("date",), guesses=_STARTS),
    Column("date", "date", required=False, aliases=("year",), guesses=_STARTS),
    Column("location", required=False),
    Column("title", required=False),
    Column("text", required=False),
    Column("success", "boolean", required=False),
)
_EXPERTS = (
    Column("id", unique=True, aliases=("expert_id", "expert", "member_id", "member")),
    Column("name", required=False),
    Column("gender", required=False),
    Column("location", required=False),
    Column("lat", "number", required=False, aliases=("latitude",), within=(-90, 90)),
    Column("lon", "number", required=False, aliases=("longitude", "lng"), within=(-180, 360)),
    Column("timezone", required=False),
    Column("price", "number", required=False, within=AMOUNT),
    Column("available", "status", required=False),
    Column("skills", "list", required=False),
    Column("skill_levels", "numbers", required=False, within=AMOUNT),
    Column("text", required=False),
    Column("role", "labels", required=False),
    Column("capacity", "share", required=False, within=(0, MOST_CAPACITY), guesses=_FTES),
    Column("since", "first day", required=False, guesses=_FIRST_DAYS),
    Column("until", "last day", required=False),
)


def with_aliases(
    columns: Sequence[Column], aliases: Mapping[str, Sequence[str]]
) -> tuple[Column, ...]:
    return tuple(replace(c, aliases=(*c.aliases, *aliases.get(c.name, ()))) for c in columns)


# What gnnteam has stored was checked when it came in, perhaps by other rules, and always opens.
STORED_TEAM_COLUMNS = tuple(replace(c, within=None, guesses=()) for c in _TEAMS)
STORED_EXPERT_COLUMNS = tuple(replace(c, within=None, guesses=()) for c in _EXPERTS)

# What every command understands in users' files.
_STAFF_IDS = ("employee_id", "employee_number", "staff_id", "person_id")
STAFF_NUMBERS = ("employee_no", "staff_no", "staff_number", "personnel_no", "personnel_number")
PROJECT_NUMBERS = ("project_no", "project_number", "job_no", "job_number")
TEAM_COLUMNS = with_aliases(
    _TEAMS,
    {
        "year": ("publication_year", *_STARTS),
        "date": (*_STARTS, "publication_year"),
        "text": ("description", "abstract"),
    },
)
EXPERT_COLUMNS = with_aliases(
    _EXPERTS,
    {
        "id": _STAFF_IDS,
        "text": ("profile", "cv", "bio"),
        "capacity": _FTES,
        "since": _FIRST_DAYS,
        "until": ("leaving_date", "termination_date", "end_date"),
    },
)

# What `data import` understands too. It can allow more, since it prints how it read each column.
EXPORT_TEAM_COLUMNS = with_aliases(
    TEAM_COLUMNS,
    {
        "id": ("team", "project_id", "project_code", "project", *PROJECT_NUMBERS),
        "skills": ("keywords", "tags"),
        "members": (
            *("member_id", "expert_id", "expert", *_STAFF_IDS),
            *("person", "people", "authors", "author", "employee", *STAFF_NUMBERS),
        ),
        "roles": ("role",),
        "title": ("project_name", "document_title"),
    },
)
EXPORT_EXPERT_COLUMNS = with_aliases(
    EXPERT_COLUMNS,
    {
        "id": ("person", "employee", *STAFF_NUMBERS),
        "name": ("full_name", "member_name", "employee_name", "person", "employee"),
        "location": ("office",),
        "price": ("day_rate", "rate"),
        "available": ("active",),
        "role": ("roles", "job_title"),
    },
)
