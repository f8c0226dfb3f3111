import json
from dataclasses import replace
from datetime import date

import openpyxl
import pytest

from gnnteam.errors import DataError
from gnnteam.formation.roles import Roles
from gnnteam.formation.staffing import Seat
from gnnteam.formation.staffing.reading.bookings import read_bookings
from gnnteam.formation.staffing.reading.last_plan import as_assignments, separate_seats
from gnnteam.formation.staffing.reading.projects import read_projects
from tests.formation.pools import make_pool

POOL = make_pool(
    {"e1": "React SQL", "e2": "Python Node.js", "e3": "Figma"},
    name=["Ng, Ann", "Bo Roy", "Cy Li"],
    role=["Lead", "Developer", "Designer"],
    price=[900, 700, 600],
)
POOL = replace(POOL, roles=Roles.of(POOL.attributes))
SHOP = {
    "id": "Shop",
    "start": date(2027, 3, 1),
    "end": date(2027, 5, 28),
    "seats": (Seat("Lead"), Seat("Developer"), Seat("Developer")),
    "skills": {"React": None, "SQL": 3},
    "allocation": 0.5,
    "budget": 3600,
    "with_members": ("e1",),
    "without": ("e2", "e3"),
    "given": {"Client": ("Acme",)},
}
SHOP_ROW = {
    "id": "Shop",
    "start": "2027-03-01",
    "end": "2027-05-28",
    "roles": {"Lead": 1, "Developer": 2},
    "skills": ["React", "SQL=3"],
    "allocation": 0.5,
    "budget": 3600,
    "with": ["e1"],
    "without": ["e2", "e3"],
    "client": "Acme",
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="projects.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_projects(tmp_path / name, POOL, ["Client"])

    return read


def fields(row):
    return {name: getattr(row, name) for name in SHOP}


@pytest.mark.parametrize(
    "text",
    [
        "id,start,end,roles,size,skills,allocation,budget,with,without,Client\n"
        "Shop,2027-03-01,2027-05-28,Lead=1; Developer=2,3,React; SQL=3,0.5,3600,e1,e2; e3,Acme",
        "Pipeline for spring\n\nProject,From,To,Roles needed,Tags,FTE,Budget,Include,Exclude,"
        'CLIENT,Stage\nShop,01/03/2027,28/05/2027,"1 lead, 2 developers","react, sql (advanced)",'
        '50%,"£3,600","Ng, Ann","Bo Roy, E3",Acme,Won\nGone,TBC,TBC,,,,,,,,Closed lost',
        "Project;Start date;End date;Role;Count;Skills;Allocation %;Budget;With;Without;Client\n"
        "Shop;1.3.2027;28.5.2027;Lead;1;React|SQL 2+;50;3600,00 €;Ann Ng;e2;Acme\n"
        "Shop;1.3.2027;28.5.2027;Developers;2;SQL >= 3;50;;;e3;Acme",
    ],
)
def test_files_as_people_save_them(read, text):
    assert list(map(fields, read(text))) == [SHOP]


def test_json_and_rows_in_memory(read):
    assert fields(read(json.dumps([SHOP_ROW]), "projects.json")[0]) == SHOP
    rows = [SHOP_ROW, SHOP_ROW | {"id": "Other", "roles": "Designer"}]
    assert fields(read_projects(rows, POOL, ["Client"])[0]) == SHOP
    with pytest.raises(DataError, match=r"projects, row 1 \('Shop'\): nobody has the role 'Cook'"):
        read_projects([SHOP_ROW | {"roles": "Cook"}], POOL)


@pytest.mark.parametrize(
    ("typed", "order"),
    [
        (["2", "10", "", "1"], "dabc"),
        (["P2", "p3", "P1", "Priority 4"], "cabd"),
        (["low", "", "Critical", "HIGH"], "cdba"),
        (["1 - Low", "3 - High", "2 (Medium)", "4 - Very high"], "dbca"),
    ],
)
def test_priorities(read, typed, order):
    rows = [f"{id_},2027-03,2027-03,1,{each}" for id_, each in zip("abcd", typed, strict=True)]
    projects = read("\n".join(["id,start,end,size,priority", *rows]))
    assert "".join(row.id for row in sorted(projects, key=lambda row: row.rank)) == order


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("end", "2027-02-28", "it ends on 2027-02-28, before its start on 2027-03-01"),
        ("end", "", "column 'end' has no value"),
        ("id", "a", "'a' in column 'id' is a duplicate of row 2"),
        ("roles", "Leed=1", r"nobody has the role 'Leed' \(did you mean 'Lead'"),
        ("roles", "Lead=3", "the roles add up to 3 seats, but the size is 2"),
        ("skills", "Pyhton", r"nobody has the skill 'Pyhton' \(did you mean 'Python'"),
        ("skills", ";".join(f"x{n}" for n in range(21)), "nobody has the skill 'x20', nor 20"),
        ("size", "", "it does not say what is needed"),
        ("size", "0", "'0' in column 'size' is out of range"),
        ("allocation", "0", "the allocation is 0"),
        ("allocation", "3", "'3' in column 'allocation' may be percent, hours or days"),
        ("budget", "3.6k", "'3.6k' in column 'budget' is not a number"),
        ("priority", "soon", "'soon' is not a priority"),
        ("priority", "high", "the priorities mix numbers and words"),
        ("with", "e9", "nobody has the id or name 'e9'"),
        ("with", "Cy Li", "'e3' is both pinned and excluded"),
    ],
)
def test_a_bad_row_is_named(read, column, cell, message):
    good = {"id": "a", "start": "2027-03-01", "end": "2027-03-31", "size": "2", "priority": "1"}
    good |= {"without": "e3", column: good.get(column, "e3" if column == "without" else "")}
    rows = good, good.values(), (good | {"id": "b", column: cell}).values()
    with pytest.raises(DataError, match=rf"projects\.csv, row 3: {message}"):
        read("\n".join(map(",".join, rows)))


@pytest.mark.parametrize(
    ("cell", "skills"),
    [
        ("n/a", {}),
        ("-", {}),
        ("React / SQL", {"React": None, "SQL": None}),
        ("React and SQL=2", {"React": None, "SQL": 2}),
        ("SQL=3,5, React", {"SQL": 3.5, "React": None}),
        ("CI/CD", {"CI/CD": None}),
    ],
)
def test_cells_as_people_type_them(read, cell, skills):
    roles = "Lead=1 at 37,5%, 1 designer"
    [row] = read(f"Job No;start;end;roles;skills;with\na;2027;2027;{roles};{cell};none")
    assert row.skills == skills
    assert row.seats == (Seat("Lead", 0.375), Seat("Designer"))
    with pytest.raises(DataError, match="'Lead=0' asks for nobody"):
        read("id,start,end,roles,skills\na,2027,2027,Lead=0,SQL")


def test_a_column_for_each_role_and_units_in_headers(read, caplog):
    text = "id,Start,End,Leads,Developer,Designer,Budget (€/day),Owner\na,2027,2027,1,2,0,500,x"
    [row] = read(text)
    assert (row.seats, row.budget) == (SHOP["seats"], 500)
    assert "not read: 'Owner';" in caplog.text
    with pytest.raises(DataError, match=r"row 2: '0\.5' in column 'Leads' is not a whole number"):
        read(text.replace(",1,2,", ",0.5,2,"))


def test_a_workbooks_projects_are_told_from_its_bookings(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ("Name", "Project", "From", "To", "Allocation"), ("Bo Roy", "b", 2027, 2027, 1):
        workbook.active.append(row)
    pipeline = workbook.create_sheet()
    for row in ("Project", "Start", "End", "Roles"), ("a", 2027, 2027, "Lead"):
        pipeline.append(row)
    workbook.save(tmp_path / "all.xlsx")
    assert [row.id for row in read_projects(tmp_path / "all.xlsx", POOL)] == ["a"]
    assert read_bookings(tmp_path / "all.xlsx", POOL).projects.tolist() == ["b"]


def test_a_new_skill_and_a_total_budget_are_pointed_out(read, caplog):
    [row] = read("id,start,end,size,skills,budget\na,2027,2027,2,Elixir; Pythons (new)=2,120000")
    assert row.skills == {"Elixir": None, "Pythons": 2}
    assert "row 2: nobody has the skill 'Elixir'" in caplog.text
    assert "row 2: the budget of 120,000 limits nothing" in caplog.text


def test_rows_of_one_project_keep_their_allocations_and_need_one_period(read):
    text = "project,role,start,end,allocation\na,Lead,2027,2027,20%\na,Developer,2027,2027,100%"
    [row] = read(text)
    assert [seat.allocation or row.allocation for seat in row.seats] == [0.2, 1]
    with pytest.raises(DataError, match="row 4: project 'a' has other dates"):
        read(f"{text}\na,Designer,2027,2028,1")


def separated(bookings, previous=None):
    def table(rows, **more):
        names = "expert", "project", "start", "end"
        rows = [dict(zip(names, row, strict=True)) | more for row in rows]
        return read_bookings(rows, POOL, empty_seats=True)

    last = None if previous is None else table(previous, covers="x")
    others, seats = separate_seats(table(bookings), last, read_projects([SHOP_ROW], POOL))
    return (
        [(b.expert, str(b.start), str(b.end)) for b in others.to_bookings(POOL)],
        [(s.expert, s.project, str(s.start), str(s.end)) for s in as_assignments(seats, POOL)],
    )


def test_a_booking_on_a_project_is_a_seat_within_its_period_and_a_booking_outside():
    bookings = [
        ("e1", "SHOP", "2027-02-01", "2027-04-30"),
        ("e1", "shop", "2027-05-01", "2027-06-30"),
        ("e2", "Shop", "2026-01-01", "2026-01-31"),
    ]
    assert separated(bookings) == (
        [
            ("e2", "2026-01-01", "2026-01-31"),
            ("e1", "2027-02-01", "2027-02-28"),
            ("e1", "2027-05-29", "2027-06-30"),
        ],
        [("e1", "Shop", "2027-03-01", "2027-05-28")],
    )


def test_copies_of_the_last_plan_move_with_a_delayed_project_and_keep_a_running_one():
    delayed, running = ("e1", "Shop", "2027-01-01", "2027-01-31"), ("e2", "Old", "2027", "2027")
    cancelled = "e3", "Gone", "2027-01-01", "2027-01-31"
    assert separated([delayed, running], [delayed, running, cancelled]) == (
        [("e2", "2027-01-01", "2027-12-31")],
        [delayed, cancelled],
    )
