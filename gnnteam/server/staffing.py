"""``POST /staff``. The routes' docstrings are their descriptions in ``/openapi.json``."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from gnnteam.data.tables.headers import header_key
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.formation.calendar import Booking
from gnnteam.formation.staffing.reading.bookings import BookingRows, read_bookings
from gnnteam.formation.staffing.reading.projects import read_projects
from gnnteam.runs.search import recording_warnings
from gnnteam.runs.staffing import StaffingJob, prepare, read_previous
from gnnteam.server import staffing_schemas as schemas
from gnnteam.server.responses import OR_BUSY, OR_CSV, Current, Format, csv_response
from gnnteam.server.served import Served
from gnnteam.server.solving import solve_for
from gnnteam.server.staffing_files import UploadedProjects
from gnnteam.server.staffing_replies import plan_download, plan_reply

PLANS_KEPT = 16
# No text cell has it, so that a list's items stay whole whatever they hold.
_SEPARATOR = "\x1e"

router = APIRouter()
# A search that ran out of time may end otherwise when repeated, so a download is not solved again.
_recent: WeakKeyDictionary[Served, dict[str, pa.Table]] = WeakKeyDictionary()


@router.post("/staff", response_model=schemas.PlanReply, responses=OR_CSV | OR_BUSY)
async def staff(
    body: schemas.StaffRequest, served: Current, request: Request, format: Format = "json"
) -> Any:
    """Fill the seats of many projects together, within calendars, capacities and budgets."""
    recent, key = _recent.setdefault(served, {}), body.model_dump_json()
    if format == "csv" and key in recent:
        return await run_in_threadpool(csv_response, recent[key], "plan.csv")
    job, notes, shown = await run_in_threadpool(_prepare, body, served)
    pool = served.composer.pool
    plan = job.present(await solve_for(request, pool, job), pool, notes)
    recent[key] = table = plan_download(plan)
    if len(recent) > PLANS_KEPT:
        del recent[next(iter(recent))]
    if format == "csv":
        return await run_in_threadpool(csv_response, table, "plan.csv")
    return await run_in_threadpool(plan_reply, plan, shown, served.disclosure.shown)


@router.post("/projects/read", response_model=schemas.ProjectList, responses=OR_BUSY)
async def read_project_file(body: schemas.ProjectFile, served: Current, request: Request) -> Any:
    """Check a CSV, Excel or JSON file of projects, and give its rows as `/staff` takes them."""
    pool = await run_in_threadpool(lambda: served.composer.pool)
    job = UploadedProjects(body.name, body.base64, served.teams.context, schemas.MOST_PROJECTS)
    try:
        return await solve_for(request, pool, job)
    except EOFError:  # The workbook reader ends its process when it is refused memory.
        raise DataError(
            f"{body.name}: too large to read; copy the table into a new file, or save it as CSV"
        ) from None


def _prepare(
    body: schemas.StaffRequest, served: Served
) -> tuple[StaffingJob, list[str], set[Booking]]:
    """The job, the warnings about it, and the bookings that the client may see."""
    disclosure, pool, context = served.disclosure, served.composer.pool, served.teams.context
    disclosure.check_quotas(body.quotas)
    disclosure.check_limits(body.where)
    disclosure.check_period(body.projects[0].start)
    for project in body.projects:
        disclosure.check_role(str(project.roles or ""))
    own = served.booking_rows
    own = replace(own, tables=np.full(len(own), "the server's bookings", object))
    with recording_warnings() as notes:
        rows = [_project_row(project, context) for project in body.projects]
        projects = read_projects(rows, pool, context, _SEPARATOR)
        bookings = read_bookings(_booking_rows(body.bookings), pool)
        previous = None if body.previous is None else _booking_rows(body.previous)
        if disclosure.bookings:
            bookings, hidden = BookingRows.combined([own, bookings]), None
        else:
            hidden = replace(own, projects=np.full(len(own), "", object))
        settings = {n: v for n, v in body if n not in ("projects", "bookings", "previous")}
        _check_seats(sum(len(row.seats) for row in projects))
        job = prepare(
            served.composer, projects, bookings, read_previous(previous, pool), settings, hidden
        )
    _check_seats(sum(len(project.seats) for project in job.projects))
    unseen = set() if hidden is None else set(hidden.to_bookings(pool))
    return job, notes, set(job.bookings) - unseen


def _check_seats(count: int) -> None:
    if count > schemas.MOST_ALL_SEATS:
        raise ConfigError(
            f"this server fills up to {schemas.MOST_ALL_SEATS:,} seats at once; split the "
            "projects, or use `gnnteam staff`"
        )


def _project_row(project: schemas.ProjectBody, context: tuple[str, ...]) -> dict[str, Any]:
    """As a row of a table, in which the context has columns of its own."""
    row = project.model_dump(by_alias=True, exclude={"given"})
    row |= {name: _SEPARATOR.join(row[name]) for name in ("skills", "with", "without")}
    if isinstance(project.roles, dict):
        row["roles"] = "; ".join(f"{role}={count}" for role, count in project.roles.items())
    columns = {header_key(name): name for name in context}
    for name, values in project.given.items():
        if header_key(name) not in columns:
            raise DataError(
                f"project {project.id!r}: the run has no context column {name!r}"
                f"{did_you_mean(name, context)}"
            )
        row[columns[header_key(name)]] = "; ".join(values)
    return row


def _booking_rows(bookings: list[schemas.BookingBody]) -> list[dict[str, Any]]:
    """Only the seats of a plan have ``covers``, by which the reader knows them."""
    are_seats = all(booking.covers is not None for booking in bookings)
    return [booking.model_dump(exclude=None if are_seats else {"covers"}) for booking in bookings]
