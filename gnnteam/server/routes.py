"""The API's operations that ask the model. Their docstrings appear in ``/openapi.json``."""

from datetime import date
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool

from gnnteam.errors import ConfigError
from gnnteam.recommend.answer import Answer, answers_table
from gnnteam.runs.search import Composition
from gnnteam.server import limits, schemas
from gnnteam.server.responses import OR_BUSY, OR_CSV, Current, Format, csv_response
from gnnteam.server.solving import solve_for

router = APIRouter()

Day = Annotated[date | None, Query(description="Of a period, which adds the column `free` to CSV.")]


@router.post(
    "/recommend",
    response_model=schemas.Ranking | list[schemas.Ranking | schemas.Problem],
    response_model_exclude_unset=True,
    responses=OR_CSV,
)
async def recommend(
    body: Annotated[schemas.OneOrMany, Body()],
    served: Current,
    format: Format = "json",
    start: Day = None,
    end: Day = None,
) -> Any:
    """Rank experts for a request, or for a list of them.

    A list gets a list, in which a request that cannot be answered has only a `detail`.
    """
    queries = body if isinstance(body, list) else [body]
    if sum(query.k for query in queries) > limits.BATCH_EXPERTS:
        raise ConfigError(f"a batch may ask for {limits.BATCH_EXPERTS:,} experts in all; split it")
    if sum(query.explain for query in queries) > limits.BATCH_EXPLAINED:
        raise ConfigError(f"a batch may explain {limits.BATCH_EXPLAINED} requests; split it")
    if (start or end) and format == "json":
        raise ConfigError("a period only adds a column to CSV; for JSON, give it to /labels")
    answers = await served.answer(queries)
    if isinstance(body, list) and format == "json":
        return await run_in_threadpool(_listed, answers)
    if error := next((answer.error for answer in answers if answer.error), None):
        raise error
    if format == "json":
        return answers[0].to_dict()
    table = answers_table(answers) if isinstance(body, list) else answers[0].to_table()
    if (free := await run_in_threadpool(served.free_time, start, end)) is not None:
        rows = served.teams.expert_vocabulary.find(table["expert"].to_pylist())
        table = table.append_column("free", pa.array(free[rows]))
    return await run_in_threadpool(csv_response, table, "experts.csv")


@router.post(
    "/form",
    response_model=Composition,
    responses=OR_CSV
    | OR_BUSY
    | {422: {"model": schemas.NoTeam, "description": "There is no team"}},
)
async def form(
    body: schemas.FormRequest, served: Current, request: Request, format: Format = "json"
) -> Any:
    """Compose the best few teams that cover some skills and keep some rules."""
    search = await run_in_threadpool(served.search, body)
    found = await solve_for(request, served.composer.pool, search)
    if format == "json":
        return found.to_dict()
    return await run_in_threadpool(csv_response, found.to_table(), "teams.csv")


@router.post("/embeddings", response_model=schemas.Vectors)
def embeddings(body: schemas.VectorsRequest, served: Current) -> Any:
    """Vectors of experts, skills and requests, the same that `gnnteam export` writes."""
    served.disclosure.check_vectors()
    return {
        kind: rows.tolist() for kind, rows in served.lookups.profiles.vectors(**dict(body)).items()
    }


@router.get("/run")
async def about(served: Current) -> schemas.About:
    """What is being served."""
    return served.about


@router.get("/health")
async def health(served: Current) -> schemas.Health:
    """Answers as long as the server does."""
    return schemas.Health(status="ok", state=served.state)


def _listed(answers: list[Answer]) -> list[dict[str, Any]]:
    return [(each.error or each).to_dict() for each in answers]
