"""The application: routes, the page, the guard, and errors as plain sentences."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from gnnteam import __version__
from gnnteam.errors import GnnteamError
from gnnteam.server import lookup_routes, routes, staffing
from gnnteam.server.disclosure import Disclosure, WithheldError
from gnnteam.server.guard import Access, Guard
from gnnteam.server.responses import StateHeader
from gnnteam.server.schemas import FormRequest, Problem, RecommendRequest
from gnnteam.server.served import Watched
from gnnteam.server.solving import BusyError, Solvers
from gnnteam.server.staffing_schemas import StaffRequest
from gnnteam.settings import Location, describe_problems, dotted

STATIC = Path(__file__).with_name("static")
# Whose fields are suggested for a misspelt one, by operation.
BODIES: dict[str, Any] = {"recommend": RecommendRequest, "form": FormRequest, "staff": StaffRequest}
REFUSALS = {
    400: "Malformed JSON, or an unknown Host header",
    401: "The token is missing or wrong",
    403: "The answer would reveal an attribute that is not served",
    413: "The body is too large",
    415: "The body is not JSON",
    422: "The request cannot be answered as given",
}


def create_app(
    run: str | Path,
    *,
    access: Access | None = None,
    disclosure: Disclosure | None = None,
    text_model: str | None = None,
    bookings: Sequence[str | Path] = (),
) -> FastAPI:
    """An ASGI application for a run folder and files of bookings, which it loads and follows."""
    access = access or Access()
    app = FastAPI(
        title="gnnteam",
        version=__version__,
        summary="Who should be on the next team, learned from past teams.",
        docs_url=None,  # These two pages would load their scripts from other hosts.
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={GnnteamError: _refuse, RequestValidationError: _refuse_invalid},
    )
    folder, *files = (Path(path).expanduser() for path in (run, *bookings))
    app.state.watched = Watched(folder, disclosure or Disclosure(), text_model, files)
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"model": Problem, "description": meaning} for status, meaning in REFUSALS.items()
    }
    # The guard checks the token. This only tells clients of it, in the API's description.
    bearer = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    for router in routes.router, staffing.router, lookup_routes.router:
        app.include_router(router, responses=refusals, dependencies=bearer)
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text.
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.add_middleware(StateHeader)
    app.add_middleware(Guard, access=access)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.solvers = Solvers()
    following = asyncio.create_task(app.state.watched.follow())
    try:
        yield
    finally:
        following.cancel()
        app.state.solvers.close()


async def _refuse(_request: Request, error: GnnteamError) -> JSONResponse:
    if isinstance(error, BusyError):
        return JSONResponse(error.to_dict(), 429, {"Retry-After": "5"})
    return JSONResponse(error.to_dict(), 403 if isinstance(error, WithheldError) else 422)


async def _refuse_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    problem = error.errors()[0]
    if (problem["type"], problem["loc"]) == ("missing", ("body",)):
        return JSONResponse({"detail": "the request has no body; send JSON"}, 422)
    body = BODIES.get(request.scope["route"].name)
    known = list(body.model_fields) if body else []
    return JSONResponse({"detail": describe_problems([problem], _field_name, known)}, 422)


def _field_name(location: Location) -> str:
    """Without FastAPI's ``body`` or ``query`` in front, and without the tag of a lone request."""
    return dotted(location[2:] if location[1:2] == ("request",) else location[1:])
