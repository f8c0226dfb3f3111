from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.geography import kilometres, shared_hours, utc_offset
from gnnteam.data.limits import Limits, Whereabouts
from gnnteam.errors import DataError

EXPERTS = pa.table(
    {
        "id": ["nyc", "york", "paris", "pune", "nowhere"],
        "location": ["New York, NY, US", "York, GB", "Paris,FR", "Pune, IN", None],
        "lat": [40.71, 53.96, 48.86, 18.52, None],
        "lon": [-74.01, -1.08, 2.35, 73.86, None],
        "timezone": ["America/New_York", "Europe/London", "europe/paris", "UTC+5:30", None],
    }
)
WINTER = date(2025, 1, 15)


def admitted(experts=EXPERTS, **limits):
    marks = Whereabouts(experts).select(Limits(**limits)).admitted()
    return " ".join(experts["id"].filter(marks).to_pylist())


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, "nyc york paris pune nowhere"),
        ({"regions": "york"}, "york"),
        ({"regions": ["new york, us", "fr"]}, "nyc paris"),
        ({"near": "51.51, -0.13", "within_km": 300}, "york"),
        ({"near": (51.51, -0.13), "within_km": 350}, "york paris"),
        ({"near": "paris", "within_km": 0}, "paris"),
        ({"near": "paris", "within_km": 1000, "regions": "GB"}, "york"),
        ({"timezone": "pune", "overlap_hours": 3.5, "day": WINTER}, "paris pune"),
        ({"timezone": "nyc", "overlap_hours": 3, "day": WINTER}, "nyc york"),
        # The clocks of New York have gone forward, and those of Europe have not yet.
        ({"timezone": "nyc", "overlap_hours": 3, "day": date(2025, 3, 20)}, "nyc york paris"),
    ],
)
def test_who_is_admitted(limits, expected):
    assert admitted(**limits) == expected


def test_experts_without_the_attribute_are_counted():
    notes = Whereabouts(EXPERTS).select(Limits(regions="US")).notes
    assert notes == ["left out 1 of 5 experts, who have no location"]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"regions": "Pariss"}, "did you mean 'Paris'"),
        ({"regions": "Paris, US"}, "no expert is in"),
        ({"near": "nowhere", "within_km": 1}, "has no lat and lon"),
        ({"near": "Oslo", "within_km": 1}, "no expert's id, nor a point"),
        ({"near": "139, 35", "within_km": 1}, "off the globe"),
        ({"timezone": "Europe/Pariss", "overlap_hours": 1}, "did you mean 'Europe/Paris'"),
        ({"timezone": "UTC+25", "overlap_hours": 1}, "unknown time zone"),
    ],
)
def test_refusals(limits, message):
    with pytest.raises(DataError, match=message):
        admitted(**limits)


def test_a_missing_column_and_a_bad_cell_are_named():
    with pytest.raises(DataError, match="needs the experts' 'lat'"):
        admitted(EXPERTS.drop_columns("lat"), near="0, 0", within_km=1)
    with pytest.raises(DataError, match="expert 'a': unknown time zone 'Mars'"):
        admitted(pa.table({"id": ["a"], "timezone": ["Mars"]}), timezone="UTC", overlap_hours=1)


@pytest.mark.parametrize(
    ("zone", "hours"),
    [("UTC", 0), ("gmt -3:30", -3.5), ("+0545", 5.75), ("5.5", 5.5), ("Australia/Sydney", 11)],
)
def test_offsets(zone, hours):
    assert utc_offset(zone, WINTER) == hours


def test_distances_cross_the_date_line():
    assert kilometres(0, 179.5, 0, -179.5) == pytest.approx(111.195, abs=1e-3)


@pytest.mark.parametrize("workday", [8, 16])
def test_shared_hours_are_those_counted_round_the_clock(workday):
    offsets, clock = np.arange(-12, 14.5, 0.5), np.arange(0, 24, 0.5)
    at_work = (clock + offsets[:, None]) % 24 < workday
    assert (
        shared_hours(offsets, -12, workday).tolist() == ((at_work & at_work[0]).sum(1) / 2).tolist()
    )
