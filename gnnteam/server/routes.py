"""The API's operations. Their docstrings are their descriptions in ``/openapi.json``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool

from gnnteam.errors import ConfigError, DataError
from gnnteam.recommend.answer import Answer, answers_table
from gnnteam.recommend.descriptions import SkillMatch
from gnnteam.recommend.profiles import Person, Similar
from gnnteam.runs.search import Composition
from gnnteam.server import limits, schemas
from gnnteam.server.responses import OR_BUSY, OR_CSV, Current, Format, csv_response
from gnnteam.server.solving import solve_for

router = APIRouter()


Typed = Annotated[str, Query(max_length=limits.NAME_CHARACTERS, description="What has been typed.")]
Count = Annotated[int, Query(ge=1, le=limits.COMPLETIONS, description="The most to return.")]

_OR_UNKNOWN: dict[int | str, dict[str, Any]] = {
    404: {"model": schemas.Problem, "description": "No such expert"}
}


@router.post(
    "/recommend",
    response_model=schemas.Ranking | list[schemas.Ranking | schemas.Problem],
    response_model_exclude_unset=True,
    responses=OR_CSV,
)
async def recommend(
    body: Annotated[schemas.OneOrMany, Body()], served: Current, format: Format = "json"
) -> Any:
    """Rank experts for a request, or for a list of them.

    A list gets a list, in which a request that cannot be answered has only a `detail`.
    """
    queries = body if isinstance(body, list) else [body]
    if sum(query.k for query in queries) > limits.BATCH_EXPERTS:
        raise ConfigError(f"a batch may ask for {limits.BATCH_EXPERTS:,} experts in all; split it")
    if sum(query.explain for query in queries) > limits.BATCH_EXPLAINED:
        raise ConfigError(f"a batch may explain {limits.BATCH_EXPLAINED} requests; split it")
    answers = await served.answer(queries)
    if isinstance(body, list) and format == "json":
        return await run_in_threadpool(_listed, answers)
    if error := next((answer.error for answer in answers if answer.error), None):
        raise error
    if format == "json":
        return answers[0].to_dict()
    table = answers_table(answers) if isinstance(body, list) else answers[0].to_table()
    return await run_in_threadpool(csv_response, table, "experts.csv")


@router.post("/form", response_model=Composition, responses=OR_CSV | OR_BUSY)
async def form(
    body: schemas.FormRequest, served: Current, request: Request, format: Format = "json"
) -> Any:
    """Compose the best few teams that cover some skills and keep some rules."""
    search = await run_in_threadpool(served.search, body)
    found = await solve_for(request, served.composer.pool, search)
    if format == "json":
        return found.to_dict()
    return await run_in_threadpool(csv_response, found.to_table(), "teams.csv")


@router.get("/skills")
def complete_skill(served: Current, q: Typed = "", k: Count = 10) -> list[schemas.Skill]:
    """Skills whose names hold `q`, the commonest first; if there are none, those that fit it."""
    return served.skills(q, k)


@router.post("/skills/match")
def match_skills(body: schemas.Description, served: Current) -> list[SkillMatch]:
    """The skills that fit a description. `/form` covers them."""
    return served.run.finder.find(body.text)


@router.get("/places")
def complete_place(served: Current, q: Typed = "", k: Count = 10) -> list[str]:
    """Experts' regions that hold `q`, the most populous first."""
    return served.places(q, k)


@router.get("/experts")
def find_experts(served: Current, q: Typed = "", k: Count = 10) -> list[Person]:
    """Experts whose name or id holds every word of `q`, the most active first."""
    return served.profiles.search(q, k)


@router.get("/experts/{id:path}/similar", responses=_OR_UNKNOWN)
def similar_experts(id: str, served: Current, k: Count = 10) -> list[Similar]:
    """Available experts by the cosine of their embeddings or, lacking those, of their skills."""
    with _as_not_found():
        return served.profiles.similar(id, k)


@router.get("/experts/{id:path}", responses=_OR_UNKNOWN)
def expert_profile(id: str, served: Current) -> schemas.Expert:
    """An expert's used and declared skills, partners and past teams."""
    with _as_not_found():
        return served.expert(id)


@router.post("/embeddings", response_model=schemas.Vectors)
def embeddings(body: schemas.VectorsRequest, served: Current) -> Any:
    """Vectors of experts, skills and requests, the same that `gnnteam export` writes."""
    served.disclosure.check_vectors()
    return {kind: rows.tolist() for kind, rows in served.profiles.vectors(**dict(body)).items()}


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


@contextmanager
def _as_not_found() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise HTTPException(404, str(error)) from None
