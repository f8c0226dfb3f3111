"""An uploaded table of projects. It is read in a solver process, where it can be stopped."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from gnnteam.data.tables.reading import TABLE_SUFFIXES
from gnnteam.errors import DataError
from gnnteam.formation import Pool
from gnnteam.formation.staffing.reading.projects import ProjectRow, read_projects
from gnnteam.formation.staffing.reading.roles import spell_roles
from gnnteam.formation.staffing.reading.skills import spell_skill
from gnnteam.runs.search import recording_warnings

READING_BYTES = 2**30


@dataclass(frozen=True)
class UploadedProjects:
    """A job whose result is the body of ``/projects/read``."""

    name: str
    content: bytes
    context: tuple[str, ...]
    most_projects: int

    def solve(self, pool: Pool) -> dict[str, Any]:
        suffix = PureWindowsPath(self.name).suffix.lower()
        if suffix not in ("", *TABLE_SUFFIXES):
            raise DataError(f"{self.name}: save the table as .csv or .xlsx")
        with tempfile.TemporaryDirectory() as folder, recording_warnings() as notes:
            path = Path(folder, f"projects{suffix}")  # The client's name never reaches the disk.
            path.write_bytes(self.content)
            try:
                with _limited_memory():
                    rows = read_projects(path, pool, self.context)
            except DataError as error:
                raise DataError(str(error).replace(str(path), self.name)) from None
        if len(rows) > self.most_projects:
            raise DataError(
                f"{self.name} has {len(rows):,} projects, and this server staffs up to "
                f"{self.most_projects} at once; split it, or use `gnnteam staff`"
            )
        return {
            "projects": [_as_body(row, pool) for row in rows],
            "notes": [note.replace(str(path), self.name) for note in notes],
        }


@contextmanager
def _limited_memory() -> Iterator[None]:
    """On Linux. A workbook of a few kilobytes with one far cell unfolds into gigabytes."""
    if sys.platform != "linux":
        yield
        return
    import resource

    before = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    data_pages = int(Path("/proc/self/statm").read_text().split()[5])
    most = data_pages * resource.getpagesize() + READING_BYTES
    if soft == resource.RLIM_INFINITY or most < soft:
        resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _as_body(row: ProjectRow, pool: Pool) -> dict[str, Any]:
    has_open_seats = any(seat.role is None for seat in row.seats)
    fields = {
        "id": row.id,
        "start": row.start.isoformat(),
        "end": row.end.isoformat(),
        "roles": spell_roles(row.seats),
        "size": len(row.seats) if has_open_seats else None,
        "skills": [spell_skill(name, level, pool.skills) for name, level in row.skills.items()],
        "title": row.title,
        "text": row.text,
        "allocation": row.allocation,
        "budget": row.budget,
        "priority": row.priority,
        "with": row.with_members,
        "without": row.without,
        "given": row.given,
    }
    return {name: value for name, value in fields.items() if value or value == 0}
