from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gnnteam.errors import DataError
from gnnteam.formation.staffing.reading.bookings import read_bookings
from gnnteam.formation.staffing.reading.overbooking import describe_overbooking
from tests.formation.pools import make_pool

POOL = make_pool(
    dict.fromkeys(("007", "e2", "e3", "e4"), "sql"),
    name=["Ng, Ann", "Bo Roy", "Cy Li", "Cy Li"],
    capacity=[1, 0.5, None, 1],
)
HEADER = "expert,start,end,allocation,project\n"
EXPECTED = [("007", "2027-03-01", "2027-05-28", 0.5), ("e2", "2027-04-01", "2027-04-09", 1)]
ROWS = [
    {"expert": "007", "start": date(2027, 3, 1), "end": "2027-05-28", "allocation": 0.5},
    {"expert": "e2", "start": "2027-04-01", "end": date(2027, 4, 9)},
]


@pytest.fixture
def read(tmp_path):
    def read(*texts, **options):
        paths = [tmp_path / f"b{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return read_bookings(paths, POOL, **options)

    return read


def plain(bookings):
    days = bookings.starts.astype(str), bookings.ends.astype(str)
    return list(zip(POOL.experts.names(bookings.experts), *days, bookings.allocations, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "Employee ID,From,To,Allocation\n007,2027-03-01,2027-05-28,50%\ne2,2027-04-01,2027-04-09,",
        "Name;Start date;End date;FTE\nann ng;01.03.2027;28.05.2027;0,5\n"
        "Roy, Bo;1.4.2027;9.4.2027;1",
        # Only the last days show that the day comes first, or the month.
        "Person,From,To,Allocation\n7,01/03/2027,28/05/2027,50\nE2,01/04/2027,09/04/2027,100",
        "Person,From,To,Allocation %\n7,3/1/2027,5/28/2027,50\nE2,4/1/2027,4/9/2027,100",
        "Bookings\n\nwho,from,to,share,status\n007,March 2027,28 May 2027,.5,\n"
        "e3,2027-01-01,,1,Cancelled\ne2,1 Apr 2027,9 Apr 2027,100%,Approved",
    ],
)
def test_files_as_people_save_them(read, text):
    assert plain(read(text)) == EXPECTED


def test_tables_in_memory():
    texts = [{key: str(value) for key, value in row.items()} for row in ROWS]
    frame = pd.DataFrame(ROWS).assign(start=lambda rows: pd.to_datetime(rows["start"]))
    for source in ROWS, pa.Table.from_pylist(texts), frame, [ROWS[:1], ROWS[1:]]:
        assert plain(read_bookings(source, POOL)) == EXPECTED
    assert len(read_bookings([], POOL)) == len(read_bookings(None, POOL)) == 0
    with pytest.raises(DataError, match="bookings, row 2: nobody has"):
        read_bookings([ROWS[0], ROWS[1] | {"expert": "zz"}], POOL)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("e2,2027-03-02,2027-03-01,1", "it ends on 2027-03-01, before its start on 2027-03-02"),
        ("Bo Ray,2027-03-01,2027-03-01,1", "nobody has the id or name 'Bo Ray' .*'Bo Roy'"),
        ("Cy Li,2027-03-01,2027-03-01,1", "'Cy Li' may be 'e3' or 'e4'"),
        ("e2,2027-03-01,2027-03-01,20", "'20' .* may be percent, hours or days"),
        ("e2,2027-03-01,2027-03-01,150%", "'150%' .* out of range"),
        ("e2,01/03/2027,02/04/2027,1", ".* could have the day or the month first"),
        ("e2,2027-03-01,,1", "column 'end' has no value"),
        ("e2,2027-02-30,2027-03-01,1", ".* is not a date"),
    ],
)
def test_a_bad_row_is_named(read, row, message):
    with pytest.raises(DataError, match=rf"b0\.csv, row 3: {message}"):
        read(f"{HEADER}007,2027-01-01,9999-12-31,1\n{row}")


def test_the_past_may_have_strangers_and_the_end_a_total(read):
    text = f"{HEADER}gone,2025-01-01,2026-12-31,1,A\ne2,2026-01-01,2027-01-01,1,A\nTotal,,,,"
    assert POOL.experts.names(read(text, since=date(2027, 1, 1)).experts) == ["e2"]


def test_what_would_pass_unseen_is_pointed_out(read, caplog):
    read("expert,start,end,Hours per week\ne2,2027-03,2027-04,20\n,2027-03,2027-04,20")
    assert "not read: 'Hours per week'; without a column 'allocation'" in caplog.text
    assert "row 3: it names nobody" in caplog.text


def test_a_plan_and_its_copy_in_the_booking_system_count_once(read, caplog):
    plan = (
        "project,role,expert,start,end,allocation,covers\n"
        "Shop,Lead,e2,2027-03-01,2027-03-31,0.5,sql\nShop,Designer,,2027-03-01,2027-03-31,0.5,"
    )
    system = f"{HEADER}e2,2027-03-01,2027-03-31,50%,Shop\ne2,2027-03-01,2027-03-31,50%,Other"
    bookings = read(plan, system)
    assert list(zip(bookings.projects, bookings.roles, strict=True)) == [
        ("Shop", "Lead"),
        ("Other", ""),
    ]
    assert len(read(plan, empty_seats=True)) == 2
    assert not caplog.text


def test_overbooking_is_named_by_row_and_leave_is_none(read):
    rows = (
        "007,2027-03-01,2027-03-31,60%,A\n007,2027-03-31,2027-04-30,60%,B\n"
        "e3,2027-03-01,2027-03-30,1,A\ne3,2027-03-31,2027-04-30,1,B\n"
        "e3,2027-03-08,2027-03-12,1,Annual leave\ne2,2027-03-08,2027-03-12,1,Holiday"
    )
    [sentence, summary] = describe_overbooking(read(HEADER + rows), POOL)
    assert "b0.csv, rows 2, 3: Ng, Ann ('007') is already booked 120% on 2027-03-31" in sentence
    assert summary.startswith("one person is overbooked")


@pytest.mark.parametrize("seed", range(20))
def test_overbooking_agrees_with_a_count_of_each_day(seed):
    rng, rows, load = np.random.default_rng(seed), [], np.zeros((4, 28))
    for _ in range(6):
        expert, share = rng.integers(4), rng.choice([0.25, 0.5, 1])
        first, last = sorted(rng.integers(1, 28, 2).tolist())
        load[expert, first : last + 1] += share
        days = {"start": date(2027, 2, first), "end": date(2027, 2, last)}
        rows.append({"expert": POOL.experts.ids[expert], "allocation": share, **days})
    found = " ".join(describe_overbooking(read_bookings(rows, POOL), POOL))
    named = [f"({id_!r}) is already" in found for id_ in POOL.experts.ids]
    assert named == (load.max(axis=1) > [1, 0.5, 1, 1]).tolist()
