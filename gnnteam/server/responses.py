"""What the routes share: the state of the run that answers, and tables as downloads."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import pyarrow as pa
from fastapi import Depends, Query, Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gnnteam.data.tables import write_table
from gnnteam.server.schemas import Problem
from gnnteam.server.served import Served

STATE_HEADER = "Gnnteam-State"

# For a route's ``responses``, in the API's description.
OR_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}
OR_BUSY: dict[int | str, dict[str, Any]] = {
    429: {"model": Problem, "description": "Too many are waiting"}
}


async def _current(request: Request) -> Served:
    served = request.app.state.watched.current
    request.state.answered_by = served.state
    return served


Current = Annotated[Served, Depends(_current)]
Format = Annotated[Literal["json", "csv"], Query(description="csv gives a row for each person.")]


class StateHeader:
    """Middleware that names, on answers and refusals alike, the state of the run that gave them."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_state(message: Message) -> None:
            state = scope.get("state", {}).get("answered_by")
            if state and message["type"] == "http.response.start":
                MutableHeaders(scope=message)[STATE_HEADER] = state
            await send(message)

        await self.app(scope, receive, send_with_state)


def csv_response(table: pa.Table, name: str) -> Response:
    """A download, through the one writer of tables, which keeps a spreadsheet from running text."""
    with tempfile.TemporaryDirectory() as folder:
        write_table(table, path := Path(folder, name))
        # Without this mark, Excel garbles every name that is not ASCII.
        content = "\N{BYTE ORDER MARK}".encode() + path.read_bytes()
    return Response(
        content, 200, {"Content-Disposition": f"attachment; filename={name}"}, "text/csv"
    )
