import pytest

from gnnteam.formation import Quota
from gnnteam.formation.checker.plans import PlanChecker
from gnnteam.formation.staffing import Booking, apply_remedy, staff
from tests.formation.staffing import brute_force
from tests.formation.staffing.cases import day, problem_of, project, random_case

PEOPLE = {"lead": "Lead", "java": "Dev java", "cobol": "Dev cobol"}


def only_empty_seat(*projects, people=PEOPLE, **more):
    [seat] = staff(problem_of(people, *projects, **more)).empty_seats
    return seat, {remedy.kind: remedy for remedy in seat.remedies}


@pytest.mark.parametrize("seed", range(200, 215))
def test_every_remedy_fills_its_seat_and_planning_again_fills_more(seed):
    problem, options = random_case(seed, pins=False)
    plan = staff(problem, options)
    tried = set()
    for seat in plan.empty_seats:
        assert seat.remedies
        assert seat.cause != "time"
        for remedy in seat.remedies:
            changed = apply_remedy(problem, remedy)
            rows = [
                row
                for each in changed.projects
                for row in (remedy.team if each.id == seat.project else plan.assignments)
                if row.project == each.id
            ]
            before = [row for row in plan.assignments if row.project not in remedy.projects]
            assert not PlanChecker(changed.pool).faults(changed.projects, changed.bookings, rows)
            assert filled(rows, seat) > filled(before, seat)
            if remedy.kind not in tried:
                tried.add(remedy.kind)
                again = staff(changed, last=plan.assignments).assignments
                assert brute_force.seats(changed, again) > brute_force.seats(changed, before)


def filled(rows, seat):
    return sum(
        r.expert is not None for r in rows if (r.project, r.role) == (seat.project, seat.role)
    )


def test_a_booking_in_the_way_is_named_and_so_is_the_first_day_after_it():
    leave, other = (
        Booking("cobol", day(5), day(11), 0.75, "Leave"),
        Booking("cobol", day(0), day(2), 0.25),
    )
    work = project("P", 0, 9, "Lead Dev Dev", "java cobol", allocation=0.75)
    seat, remedies = only_empty_seat(work, bookings=[other, leave], name=["L", "J", "Grace"])
    assert seat.cause == "booked"
    assert seat.reason == "every Dev with cobol is booked for some of the period: Grace (cobol)"
    assert list(remedies) == ["start", "booking", "hire"]
    assert (remedies["start"].start, remedies["start"].end) == (day(12), day(21))
    assert remedies["booking"].bookings == (leave,)
    assert remedies["hire"].hire.skills == {"cobol": None}


def test_a_project_in_the_way_is_named():
    projects = project("P", 0, 9, "Dev", "cobol"), project("Q", 4, 20, "Dev", "cobol", priority=1)
    seat, remedies = only_empty_seat(*projects)
    assert (seat.project, seat.cause) == ("P", "taken")
    assert remedies["project"].projects == ("Q",)
    assert remedies["start"].start == day(21)


def test_the_budget_named_is_the_lowest_that_completes_the_team():
    work = project("P", 0, 9, "Lead Dev", "cobol", budget=1000)
    seat, remedies = only_empty_seat(work, price=[500, 300, 700.25])
    assert seat.cause == "budget"
    assert remedies["budget"].budget == remedies["hire"].budget == 1200.25


def test_a_part_timer_is_offered_at_their_share():
    seat, remedies = only_empty_seat(project("P", 0, 9, "Dev", "cobol"), capacity=[1, 1, 0.8])
    assert seat.reason == "no Dev with cobol works 100% of full time: cobol"
    assert remedies["allocation"].allocation == 0.8


@pytest.mark.parametrize("stored_as", [str, lambda day: day], ids=["text", "date"])
def test_a_start_after_somebody_joins_is_offered(stored_as):
    since = [None, None, stored_as(day(30))]
    seat, remedies = only_empty_seat(project("P", 0, 9, "Dev", "cobol"), since=since)
    assert seat.reason.endswith("here for the whole period: cobol joins on 2031-01-31")
    assert (list(remedies), remedies["start"].start) == (["start", "hire"], day(30))


def test_the_empty_seat_is_of_a_role_in_which_somebody_has_the_level():
    work = project("P", 0, 9, "Lead Dev", "java", min_level={"java": 3})
    people, away = {**PEOPLE, "lead": "Lead java"}, [Booking("java", day(0), day(9))]
    seat, _ = only_empty_seat(work, people=people, bookings=away, level=[1, 3, 1], fit=[[0, 0, 1]])
    assert (seat.role, seat.cause) == ("Dev", "booked")


def test_a_later_start_skips_the_weekend():
    friday = Booking("cobol", day(0), day(2))
    _, remedies = only_empty_seat(project("P", 0, 9, "Dev", "cobol"), bookings=[friday])
    assert f"{remedies['start'].start:%A %d}" == "Monday 06"


def test_a_skill_that_nobody_has_needs_a_hire_in_the_commonest_role():
    problem = problem_of(PEOPLE, project("P", 0, 9, "Lead Dev Dev", "cobal"))
    plan = staff(problem)
    [seat] = plan.empty_seats
    assert (seat.role, seat.reason) == ("Dev", "there is no Dev with cobal")
    assert [remedy.kind for remedy in seat.remedies] == ["hire"]


def test_the_most_basic_hurdle_is_named_and_so_is_a_role_that_has_the_skill():
    people = {**PEOPLE, "cad": "Drafter revit"}
    projects = (
        project("P", 0, 9, "Dev", "cobol revit", priority=1),
        project("Q", 0, 9, "Dev", "cobol"),
    )
    seat, _ = only_empty_seat(*projects, people=people)
    assert seat.reason == "there is no Dev with revit; a seat of the role Drafter could bring it"


def test_a_busy_person_is_not_blamed_where_the_budget_could_not_pay_them():
    projects = project("P", 0, 9, "Dev", "cobol", budget=0), project("Q", 0, 9, "Dev", "cobol")
    seat, _ = only_empty_seat(*projects, price=[1, 1, 1])
    assert seat.reason == "no Dev who would do is within the budget of 0"


def test_somebody_freed_is_pinned_where_a_higher_priority_would_take_them():
    projects = project("P", 0, 9, "Dev", "cobol"), project("Q", 5, 19, "Dev", "cobol", priority=1)
    problem = problem_of(PEOPLE, *projects, bookings=[Booking("cobol", day(5), day(6))])
    plan = staff(problem)
    for remedy in plan.empty_seats[0].remedies:
        assert staff(apply_remedy(problem, remedy), last=plan.assignments).assignments[0].expert


def test_a_hire_has_the_level_and_the_office_that_the_rules_ask_for():
    rules = {"min_level": {"java": 4}, "quotas": (Quota("office", "York", 1),)}
    columns = {"level": [1, 3, 5], "location": ["Leeds", "Leeds", "York"]}
    _, remedies = only_empty_seat(project("P", 0, 9, "Lead Dev", "java", **rules), **columns)
    hire = remedies["hire"].hire
    assert (hire.role, hire.skills, hire.attributes) == ("Dev", {"java": 4}, {"office": "York"})
