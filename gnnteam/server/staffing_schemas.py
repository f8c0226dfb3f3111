"""The bodies of ``/staff`` and ``/projects/read``. A field that a class lacks is never sent."""

from datetime import date
from typing import Annotated, Any, Self

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, create_model, model_validator

from gnnteam.formation.staffing import Change, Hire
from gnnteam.formation.staffing.problem import MOST_SEATS, MOST_SKILLS
from gnnteam.runs.staffing_settings import SHARED_RULES, StaffingSettings
from gnnteam.server import limits
from gnnteam.server.schemas import FormRequest, Name, Number, Text, Values
from gnnteam.settings import Settings

MOST_PROJECTS = 200
MOST_ALL_SEATS = 2000
MOST_BOOKINGS = 5000

_People = Annotated[tuple[Name, ...], Field(max_length=MOST_SEATS)]
_Share = Annotated[Number, Field(ge=0, le=1)]
_Count = Annotated[int, Field(ge=0, le=MOST_SEATS, strict=True)]


class ProjectBody(Settings):
    """A row of `gnnteam staff --projects`."""

    id: Annotated[Name, Field(min_length=1)]
    start: date
    end: date
    roles: Name | Annotated[dict[Name, _Count], Field(max_length=limits.RULES)] | None = Field(
        None, description="Such as `Lead=1 at 50%; Developer=2`."
    )
    size: Annotated[_Count, Field(ge=1)] | None = None
    skills: tuple[Name, ...] = Field(
        (), max_length=MOST_SKILLS, description="`SQL=4` asks for a level."
    )
    title: Name | None = None
    text: Text | None = None
    allocation: _Share | None = Field(None, description="Of full time, which is the default.")
    budget: Number | None = Field(None, description="The highest sum of the team's prices.")
    priority: Number | Name | None = Field(None, description="1 goes first; or `high`, `low`.")
    with_members: _People = Field((), alias="with")
    without: _People = ()
    given: dict[Name, Values] = Field({}, max_length=limits.RULES, description="Its context.")

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        if self.end < self.start:
            raise ValueError(f"project {self.id!r} ends before it starts; correct either date")
        return self


class BookingBody(BaseModel):
    """A row of `--bookings`. A seat of an earlier reply is one too."""

    model_config = ConfigDict(allow_inf_nan=False)

    expert: Name | None
    start: date
    end: date
    allocation: _Share = 1
    project: Name | None = None
    role: Name | None = None
    covers: Annotated[tuple[Name, ...], Field(max_length=MOST_SKILLS)] | None = None


_RULES: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in FormRequest.model_fields.items()
    if name in SHARED_RULES
}
_WithRules: Any = create_model("WithRules", __base__=StaffingSettings, **_RULES)


class StaffRequest(_WithRules):
    """Projects to staff together, and rules for all of them, as for `gnnteam staff`."""

    projects: list[ProjectBody] = Field(min_length=1, max_length=MOST_PROJECTS)
    bookings: list[BookingBody] = Field(
        [], max_length=MOST_BOOKINGS, description="Beside those that the server has."
    )
    previous: list[BookingBody] | None = Field(
        None, max_length=MOST_ALL_SEATS, description="The `seats` of the last plan."
    )
    seconds: Number = Field(limits.SEARCH_SECONDS, gt=0, le=limits.SEARCH_SECONDS)

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        pairs = sum(len(group) * (len(group) - 1) // 2 for group in self.apart)
        if pairs > limits.PAIRS_APART:
            raise ValueError(f"up to {limits.PAIRS_APART} pairs of people can be kept apart")
        return self


class ProjectFile(Settings):
    """A table of projects. The end of its `name` tells the format."""

    name: Name
    base64: Base64Bytes


class ProjectList(BaseModel):
    """`projects` are as `/staff` takes them."""

    projects: list[dict[str, Any]]
    notes: list[str]


class PlanSummary(BaseModel):
    """No plan fills more than `most_seats`, or as many with a score above `bound`."""

    seats: int
    filled: int
    projects: int
    complete: int
    most_seats: int
    score: float
    bound: float
    gap: float
    optimal: bool
    timed_out: bool
    seconds: float


class StaffedProject(BaseModel):
    """`skills` include those that were chosen for its text."""

    id: str
    start: date
    end: date
    seats: int
    filled: int
    cost: float | None
    budget: float | None
    skills: list[str]
    uncovered: list[str]


class StaffedSeat(BaseModel):
    """`inferred` are those of `covers` that the person has not declared."""

    project: str
    role: str | None
    expert: str | None
    name: str | None
    start: date
    end: date
    allocation: float
    covers: list[str]
    inferred: list[str]
    newcomer: bool
    fit: float | None
    price: float | None


class SeatRemedy(BaseModel):
    """A change that fills an empty seat. All of its parts belong to it."""

    kind: str
    text: str
    changes: dict[str, Any] = Field(description="New values for fields of the seat's project.")
    drop: list[str] = Field(description="Projects to take out.")
    experts: list[str] = Field(description="People to free from other bookings.")
    hire: Hire | None


class UnfilledSeat(BaseModel):
    """`seat` is an index in `seats`. Any one of the `remedies` is enough."""

    seat: int
    project: str
    role: str | None
    cause: str
    reason: str
    skills: list[str]
    remedies: list[SeatRemedy]


class ScarceSkill(BaseModel):
    """A skill that one person holds, perhaps from some `level` up."""

    skill: str
    expert: str
    name: str | None
    level: float | None
    projects: list[str]


class PlanReply(BaseModel):
    """As `gnnteam staff --json`, without people's utilisation, which would show their bookings."""

    summary: PlanSummary
    projects: list[StaffedProject]
    seats: list[StaffedSeat]
    empty_seats: list[UnfilledSeat]
    changes: list[Change] | None
    sole_holders: list[ScarceSkill]
    names: dict[str, str]
    notes: list[str]
