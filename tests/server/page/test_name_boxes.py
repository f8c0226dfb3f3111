"""The boxes for skills, context and places forgive slips, and never take a guess."""

import re

from playwright.sync_api import expect

from tests.server.page.steps import (
    expect_ranking,
    expect_skills,
    press,
    replies_held,
    type_skills,
)


def test_spellings_and_lists_are_taken_in_order_on_a_slow_link(page):
    page.goto("/")
    with replies_held(page, re.compile(r"/skills\?")):
        type_skills(page, "cafe\nh01m 10/44\nPYTHON, swift ,figma\nsearch, ranking; qa\nresu\n")
        expect(page.locator("#skill")).to_have_value("")
        expect(page.locator("#request .remarks li")).to_have_count(5)
    taken = ["Café", "H01M10/44", "python", "Swift", "Figma", "Search, ranking", "QA", "Résumé"]
    expect_skills(page, taken)
    expect(page.locator("#request .remarks li")).to_have_text("Completed “resu” to Résumé.")


def test_a_guess_is_marked_and_only_taken_when_chosen(page):
    page.goto("/")
    type_skills(page, "pyhton")
    expect(page.locator("#skill-options li").first).to_contain_text("python guess")
    page.keyboard.press("Enter")
    type_skills(page, "swift, java, zzz\n")
    doubts = ["“pyhton”, did you mean python", "“java”, did you mean JavaScript", "matches “zzz”"]
    expect(page.locator(".remarks .doubt")).to_contain_text(doubts)
    expect_skills(page, ["Swift"])
    press(page.locator("#request .remarks"), "python")
    type_skills(page, "figma, javscript")
    expect(page.locator("#skill-options li").first).to_contain_text("JavaScript guess")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_skills(page, ["Swift", "python", "Figma", "JavaScript"])


def test_two_spellings_are_one_chip_and_text_left_in_the_box_counts(page):
    page.goto("/#skill=javascript&skill=JAVASCRIPT")
    type_skills(page, "JavaScript\nswift")
    page.locator("#person").click()
    expect_skills(page, ["JavaScript", "Swift"])
    press(page, "Remove JavaScript")
    expect_skills(page, ["Swift"])


def test_a_column_pasted_from_a_spreadsheet_is_a_list(page):
    page.goto("/")
    page.locator("#text").fill("swift\nSearch, ranking\nfigma\tqa")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("ControlOrMeta+X")
    page.locator("#skill").press("ControlOrMeta+V")
    expect_skills(page, ["Swift", "Search, ranking", "Figma", "QA"])


def test_a_client_a_place_and_a_role_reach_the_ranking(page, agency_run):
    page.goto("/#skill=JavaScript")
    page.locator("#request").get_by_label("Client", exact=True).press_sequentially("Zenit\n")
    press(page.locator("#context"), "Zenith")
    page.get_by_text("Place", exact=True).click()
    page.get_by_label("Only people in").press_sequentially("norway\n")
    page.get_by_text("Roles", exact=True).click()
    page.get_by_label("Rank experts as").select_option("Developer")
    asked = {"given": {"Client": "Zenith"}, "where": {"regions": "Norway"}, "role": "Developer"}
    expect_ranking(page, agency_run.recommend(["JavaScript"], **asked))
    expect(page.locator(".ranking > li").first).to_contain_text(re.compile("Bob Brandt.*Zenith"))
