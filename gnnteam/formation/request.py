"""A request for a team. Python, the command line and the HTTP API all take these fields."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations
from typing import TYPE_CHECKING, Any

from gnnteam.errors import ConfigError

if TYPE_CHECKING:
    from gnnteam.data.limits import Limits

EVERY_SKILL = "*"
LARGEST_WEIGHT = 1e12
MOST_HOLDERS = 1_000_000
MOST_SEATS = 100


def _field(default: Any, description: str) -> Any:
    """A dataclass field whose description also serves the HTTP API's schema."""
    metadata = {"description": description}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Quota:
    """How many of a team may have ``value`` in the experts' column ``attribute``."""

    attribute: str
    value: str
    least: int = 0
    most: int | None = None

    def __str__(self) -> str:
        most = "" if self.most is None else self.most
        return f"{self.attribute}={self.value}:{self.least}..{most}"


@dataclass(frozen=True)
class Request:
    """The skills to cover, what to optimise, and the rules that the team must keep.

    ``budget``, ``size`` and ``max_size`` are shorthands. A new request moves them into ``limits``
    and ``min_size``, where the tighter of two values holds, and splits ``apart`` into pairs.

    Raises:
        ConfigError: a value is out of range, or two are at odds.
    """

    skills: tuple[str, ...] = _field((), "The skills that the team must cover.")
    objectives: Mapping[str, float] = _field(
        {}, "A weight for each objective. By default, one that suits the data."
    )
    limits: Mapping[str, float] = _field({}, "The worst acceptable value of some objectives.")
    budget: float | None = _field(None, "The highest total price.")
    size: int | None = _field(None, "Exactly this many people.")
    min_size: int | None = _field(None, "At least this many people.")
    max_size: int | None = _field(None, "At most this many people.")
    with_members: tuple[str, ...] = _field((), "Ids of those who must be on the team.")
    without: tuple[str, ...] = _field((), "Ids of those who take no part, even as connectors.")
    apart: tuple[tuple[str, ...], ...] = _field(
        (), "Groups of ids, of each of which at most one may join."
    )
    holders: Mapping[str, int] = _field(
        {}, "How many must hold a skill. The key `*` stands for every other skill."
    )
    min_level: Mapping[str, float] = _field(
        {}, "The level that it takes to hold a skill. The key `*` stands for every other skill."
    )
    quotas: tuple[Quota, ...] = _field((), "Seats for groups of experts.")
    where: "Limits | None" = field(default=None, metadata={"description": "Where people must be."})
    max_load: float | None = _field(None, "Leave out people whose load has reached this.")
    roles: Mapping[str, int] = _field(
        {}, "The seats in each role. They are the whole team, unless a rule on size allows more."
    )
    start: date | None = field(default=None, metadata={"description": "The period's first day."})
    end: date | None = field(default=None, metadata={"description": "The period's last day."})
    allocation: float | None = _field(
        None, "The share of full time that each must have free from start to end; by default 1."
    )
    replace: str | None = _field(
        None, "The id of a leaver. Exactly one person joins those who must be on the team."
    )

    def __post_init__(self) -> None:
        for name in ("skills", "with_members", "without"):
            if isinstance(getattr(self, name), str):
                raise ConfigError(f"{name} must be a sequence of names, not one string")
        if any(isinstance(group, str) or len(group) < 2 for group in self.apart):
            raise ConfigError("each group to keep apart needs two or more ids")
        if min(self.size or 0, self.min_size or 0) < 0:
            raise ConfigError("a team's size is negative; give a number from 0 up")
        for name, value in self._without_shorthands().items():
            object.__setattr__(self, name, value)
        if faults := self._faults():
            raise ConfigError(faults[0])

    @property
    def size_range(self) -> tuple[int, float]:
        """The fewest and the most people, by the rules on size, the roles and a replacement."""
        least = max(self.min_size or 0, sum(self.roles.values()))
        most = self.limits.get("size", least if self.roles else math.inf)
        if self.replace is not None:
            size = len(set(self.with_members)) + 1
            least, most = max(least, size), min(self.limits.get("size", size), size)
        return least, most if most == math.inf else math.floor(most)

    def _without_shorthands(self) -> dict[str, Any]:
        limits = dict(self.limits)
        for name, value in ("price", self.budget), ("size", self.size), ("size", self.max_size):
            if value is not None:
                limits[name] = min(value, limits.get(name, math.inf))
        return dict.fromkeys(("budget", "size", "max_size")) | {
            "limits": limits,
            "min_size": max(self.size or 0, self.min_size or 0) or None,
            "apart": tuple(pair for group in self.apart for pair in combinations(group, 2)),
        }

    def _faults(self) -> list[str]:
        return [
            *(
                f"the weight of {name} is {weight:g}; give one above 0, up to {LARGEST_WEIGHT:g}"
                for name, weight in self.objectives.items()
                if not 0 < weight <= LARGEST_WEIGHT
            ),
            *(
                f"the limit on {name} is {limit:g}; give a number from 0 up"
                for name, limit in self.limits.items()
                if not 0 <= limit < math.inf
            ),
            *(
                f"{count} holders of {skill!r} are asked for; give 1 to {MOST_HOLDERS:,}"
                for skill, count in self.holders.items()
                if not 1 <= count <= MOST_HOLDERS
            ),
            *(
                f"a minimum level or a load limit is {value}; give a number"
                for value in (*self.min_level.values(), self.max_load or 0)
                if not math.isfinite(value)
            ),
            *(
                f"the quota {quota} is an empty range; put the lower end first"
                for quota in self.quotas
                if quota.most is not None and quota.most < quota.least
            ),
            *(
                f"{first!r} cannot be kept apart from themselves"
                for first, second in self.apart
                if first == second
            ),
            *self._role_faults(),
            *self._period_faults(),
        ]

    def _role_faults(self) -> Iterator[str]:
        for role, count in self.roles.items():
            if not 1 <= count <= MOST_SEATS:
                yield f"{count} seats of the role {role!r} are asked for; give 1 to {MOST_SEATS}"
        if (seats := sum(self.roles.values())) > self.limits.get("size", math.inf):
            yield f"the roles have {seats} seats, more than the size allows; change one of the two"
        if self.replace in self.with_members:
            yield f"{self.replace!r} is both kept and replaced; list only those who stay"

    def _period_faults(self) -> Iterator[str]:
        if self.start is None or self.end is None:
            if self.start or self.end or self.allocation is not None:
                yield "a period needs both a start and an end"
        elif not (isinstance(self.start, date) and isinstance(self.end, date)):
            yield "a period's start and end must be dates"
        elif self.end < self.start:
            yield f"the period ends on {self.end}, before it starts on {self.start}"
        if self.allocation is not None and not 0 < self.allocation <= 1:
            yield f"the allocation is {self.allocation:g}; give a share of full time, such as 0.5"
