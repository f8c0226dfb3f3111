"""A timesheet, a project list, an HR list and a skills matrix, joined by one import."""

import csv
import json
import logging

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner

from gnnteam.cli.commands.data.importing import import_
from gnnteam.data.filters import Filter
from gnnteam.data.importers.importer import Options
from gnnteam.data.importers.pipeline import import_data, read_like
from gnnteam.data.loading import load, save
from gnnteam.errors import DataError
from gnnteam.store.state import load_teams, save_state
from tests.data.importers.samples import write

EXPORT = {
    "timesheet": """\
Project,Client,Employee ID,Person,Role,Hours,Start,Note
P1,Acme,E2,"Roy, Bob",Developer,7:30,2024-02-01,a
P1,Acme,E1,"Ng, Zoë",Lead,20,2023-12-01,b
P2,Bolt,E3,"Li, Wei",Lead,5,2024-05-01,c
P1,ACME,E2,"Roy, Bob",Developer,2.5,2024-02-02,d
P2,Bolt,E1,"Ng, Zoë",Reviewer,1,2024-05-01,e
""",
    "projects": """\
Project,Name,Client,Description,Tags
P1,Shop,Acme,A web shop,React; Go
P2,Audit,Bolt,A review of logs,
P3,Planned,Acme,Not begun,Go
""",
    "hr": """\
Employee ID,Name,Role,Team,Office,Day rate,FTE,Status,Leaving date
E1,"Ng, Zoë",Lead,Web,Leeds,"£1,050",80%,Active,31/12/9999
E2,"Roy, Bob",Developer,Web,York,£700,1,Active,2020-06-30
E3,"Li, Wei",Lead,Risk,York,£900,0.5,Left,
E4,"Oz, Ali",Developer,Web,Leeds,£600,1,Active,
""",
    "matrix": """\
Employee ID,Name,C,C#,React,Total
E1,"Ng, Zoë",,0,4,4
E2,"Roy, Bob",,,,0
E4,"Oz, Ali",2,5,x,8
""",
    "bookings": "Employee ID,Project,From,To,Allocation\nE1,Holiday,2027-03-01,2027-03-09,100%\n",
    "upcoming": "id,skills,start\nPortal,React,2027-03-01\n",
}
TEAMS = {
    "id": ["P1", "P2"],
    "skills": [["Go", "React"], []],
    "members": [["E1", "E2"], ["E1", "E3"]],
    "roles": [["Lead", "Developer"], ["Reviewer", "Lead"]],
    "hours": [[20, 10], [1, 5]],
    "year": [2023, 2024],
    "date": ["2023-12-01", "2024-05-01"],
    "Client": ["Acme", "Bolt"],
    "title": ["Shop", "Audit"],
    "text": ["A web shop", "A review of logs"],
}
OTHER_HEADERS = {
    "Project,": "Job,",
    "Employee ID,Person": "Staff No,Person",
    "Employee ID": "Badge",
    "Hours": "Time",
    "Start": "Kick-off",
    "Tags": "Stack",
    "Description": "Scope",
    "Day rate": "Fee",
    "FTE": "Part",
    "Status": "State",
    "Leaving date": "Exit",
}
MAPPING = {
    "id": "Job",
    "members": "Staff No; Badge",
    "hours": "Time",
    "date": "Kick-off",
    "skills": "Stack",
    "text": "Scope",
    "price": "Fee",
    "capacity": "Part",
    "available": "State",
    "until": "Exit",
}


def export(folder, changes=None, only=EXPORT):
    folder.mkdir(exist_ok=True)
    for name in only:
        text = EXPORT[name]
        for old, new in (changes or {}).items():
            text = text.replace(old, new)
        write(folder / f"{name}.csv", text)
    return folder


def assert_whole(teams):
    assert teams.to_table().to_pydict() == TEAMS
    experts = teams.experts.to_pydict()
    assert experts["name"] == ["Ng, Zoë", "Roy, Bob", "Li, Wei", "Oz, Ali"]
    assert experts["price"] == [1050, 700, 900, 600]
    assert experts["capacity"] == [0.8, 1, 0.5, 1]
    assert experts["location"] == ["Leeds", "York", "York", "Leeds"]
    assert teams.available.tolist() == [True, False, False, True]
    levels = teams.declared[:, teams.skill_vocabulary.find(["C", "C#", "React"])]
    assert levels.toarray().tolist() == [[0, 0, 4], [0, 0, 0], [0, 0, 0], [2, 5, 1]]
    assert teams.declared.nnz == 4


def test_a_folder_of_exports_is_joined(tmp_path):
    imported = import_data(export(tmp_path))
    assert_whole(imported.teams)
    ledger = imported.ledger
    assert (ledger.read, ledger.examples) == (3, {"no members": "P3"})
    assert sorted(path.stem for path in ledger.left_out) == ["bookings", "upcoming"]
    ignored = {table.path.stem: table.ignored for table in ledger.tables if table.ignored}
    assert ignored == {"timesheet": ["Person", "Note"], "matrix": ["Name", "Total"]}


def test_one_mapping_serves_every_table(tmp_path):
    folder = export(tmp_path, OTHER_HEADERS)
    assert_whole(import_data(folder, options=Options(columns=MAPPING)).teams)


def test_the_sheets_of_a_workbook_are_joined_too(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    for name, text in EXPORT.items():
        sheet = workbook.create_sheet(name)
        for row in csv.reader(text.splitlines()):
            sheet.append(row)
    workbook.save(tmp_path / "all.xlsx")
    assert_whole(import_data(tmp_path / "all.xlsx").teams)


def test_monthly_timesheets_add_up(tmp_path):
    header, *rows = EXPORT["timesheet"].splitlines()
    export(tmp_path, only=set(EXPORT) - {"timesheet"})
    write(tmp_path / "early.csv", "\n".join([header, *rows[:3]]))
    write(tmp_path / "late.csv", "\n".join([header, *rows[3:]]))
    assert_whole(import_data(tmp_path).teams)


def test_people_may_be_known_by_a_header_that_also_names_projects(tmp_path):
    folder = export(tmp_path, {"Employee ID,Person": "Code,Name"}, ["timesheet", "projects", "hr"])
    teams = import_data(folder, options=Options(columns={"members": "Name"})).teams
    assert teams.columns["title"].to_pylist() == TEAMS["title"]
    assert teams.experts["price"].to_pylist() == [900, 1050, 700, 600]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Employee ID,Name,Role": "Badge,Name,Role"}, 'hr.csv.*members="Employee ID; Badge"'),
        ({"Project,Name": "Job,Name"}, 'projects.csv.*id="Project; Job"'),
        ({"Project,": "Job,"}, "timesheet.csv: no column 'id'.*--column id=HEADER"),
        ({"Start,Note": "Start,ID"}, "both 'ID' and 'Project' could be the ids of teams"),
        ({",20,": ",-20,"}, "timesheet.csv, row 3: '-20' in column 'Hours' is out of range"),
        ({"80%": "80"}, "hr.csv, row 2: '80' in column 'FTE' is out of range"),
        ({"£700": "-£700"}, "hr.csv, row 3: .* 'Day rate' is out of range"),
        ({"0.5,Left": "0.5,Gone?"}, "hr.csv, row 4: 'Gone.' in column 'Status'"),
        ({",2,5,x": ",2,5?,x"}, r"matrix.csv, row 4: '5\?' in column 'C#'"),
        ({'E3,"Li, Wei",Lead,Risk': 'e3,"Li, Wei",Lead,Risk'}, "'e3' would be a second expert"),
        ({"2024-05-01": "2952-05-01"}, "team 'P2' has the year 2952"),
    ],
)
def test_a_fault_is_named(tmp_path, changes, message):
    with pytest.raises(DataError, match=message):
        import_data(export(tmp_path, changes))


def test_numbered_ids_under_a_plain_header_are_told_by_their_overlap(tmp_path):
    plain = {"Employee ID,Name": "ID,Name", "Project,Name": "ID,Name"}
    numbered = {f"{letter}{n},": f"{n}," for letter in "PE" for n in range(1, 5)}
    changes = plain | numbered | {"\n3,Planned,Acme,Not begun,Go": ""}
    folder = export(tmp_path, changes, ["timesheet", "projects", "hr"])
    teams = import_data(folder).teams
    assert teams.columns["title"].to_pylist() == TEAMS["title"]
    assert teams.available.tolist() == [True, False, False, True]


def test_bookings_stay_out_although_no_hours_are_known(tmp_path):
    changes = {"Role,Hours,Start": "Part,Time,Begun"}
    assert import_data(export(tmp_path, changes)).teams.columns["id"].to_pylist() == TEAMS["id"]


def test_a_file_that_is_named_is_never_just_left_out(tmp_path):
    with pytest.raises(DataError, match=r"bookings\.csv: .* may not be past work"):
        import_data(*export(tmp_path, only=["timesheet", "projects", "bookings"]).iterdir())


def test_a_header_that_no_table_has_is_refused(tmp_path):
    with pytest.raises(DataError, match=r"no table has a column 'Ofice'.*'Office'"):
        import_data(export(tmp_path), options=Options(columns={"location": "Ofice"}))


def test_a_field_can_be_switched_off(tmp_path):
    options = Options(columns={"available": "-", "until": "-", "date": "-"})
    teams = import_data(export(tmp_path), options=options).teams
    assert teams.available.all()
    assert np.isnan(teams.years).all()


def test_members_missing_from_the_staff_list_are_noted_or_retired(tmp_path):
    folder = export(tmp_path, {'E1,"Ng, Zoë",Lead,Web,Leeds,"£1,050",80%,Active,31/12/9999\n': ""})
    imported = import_data(folder)
    assert any("such as 'E1'" in note and "--retire" in note for note in imported.ledger.notes)
    assert imported.teams.available[0]
    assert not import_data(folder, options=Options(retire_unlisted=True)).teams.available[0]


def test_the_command_prints_how_it_read_each_column(tmp_path):
    arguments = [str(export(tmp_path / "in")), "--context", "client", "--out"]
    lines = CliRunner().invoke(import_, [*arguments, str(tmp_path / "a")]).output.splitlines()
    expected = {"Leaving date until", "Start year, date", "Note (ignored)", "Team (kept as it is)"}
    assert expected <= {" ".join(line.split()) for line in lines}
    assert_whole(load(tmp_path / "a"))
    assert load(tmp_path / "a").context == ("Client",)
    printed = CliRunner().invoke(import_, [*arguments, str(tmp_path / "b"), "--json"]).stdout
    assert len(json.loads(printed)["tables"]) == 4


def test_a_source_tree_gets_one_short_message(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    for name, text in ("a.py", "x = 1"), ("b.json", '{\n"a": 1\n}'), ("c.txt", "numpy>=1,<3"):
        write(tmp_path / name, text)
    with pytest.raises(DataError, match=r"none of 2 files.*is a table with a column of members"):
        import_data(tmp_path)
    assert not caplog.text


@pytest.fixture
def known(tmp_path):
    """Teams as a run holds them, stored with how they were read."""
    folder = export(tmp_path / "first", OTHER_HEADERS)
    save(import_data(folder, options=Options(columns=MAPPING)).teams, tmp_path / "set")
    save_state(tmp_path / "state", load(tmp_path / "set"), {})
    return load_teams(tmp_path / "state")


def test_a_later_export_is_read_with_the_remembered_mapping(known, tmp_path):
    assert_whole(read_like(known, [export(tmp_path / "next", OTHER_HEADERS)]).teams)


def test_somebody_whom_a_later_staff_list_lacks_is_pointed_out(tmp_path, caplog):
    known = import_data(export(tmp_path / "first")).teams
    rows = [row for row in EXPORT["hr"].splitlines() if not row.startswith(("E1", "E3"))]
    write(export(tmp_path / "later") / "hr.csv", "\n".join(rows))
    read_like(known, [tmp_path / "later"])
    assert "lacks 1 of the run's experts, such as 'E1', and they can still be" in caplog.text


def test_a_later_project_list_alone_corrects_known_teams(known, tmp_path):
    folder = export(tmp_path / "next", {**OTHER_HEADERS, "Audit": "Check"}, ["projects"])
    table = read_like(known, [folder]).teams.to_table().to_pydict()
    assert table["title"] == ["Shop", "Check"]
    assert (table["members"], table["hours"]) == (TEAMS["members"], TEAMS["hours"])


def test_an_empty_cell_clears_and_an_absent_column_does_not(known, tmp_path):
    path = write(tmp_path / "people.csv", "Badge,Exit\nE2,\n")
    for imported in read_like(known, [], experts=path), read_like(known, [path]):
        [listed] = imported.listed
        assert (len(imported.teams), listed.to_pylist()) == (0, [{"id": "E2", "until": None}])
    changed = known.with_experts(listed, clear=True)
    assert changed.available.tolist() == [True, True, False, True]
    assert changed.experts["price"].equals(known.experts["price"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,availability\nE1,no\n", "did you mean 'available'"),
        ("id,price\ne1,5\n", "'e1' would be a second expert beside 'E1'"),
        ("id,price\nE1,-5\n", "row 2: '-5' in column 'price' is out of range"),
        ("id,timezone\nE1,Oslo time\n", "row 2: unknown time zone 'Oslo time'"),
        ("id,since,until\nE1,2024,2023\n", "row 2: the last day, 2023-12-31, is before"),
    ],
)
def test_slips_in_a_later_expert_table_are_refused(known, tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_like(known, [], experts=write(tmp_path / "people.csv", text))


def test_a_later_year_is_compared_with_those_known(known, tmp_path):
    with pytest.raises(DataError, match=r"year 2952, far from the others \(2023 to 2024\)"):
        read_like(known, [write(tmp_path / "a.csv", "id,skills,members,year\nP9,Go,E1,2952\n")])


def test_remembered_filters_spare_what_is_known(tmp_path):
    first = write(tmp_path / "a.csv", "skills,members\ngo,a; b\ngo,a\n")
    known = import_data(first, keep=Filter(min_teams=2, max_size=2)).teams
    later = write(tmp_path / "b.csv", "skills,members\ngo,a; b\ngo,a; c; d\n")
    teams = read_like(known, [later]).teams
    assert (teams.to_table()["members"].to_pylist(), teams.made_up_ids) == ([["a"]], True)


def imported_from(folder, **tables):
    for name, text in tables.items():
        write(folder / f"{name}.csv", text)
    return import_data(folder).teams


@pytest.mark.parametrize("beside", [["projects"], ["hr"], ["projects", "hr", "matrix"]])
@pytest.mark.parametrize("ids", ["E", "X"])
def test_missing_members_are_blamed_on_the_timesheet(tmp_path, beside, ids):
    timesheet = f"Project,Worker,Hours\nP1,{ids}1,3\nP1,{ids}2,4\nP2,{ids}3,5\n"
    with pytest.raises(DataError, match=r"timesheet\.csv: .*--column members="):
        imported_from(tmp_path, timesheet=timesheet, **{name: EXPORT[name] for name in beside})


def test_projects_and_staff_may_be_numbered_under_their_usual_headers(tmp_path):
    headers = {"Project,": "Project No.,", "Employee ID": "Staff No", ",Person,": ",Who,"}
    assert_whole(import_data(export(tmp_path, headers)).teams)


def test_remarks_on_single_entries_do_not_become_the_teams(tmp_path):
    rows = [
        f"P{row // 10},E{row % 10},1,Go,{'Acme' * (row % 10 == 0)},"
        f"{'at the dentist' * (row == 3)},{f'ticket {row}' * (row in (4, 5))}"
        for row in range(40)
    ]
    timesheet = "\n".join(["Project,Employee ID,Hours,Skills,Client,Comment,Ticket", *rows])
    columns = imported_from(tmp_path, timesheet=timesheet).columns.column_names
    assert set(columns) & {"Client", "Comment", "Ticket"} == {"Client"}


def test_a_matrix_may_have_a_column_for_each_person(tmp_path):
    others = {name: EXPORT[name] for name in ("timesheet", "projects", "hr")}
    expected = imported_from(tmp_path, **others, matrix=EXPORT["matrix"]).experts
    turned = "Skill,Area,E1,E2,E4,Total\nC,Systems,,,2,2\nC#,Web,0,,5,5\nReact,Web,4,,x,5\n"
    assert imported_from(tmp_path, matrix=turned).experts == expected
    with pytest.raises(DataError, match=r"matrix\.csv, row 3: 'lots' in column 'E4'"):
        imported_from(tmp_path, matrix=turned.replace(",5,", ",lots,"))
    with pytest.raises(DataError, match="call its first column 'skill'"):
        imported_from(tmp_path, matrix=turned.replace("Skill,", "Employee ID,"))
