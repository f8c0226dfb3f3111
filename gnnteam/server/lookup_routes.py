"""The API's operations that look names up. Their docstrings appear in ``/openapi.json``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from gnnteam.errors import DataError
from gnnteam.recommend.descriptions import SkillMatch
from gnnteam.recommend.profiles import LISTED, Person, Similar
from gnnteam.server import limits, schemas
from gnnteam.server.responses import Current

router = APIRouter()

Name = Annotated[str, Query(max_length=limits.NAME_CHARACTERS)]
Typed = Annotated[str, Query(max_length=limits.NAME_CHARACTERS, description="What has been typed.")]
Count = Annotated[int, Query(ge=1, le=limits.COMPLETIONS, description="The most to return.")]
Listed = Annotated[int, Query(ge=1, le=limits.K, description="The most items in each list.")]

_OR_UNKNOWN: dict[int | str, dict[str, Any]] = {
    404: {"model": schemas.Problem, "description": "No such expert"}
}


@router.get("/skills")
def complete_skill(served: Current, q: Typed = "", k: Count = 10) -> list[schemas.SkillCompletion]:
    """Skills whose names hold `q`, the commonest first; if there are none, guesses."""
    return served.lookups.skills(q, k)


@router.post("/skills/match")
def match_skills(body: schemas.Description, served: Current) -> list[SkillMatch]:
    """The skills that fit a description. `/form` covers them."""
    return served.run.finder.find(body.text)


@router.get("/places")
def complete_place(
    served: Current, q: Typed = "", k: Count = 10, matches: bool = False
) -> list[str] | list[schemas.Completion]:
    """Experts' regions that hold `q`, the most populous first.

    With `matches`, each says how it matches, and there may be guesses.
    """
    found = served.lookups.places(q, k)
    return found if matches else [each.name for each in found if each.match != "guess"]


@router.get("/context")
def complete_context(
    served: Current, column: Name, q: Typed = "", k: Count = 10
) -> list[schemas.Completion]:
    """Values of a context column: those that are spelt much like `q`.

    A column that the server was told to show is completed as skills are.
    """
    return served.lookups.context(column, q, k)


@router.post("/labels")
def labels(body: schemas.LabelsRequest, served: Current) -> schemas.Labels:
    """What to show for some experts' ids and some skills."""
    free = served.free_time(body.start, body.end)
    return schemas.Labels(
        experts=[served.lookups.expert_label(id_, free) for id_ in body.experts],
        skills=[served.lookups.skill_label(name) for name in body.skills],
    )


@router.get("/experts")
def find_experts(served: Current, q: Typed = "", k: Count = 10) -> list[Person]:
    """Experts whose name or id holds every word of `q`, the most active first."""
    return served.lookups.profiles.search(q, k)


@router.get("/experts/{id:path}/similar", responses=_OR_UNKNOWN)
def similar_experts(id: str, served: Current, k: Count = 10) -> list[Similar]:
    """Available experts by the cosine of their embeddings or, lacking those, of their skills."""
    with _as_not_found():
        return served.lookups.profiles.similar(id, k)


@router.get("/experts/{id:path}", responses=_OR_UNKNOWN)
def expert_profile(id: str, served: Current) -> schemas.Expert:
    """An expert's used and declared skills, partners and past teams."""
    with _as_not_found():
        return served.lookups.expert(id)


@router.get("/profile", responses=_OR_UNKNOWN)
def whole_profile(served: Current, id: Name, k: Listed = LISTED) -> schemas.WholeProfile:
    """A profile with similar experts. It also takes an id that a path cannot hold, such as `..`."""
    with _as_not_found():
        expert, similar = served.lookups.expert(id, k), served.lookups.profiles.similar(id)
    return schemas.WholeProfile(**dict(expert), similar=similar)


@contextmanager
def _as_not_found() -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise HTTPException(404, str(error)) from None
