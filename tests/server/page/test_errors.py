"""Errors use names and the page's labels, are in view, and each remedy gives a team."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.page.steps import PHONE, download, first_team, press, settled

MARCH = "start=2031-03-10&end=2031-03-31"


@pytest.mark.parametrize(
    ("link", "cause", "remedies"),
    [
        ("skill=JavaScript&budget=1", "No team keeps", ["Set “Budget” to 282.50"]),
        (
            "skill=COBOL&skill=Figma&exclude=cobb&exclude=ann",
            "Nobody who may take part has “COBOL”",
            ["Readmit Cobb Olsen", "Do without “COBOL”"],
        ),
        (
            "skill=Swift&pin=bob&region=Leeds",
            "Bob Brandt is pinned",
            ["Allow any place", "Unpin Bob Brandt"],
        ),
        ("skill=COBL", "does not know “COBL”", ["Ask for “COBOL” instead"]),
        (
            "skill=COBOL&exclude=cobb&budget=5",
            "“COBOL”",
            ["Readmit Cobb Olsen and set “Budget” to 900"],
        ),
        ("skill=Figma&role:Designer=3", "as Designer", ["Set “Designer” to 2"]),
        (f"skill=COBOL&{MARCH}", "“COBOL”", ["Move to 21 Mar 2031 \N{EN DASH} 11 Apr 2031"]),
        (f"skill=Swift&pin=cobb&{MARCH}", "pinned, but is not free for the", ["Unpin Cobb Olsen"]),
    ],
)
def test_every_remedy_is_a_button_that_gives_a_team(page, link, cause, remedies):
    page.goto(f"/#{link}")
    problem = page.locator("#teams .problem")
    expect(problem).to_contain_text(cause)
    offered = problem.get_by_role("button").all_inner_texts()
    assert set(remedies) <= set(offered)
    for remedy in offered:
        press(problem, remedy)
        expect(first_team(page)).to_be_visible()
        page.go_back()


def test_a_remedy_is_for_the_request_as_it_is_now(page):
    page.goto(f"/#skill=COBOL&{MARCH}")
    expect(page.locator("#teams .problem")).to_be_visible()
    page.locator("#request").get_by_label("Last day").fill("2031-03-12")
    expect(page).to_have_url(re.compile("end=2031-03-12"))
    settled(page, "teams").get_by_role("button", name="21 Mar 2031").click()
    expect(page.locator("#request").get_by_label("Last day")).to_have_value("2031-03-23")


def test_an_error_comes_into_view_from_low_in_the_list(page):
    page.set_viewport_size(PHONE)
    page.goto("/#skill=JavaScript&budget=290")
    first_team(page)
    page.locator(".ranking .pin").last.click()
    expect(page.locator("#teams .problem")).to_be_in_viewport(ratio=0.9)


def test_a_field_that_cannot_be_used_says_so_and_stops_the_results(page):
    page.goto("/#skill=python&max_size=3")
    page.get_by_role("textbox", name="Budget").press_sequentially("150-200\n")
    expect(page.locator(".mistake")).to_have_text("“Budget” takes one number, not “150-200”.")
    expect(page.locator(".card")).to_have_count(0)
    for link, message in [
        ("seats=2", "“Seats” also needs “Keep team seats for”"),
        ("start=2031-01-01", "“First day” also needs “Last day”"),
        ("min_size=3&max_size=2", "“Most people” is below “Fewest people”"),
        ("min_size=2.5", "takes one whole number from 1 to 100"),
        ("objective=luck", "has no choice “luck”"),
        ("timezone=UTC", "cannot be used with this data"),
        ("role:Pilot=1", "has no “Pilot”"),
        ("pin=gone", "Nobody has the id “gone”"),
    ]:
        page.goto(f"/#skill=python&{link}")
        expect(page.locator("#mistakes")).to_contain_text(message)
        page.locator("#mistakes button").press("Enter")
        expect(first_team(page)).to_be_visible()
        expect(page.locator("#results")).to_be_focused()


def test_a_profile_opens_beside_a_period_that_cannot_be_used(page):
    page.goto("/#start=2031-03-31&end=2031-03-01&profile=cobb")
    expect(page.locator("#profile").get_by_label("Declared skills")).to_contain_text("COBOL")


def test_half_a_date_is_not_taken_for_none(page):
    page.goto("/#skill=python&end=2031-01-01")
    page.locator("#request").get_by_label("First day").press_sequentially("01")
    page.locator("#skill").click()
    expect(page.locator("#mistakes")).to_contain_text("“First day” needs a whole date")


def test_a_network_error_goes_once_the_server_answers(page):
    page.route("**/recommend", lambda route: route.abort(), times=1)
    page.goto("/#skill=python")
    expect(page.locator("#experts .problem")).to_contain_text("cannot be reached")
    press(page, "Try again")
    expect(page.locator(".ranking > li")).to_have_count(10)
    page.route("**/recommend?format=csv", lambda route: route.abort(), times=1)
    settled(page, "experts").get_by_label("Download CSV of experts").click()
    expect(page.locator("#experts .problem")).to_contain_text("cannot be reached")
    assert list(download(page, "experts")[0]) == ["rank", "expert", "name", "score"]
    expect(page.locator(".problem:visible")).to_have_count(0)
