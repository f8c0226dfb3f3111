"""The bodies of requests and answers. A field that an answer's class lacks is never sent."""

import math
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    create_model,
    model_validator,
)

from gnnteam.formation import Quota
from gnnteam.formation.remedies import Cause, Remedy
from gnnteam.recommend.completion import Match
from gnnteam.recommend.descriptions import SkillMatch
from gnnteam.recommend.explanation import Evidence
from gnnteam.recommend.profiles import Partner, PastTeam, Similar
from gnnteam.recommend.query import ONCE, Query
from gnnteam.runs.search import SearchOptions
from gnnteam.runs.team_request import RequestSchema
from gnnteam.server import limits as most
from gnnteam.settings import Settings


def _checked_quota(quota: Quota) -> Quota:
    if not all(0 <= seats <= most.TEAM_SIZE for seats in (quota.least, quota.most or 0)):
        raise ValueError(f"a quota is for 0 to {most.TEAM_SIZE} seats")
    if max(len(quota.attribute), len(quota.value)) > most.NAME_CHARACTERS:
        raise ValueError(f"a name may have {most.NAME_CHARACTERS:,} characters")
    return quota


def _listed(values: object) -> object:
    return [values] if isinstance(values, str) else values


_FEW = Field(max_length=most.RULES)
Name = Annotated[str, Field(max_length=most.NAME_CHARACTERS)]
Names = Annotated[tuple[Name, ...], Field(max_length=most.LIST_ITEMS)]
Values = Annotated[tuple[Name, ...], _FEW, BeforeValidator(_listed, Name | tuple[Name, ...])]
Text = Annotated[str, Field(max_length=most.TEXT_CHARACTERS)]
Size = Annotated[int, Field(ge=0, le=most.TEAM_SIZE, strict=True)]
Number = Annotated[float, Field(strict=True)]

# The library's requests, field by field, in the sizes and JSON types that a server accepts.
_BOUNDED_TYPES: dict[str, Any] = {
    **dict.fromkeys(("skills", "with_members", "without"), Names),
    **dict.fromkeys(("size", "min_size", "max_size"), Size | None),
    **dict.fromkeys(("objectives", "limits"), Annotated[dict[Name, Number], _FEW]),
    **dict.fromkeys(("budget", "max_load", "allocation"), Number | None),
    **dict.fromkeys(("explain", "pareto", "choose_skills"), StrictBool),
    "text": Text | None,
    **dict.fromkeys(("location", "role", "replace"), Name | None),
    "given": Annotated[dict[Name, Values], _FEW, ONCE],
    "k": Annotated[int, Field(ge=1, le=most.K, strict=True)],
    "apart": Annotated[tuple[Annotated[tuple[Name, ...], _FEW], ...], _FEW],
    "roles": Annotated[dict[Name, Size], _FEW],
    "holders": dict[Name, Size],
    "min_level": dict[Name, Number],
    "quotas": Annotated[tuple[Annotated[Quota, AfterValidator(_checked_quota)], ...], _FEW],
    "top": Annotated[int, Field(ge=1, le=most.TEAMS, strict=True)],
    "seconds": Annotated[Number, Field(gt=0, le=most.SEARCH_SECONDS)] | None,
}


def _bounded(*models: type[Settings]) -> Any:
    """A subclass of ``models`` with the same defaults and descriptions, and the bounded types."""
    fields: dict[str, Any] = {
        name: (
            _BOUNDED_TYPES[name],
            Field(own.default, description=own.description, validation_alias=own.validation_alias),
        )
        for model in models
        for name, own in model.model_fields.items()
        if name in _BOUNDED_TYPES
    }
    return create_model("Bounded", __base__=models, **fields)


if TYPE_CHECKING:
    BoundedQuery = Query
else:
    BoundedQuery = _bounded(Query)
BoundedForm: Any = _bounded(SearchOptions, RequestSchema)


class RecommendRequest(BoundedQuery):
    """What a team needs, and who may be recommended for it. Any one part is enough."""

    @model_validator(mode="after")
    def _check_explained(self) -> Self:
        if self.explain and self.k > most.EXPLAINED_K:
            raise ValueError(f"up to {most.EXPLAINED_K} experts can be explained; lower k")
        return self


OneOrMany = Annotated[
    Annotated[RecommendRequest, Tag("request")]
    | Annotated[list[RecommendRequest], Field(max_length=most.BATCH), Tag("batch")],
    Discriminator(lambda body: "batch" if isinstance(body, list) else "request"),
]


class FormRequest(BoundedForm):
    """The skills to cover, what to optimise and the rules to keep, as for `gnnteam form`."""

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if not (self.skills or self.roles or (self.text and self.choose_skills)):
            raise ValueError("give skills or roles, or a text for which to choose skills")
        if sum(math.comb(len(group), 2) for group in self.apart) > most.PAIRS_APART:
            raise ValueError(f"up to {most.PAIRS_APART} pairs of people can be kept apart")
        return self


class Description(Settings):
    """Some work, in plain words."""

    text: Text


class LabelsRequest(Settings):
    """Experts' ids and skills. With both days, each expert's free time between them is added."""

    experts: Names = ()
    skills: Names = ()
    start: date | None = None
    end: date | None = None


class VectorsRequest(Settings):
    """The experts, skills and lists of skills whose vectors are wanted."""

    experts: Names = ()
    skills: Names = ()
    requests: list[Names] = Field([], max_length=most.BATCH, description="Lists of skills.")


class Problem(BaseModel):
    """What is wrong with a request, and what to do about it."""

    detail: str


class NoTeam(Problem):
    """A request for teams that cannot be answered. The other fields come if no team exists."""

    cause: Cause | None = None
    remedies: list[Remedy] = Field([], description="The request with any `changes` has a team.")


class Recommended(BaseModel):
    """`group` and `model_score` come with re-ranking, unless it is by a protected column."""

    rank: int
    expert: str
    score: float
    name: str | None = None
    evidence: Evidence | None = None
    uncertainty: dict[str, float] | None = None
    group: str | None = None
    model_score: float | None = None
    newcomer: bool = Field(False, description="Has been on no team. Left out if false.")


class Ranking(BaseModel):
    """What `gnnteam recommend --json` prints."""

    skills: list[str]
    matched_skills: list[SkillMatch]
    unknown_skills: list[str]
    notes: list[str]
    recommendations: list[Recommended]


class Skill(BaseModel):
    """`keywords` tell what a skill is about whose name is a code."""

    skill: str
    past_teams: int
    keywords: list[str]


class SkillCompletion(Skill):
    """A skill, and how it fits what was typed."""

    match: Match


class Completion(BaseModel):
    """A name, and how it fits what was typed."""

    name: str
    match: Match


class ExpertLabel(BaseModel):
    """What stands beside an expert wherever they appear."""

    expert: str
    name: str | None
    past_teams: int
    namesake: bool = Field(description="Whether another expert has the same name.")
    roles: list[str] = Field(description="Those in the expert table.")
    free: float | None = Field(description="The share of full time that is free on every day.")


class Labels(BaseModel):
    """In the order asked for, with null for one that the run does not know."""

    experts: list[ExpertLabel | None]
    skills: list[Skill | None]


class Expert(BaseModel):
    """`skills` and `partners` are the commonest, and `teams` the newest."""

    expert: str
    name: str | None
    past_teams: int
    attributes: dict[str, str | None]
    skills: list[Skill]
    partners: list[Partner]
    teams: list[PastTeam]
    declared_skills: list[str] = Field(description="What they say they know, the best first.")
    newcomer: bool = Field(description="Whether they have been on no team.")
    skill_count: int = Field(description="How many skills they have used, listed or not.")
    partner_count: int = Field(description="How many people they have worked with.")


class WholeProfile(Expert):
    """A profile, and the available experts who are most like it."""

    similar: list[Similar]


class Vectors(BaseModel):
    """In the order asked for."""

    experts: list[list[float]]
    skills: list[list[float]]
    requests: list[list[float]]


class Health(BaseModel):
    """`state` changes when an updated run, or its bookings, have been picked up."""

    status: Literal["ok"]
    state: str


class About(BaseModel):
    """The run, and the options that its data supports."""

    data: str
    credit: str
    model: str
    teams: int
    skills: int
    experts: int
    calibrated: bool = Field(
        description="Whether scores are chances that were fitted to come true."
    )
    features: list[str] = Field(
        description="Of explain, text (the model reads it), "
        "location, regions, near, timezone, period and plans."
    )
    context: list[str] = Field(description="The columns of `given` that the model reads.")
    roles: list[str] = Field(description="What `role` may be.")
    seats: list[str] = Field(description="The roles in which a team can have seats.")
    objectives: list[str]
    groups: list[str] = Field(description="What lists may be re-ranked by.")
    methods: list[str]
    quotas: dict[str, list[str]] = Field(description="Columns with few values, and the values.")
    examples: list[str] = Field(description="Descriptions to try.")
