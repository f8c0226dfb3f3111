"""``staff`` from the tutorial's files to a plan, in Python and as a command."""

import csv
import json
import re
from collections import Counter
from datetime import date, timedelta
from html.parser import HTMLParser
from pathlib import Path

import pyarrow as pa
import pytest

import gnnteam
from gnnteam.errors import ConfigError, DataError, OverwriteError

STUDIO = Path(__file__).parents[2] / "examples/tutorial/studio"
PROJECTS, BOOKINGS = STUDIO / "upcoming.csv", STUDIO / "bookings.csv"
MAY = {"start": "2027-05-03", "end": "2027-05-28"}


@pytest.fixture(scope="module")
def run(train_quickly):
    return train_quickly(
        "knn", gnnteam.import_data(STUDIO / "exports").teams.with_context(["Client"])
    )


@pytest.fixture(scope="module")
def plan(run):
    return run.staff(PROJECTS, BOOKINGS)


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def days(first, last):
    first, last = (date.fromisoformat(str(day)) for day in (first, last))
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def seated(plan):
    return {(seat.project, seat.expert) for seat in plan.assignments if seat.expert}


def booked_each_day(plan):
    """From the files and the written rows alone."""
    work, leave = Counter(), Counter()
    for row in rows_of(BOOKINGS):
        into = leave if row["Project"] in ("Holiday", "Parental leave") else work
        for day in days(row["From"], row["To"]):
            into[row["Employee ID"], day] += int(row["Allocation"][:-1]) / 100
    for row in plan.rows():
        for day in days(row["start"], row["end"]) if row["expert"] else ():
            work[row["expert"], day] += row["allocation"]
    return work, leave


def test_the_plan_keeps_what_the_files_say(plan):
    hr = {row["Employee ID"]: row for row in rows_of(STUDIO / "exports/hr.csv")}
    matrix = {row["Employee ID"]: row for row in rows_of(STUDIO / "exports/skills-matrix.csv")}
    work, leave = booked_each_day(plan)
    assert all(share <= float(hr[id_]["FTE"]) for (id_, _), share in (work + leave).items())
    for project in rows_of(PROJECTS):
        team = [seat for seat in plan.teams[project["Project"]] if seat.expert]
        assert all(hr[seat.expert]["Role"] == seat.role for seat in team)
        assert all(matrix[seat.expert][skill] for seat in team for skill in seat.covers)
        assert sum(int(hr[s.expert]["Day rate"][1:]) for s in team) <= int(project["Budget"][1:])
    [cashier] = [seat for seat in plan.teams["Gift shop"] if "Checkout" in seat.covers]
    assert int(matrix[cashier.expert]["Checkout"]) >= 4


def test_the_scarce_person_goes_to_the_higher_priority(plan):
    assert [(seat.project, seat.skills) for seat in plan.empty_seats] == [
        ("Beacon tour", ("Bluetooth",))
    ]
    needed = [(each.skill, each.expert, each.projects) for each in plan.sole_holders]
    assert needed[0] == ("Bluetooth", "S14", ("Bike lock app", "Beacon tour"))


def test_utilisation_agrees_with_a_count_of_each_day(plan):
    capacity = {row["Employee ID"]: float(row["FTE"]) for row in rows_of(STUDIO / "exports/hr.csv")}
    work, leave = booked_each_day(plan)
    assert len(plan.people) > 15
    for person in plan.people:
        id_ = person["expert"]
        at_work = [day for day in days(*plan.period) if not leave[id_, day]]
        expected = sum(work[id_, day] for day in at_work) / (capacity[id_] * len(at_work))
        assert person["utilisation"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["plan.csv", "plan.parquet", None])
def test_a_plan_given_back_as_bookings_books_no_project_twice(run, plan, tmp_path, name):
    if name:
        plan.write(tmp_path / name)
    given = tmp_path / name if name else plan
    again = run.staff(PROJECTS, [BOOKINGS, given])
    assert (seated(again), again.changes) == (seated(plan), ())
    other = run.staff([{"id": "x", "size": 1, "skills": "Forecasting=5", **MAY}], [BOOKINGS, given])
    assert ("Bread forecast", "S22") in seated(plan)
    assert other.filled == 0


def test_a_leaver_changes_only_their_seats(run, plan, tmp_path):
    [leaver] = [seat.expert for seat in plan.teams["Bread forecast"] if seat.role == "Developer"]
    (tmp_path / "leaver.csv").write_text(f"id,until\n{leaver},2027-03-31")
    for how in {"without": [plan.names[leaver]]}, {"experts": tmp_path / "leaver.csv"}:
        again = run.staff(PROJECTS, BOOKINGS, plan, **how)
        assert ("Bread forecast", leaver) in seated(plan) - seated(again)
        assert {change.before for change in again.changes} == {leaver}
        assert again.filled == plan.filled


def test_what_a_row_leaves_open_comes_from_the_past(run):
    [project] = run.staff([{"id": "x", "text": "maps and directions", **MAY}]).problem.projects
    assert "Maps" in project.rules.skills
    assert Counter(seat.role for seat in project.seats) == {
        "Lead": 1,
        "Developer": 2,
        "Designer": 1,
    }


def test_fit_follows_the_skills_and_the_price_weight_overrules_it(run):
    projects = [{"id": skill, "roles": "Lead", "skills": skill, **MAY} for skill in ("SQL", "Vue")]
    assert seated(run.staff(projects)) == {("SQL", "S04"), ("Vue", "S01")}
    lead = [{"id": "x", "roles": "Lead", "title": "Ticket app", **MAY}]
    assert seated(run.staff(lead)) == {("x", "S03")}
    assert seated(run.staff(lead, weights={"fit": 0, "price": 1}, without="Birch")) == {
        ("x", "S02")
    }


def test_short_leave_can_be_ignored_but_work_cannot(run):
    project = [{"id": "x", "size": 1, "skills": "Bluetooth", **MAY}]
    week = {"expert": "Juniper", "start": "2027-05-10", "end": "2027-05-14"}
    filled = [
        run.staff(project, [week | {"project": label}], ignore_leave=most).filled
        for label, most in [("Holiday", 0), ("Holiday", 4), ("Holiday", 5), ("Audit", 5)]
    ]
    assert filled == [0, 0, 1, 0]


def test_a_note_on_a_project_is_given_once(run, caplog):
    project = {"id": "x", "roles": "Lead; Developer", "skills": "Vue", "client": "Zoo", **MAY}
    [note] = run.staff([project]).notes
    assert "'Zoo'" in note
    assert caplog.messages.count(note) == 1


def test_members_suit_the_one_who_is_pinned(train_quickly):
    circles = ["ann", "bo"], ["cy", "di"]
    rows = [{"id": str(n), "skills": ["sql"], "members": circles[n % 2]} for n in range(60)]
    run = train_quickly("knn", gnnteam.Teams.from_tables(pa.Table.from_pylist(rows)))
    for pinned, partner in circles:
        plan = run.staff([{"id": "x", "size": 2, "skills": "sql", "with": pinned, **MAY}])
        assert seated(plan) == {("x", pinned), ("x", partner)}


def test_people_alone_are_enough(tmp_path):
    (tmp_path / "people.csv").write_text("id,skills\nal,rust\nann,sql\nbo,go\ncy,go")
    project, people = {"id": "x", "skills": "go", **MAY}, tmp_path / "people.csv"
    plan = gnnteam.staff(None, [project | {"size": 2}], experts=people)
    assert seated(plan) == {("x", "bo"), ("x", "cy")}
    with pytest.raises(DataError, match=r"row 1 .*give roles or a size"):
        gnnteam.staff(None, [project], experts=people)
    with pytest.raises(DataError, match=r"row 1 .*a minimum level needs levels"):
        gnnteam.staff(None, [project | {"size": 1, "skills": "go=3"}], experts=people)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": {"prise": 1}}, "prise"),
        ({"second": 3}, "did you mean 'seconds'"),
        ({"min_level": {"Veu": 3}}, "'Veu' has a rule, but no project needs it"),
    ],
)
def test_a_slip_in_the_settings_is_refused(run, settings, message):
    with pytest.raises(ConfigError, match=message):
        run.staff(PROJECTS, **settings)


def test_no_output_replaces_an_input(run, tmp_path):
    (projects := tmp_path / "projects.csv").write_bytes(PROJECTS.read_bytes())
    (tmp_path / "page.html").symlink_to(projects)
    plan = run.staff(projects)
    for write, name in (plan.write, "projects.csv"), (plan.write_page, "page.html"):
        with pytest.raises(OverwriteError):
            write(tmp_path / name)
    assert projects.read_bytes() == PROJECTS.read_bytes()


def test_users_text_stays_text(run, tmp_path):
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img")
            assert "onerror" not in dict(attributes)

    markup = '=1+1"><img src=x onerror=alert(1)><script>'
    booking = {"expert": "S14", "project": markup + "b", **MAY}
    plan = run.staff([{"id": markup, "size": 2, "skills": "Bluetooth", **MAY}], [booking])
    plan.write_page(tmp_path / "plan.html")
    plan.write(tmp_path / "plan.csv")
    Tags().feed(page := (tmp_path / "plan.html").read_text(encoding="utf-8"))
    assert "&lt;script&gt;b" in page
    assert rows_of(tmp_path / "plan.csv")[0]["project"] == f"'{markup}"


def test_the_command_plans_and_then_lists_just_the_changes(run, plan, cli, tmp_path):
    words = "staff", run.path, "--projects", PROJECTS, "--bookings", BOOKINGS
    first = cli(*words, "--out", tmp_path / "plan.csv", "--page", tmp_path / "plan.html")
    assert "Beacon tour, 1 Developer seat empty" in first.stdout
    assert "Filled 16 of 17 seats" in first.stdout
    header = "project", "role", "expert", "start", "end", "allocation", "covers"
    assert tuple(rows_of(tmp_path / "plan.csv")[0]) == header
    assert json.loads(cli(*words, "--json").stdout)["seats"] == plan.to_dict()["seats"]
    again = "--previous", tmp_path / "plan.csv", "--page", tmp_path / "plan.html"
    second = cli(*words, *again, "--without", "Pine").stdout
    assert re.search(r"Pine.* is (removed|replaced)", (tmp_path / "plan.html").read_text("utf-8"))
    assert "Pine (S22)" in second
    assert "Gift shop" not in second
