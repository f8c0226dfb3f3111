"""Limits on where experts may be: a region, a distance, or shared working hours."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Annotated, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BeforeValidator, Field, model_validator

from gnnteam.data.geography import kilometres, shared_hours, utc_offset
from gnnteam.data.labels import UNKNOWN, number_labels
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError, did_you_mean
from gnnteam.settings import Settings

# A lone string is one item, not a sequence of letters.
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]

DAYS_REMEMBERED = 8


class Limits(Settings):
    """An expert must meet every limit that is given."""

    regions: Texts = Field((), description="Any of these, as whole parts of the expert's location.")
    near: str | tuple[float, float] | None = Field(
        None, description="A point as 'lat, lon', or an expert's id."
    )
    within_km: float | None = Field(None, ge=0, description="The greatest distance from `near`.")
    timezone: str | None = Field(None, description="A zone, an offset from UTC or an expert's id.")
    overlap_hours: float | None = Field(
        None, gt=0, description="The fewest working hours to share with `timezone`."
    )
    workday_hours: float = Field(8, gt=0, le=24, description="The length of everyone's day.")
    day: date | None = Field(None, description="Decides daylight saving. By default today.")

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        for first, second in ("near", "within_km"), ("timezone", "overlap_hours"):
            if (getattr(self, first) is None) != (getattr(self, second) is None):
                raise ValueError(f"{first} and {second} go together; give both or neither")
        if (self.overlap_hours or 0) > self.workday_hours:
            raise ValueError(f"overlap_hours exceeds workday_hours, {self.workday_hours:g}")
        return self


@dataclass(frozen=True)
class Condition:
    """``test`` marks the experts who meet it. ``unplaced`` counts those who lack ``attribute``."""

    test: Callable[[], np.ndarray]
    attribute: str
    unplaced: int


@dataclass(frozen=True, eq=False)
class Selection:
    """Checked limits. It holds no mark per expert, so each request of a file can have its own."""

    conditions: list[Condition]
    num_experts: int

    def admitted(self) -> np.ndarray:
        everyone = np.ones(self.num_experts, bool)
        return np.all([everyone, *(each.test() for each in self.conditions)], axis=0)

    @property
    def notes(self) -> list[str]:
        return [
            f"left out {each.unplaced:,} of {self.num_experts:,} experts, "
            f"who have no {each.attribute}"
            for each in self.conditions
            if each.unplaced
        ]


class Whereabouts:
    """Applies limits to an expert table, and reads each of its columns only once."""

    def __init__(self, experts: pa.Table) -> None:
        self.experts = experts
        self._offsets = lru_cache(DAYS_REMEMBERED)(self._offsets_on)

    def select(self, limits: Limits) -> Selection:
        conditions = []
        if limits.regions:
            conditions.append(self._inside(limits.regions))
        if limits.near is not None and limits.within_km is not None:
            conditions.append(self._close_to(limits.near, limits.within_km))
        if limits.timezone is not None and limits.overlap_hours is not None:
            conditions.append(self._in_step(limits.timezone, limits.overlap_hours, limits))
        return Selection(conditions, len(self.experts))

    def _inside(self, regions: tuple[str, ...]) -> Condition:
        names, places = self._locations
        wanted: set[int] = set()
        for region in regions:
            having = [self._places_with.get(part, set()) for part in _parts(region)]
            if not (found := having and set.intersection(*having)):
                options = {part.strip() for name in names.ids for part in (name, *name.split(","))}
                raise DataError(f"no expert is in {region!r}{did_you_mean(region, options)}")
            wanted |= set(found)
        numbers = np.fromiter(wanted, int)
        return Condition(lambda: np.isin(places, numbers), "location", (places == UNKNOWN).sum())

    def _close_to(self, near: str | tuple[float, float], radius: float) -> Condition:
        lats, lons = self._coordinates
        if isinstance(near, str) and (row := self._row(near)) >= 0:
            lat, lon = lats[row], lons[row]
            if np.isnan(lat + lon):
                raise DataError(f"expert {near!r} has no lat and lon; give a point instead")
        else:
            lat, lon = _point(near)
        return Condition(
            lambda: kilometres(lats, lons, lat, lon) <= radius,
            "lat and lon",
            np.isnan(lats + lons).sum(),
        )

    def _in_step(self, zone: str, hours: float, limits: Limits) -> Condition:
        day = limits.day or date.today()
        offsets, row = self._offsets(day), self._row(zone)
        offset = offsets[row] if row >= 0 else utc_offset(zone, day)
        if np.isnan(offset):
            raise DataError(f"expert {zone!r} has no timezone; give a time zone instead")
        return Condition(
            lambda: shared_hours(offsets, offset, limits.workday_hours) >= hours - 1e-9,
            "timezone",
            np.isnan(offsets).sum(),
        )

    @cached_property
    def _locations(self) -> tuple[FoldedVocabulary, np.ndarray]:
        return number_labels(self._column("location"))

    @cached_property
    def _places_with(self) -> dict[str, set[int]]:
        places = defaultdict(set)
        for number, name in enumerate(self._locations[0].ids):
            for part in _parts(name):
                places[part].add(number)
        return places

    @cached_property
    def _coordinates(self) -> list[np.ndarray]:
        try:
            return [self._column(name).cast(pa.float64()).to_numpy() for name in ("lat", "lon")]
        except pa.ArrowInvalid as error:
            raise DataError(f"the experts' lat and lon must be degrees ({error})") from None

    def _offsets_on(self, day: date) -> np.ndarray:
        zones, numbers = number_labels(self._column("timezone"))
        offsets = np.full(len(zones) + 1, np.nan)  # The last is that of an unknown zone.
        for number, zone in enumerate(zones.ids):
            try:
                offsets[number] = utc_offset(zone, day)
            except DataError as error:
                expert = self.experts["id"][int((numbers == number).argmax())].as_py()
                raise DataError(f"expert {expert!r}: {error}") from None
        return offsets[numbers]

    def _row(self, expert: str) -> int:
        return pc.index(self.experts["id"], expert).as_py()

    def _column(self, name: str) -> pa.ChunkedArray:
        if name not in self.experts.column_names:
            raise DataError(
                f"this limit needs the experts' {name!r}, and they have no such column; add it "
                "to the expert table (--experts; for a run, gnnteam update RUN --experts FILE)"
            )
        return self.experts[name]


def _parts(location: str) -> list[str]:
    return [key for part in location.split(",") if (key := FoldedVocabulary.key(part))]


def _point(near: str | tuple[float, float]) -> tuple[float, float]:
    try:
        lat, lon = map(float, near.split(",")) if isinstance(near, str) else near
    except ValueError:
        raise DataError(f"{near!r} is no expert's id, nor a point such as '48.86, 2.35'") from None
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise DataError(f"{near!r} is off the globe; give lat (-90 to 90), then lon (-180 to 180)")
    return lat, lon
