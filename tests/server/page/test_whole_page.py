"""Whole visits, on a run whose names look like markup: by keyboard, on a phone, with a token."""

import re

import pytest
from playwright.sync_api import expect

from gnnteam.server.guard import Access
from tests.server.page.steps import (
    PHONE,
    download,
    expect_ranking,
    first_team,
    replies_held,
    scrolls_sideways,
    settled,
)


def test_by_keyboard_alone_from_a_description_to_a_link(page, client, run):
    page.goto(str(client.base_url))
    expect(page.locator("#examples button")).to_have_count(3)

    def tab_to(control):
        for _ in range(100):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    tab_to(page.locator("#text"))
    page.keyboard.type("speech mining\n")
    skills = [match.skill for match in run.finder.find("speech mining")]
    expect(page.locator("#skills li span")).to_have_text(skills)
    asked = {"text": "speech mining"}
    expect_ranking(page, run.recommend(**asked))

    tab_to(page.locator("#skill"))
    page.keyboard.type("writ\n")
    asked["skills"] = ["writing"]
    ranked = run.recommend(**asked)
    expect_ranking(page, ranked)
    tab_to(page.locator(".ranking .pin").first)
    page.keyboard.press("Enter")
    others = run.recommend(**asked, with_members=[ranked[0].expert])
    expect_ranking(page, others)
    expect(first_team(page).locator(".pin[aria-pressed=true]")).to_have_count(1)
    page.keyboard.press("Tab")  # The focus has stayed in the list, whose rows are all new.
    page.keyboard.press("Enter")
    last = run.recommend(**asked, with_members=[ranked[0].expert], without=[others[0].expert])
    expect_ranking(page, last)

    page.reload()
    expect_ranking(page, last)
    expect(page.locator("#pinned")).to_contain_text(ranked[0].name)
    page.go_back()
    expect_ranking(page, others)


def test_rules_reach_both_lists_and_the_download(page, client, run, markup):
    page.goto(f"{client.base_url}/#skill=python&min_size=3&max_size=3&budget=400")
    expect(first_team(page).locator("li")).to_have_count(3)
    page.get_by_text("Place", exact=True).click()
    page.get_by_label("Only people in").fill("London")
    page.get_by_text("Fairness").click()
    page.get_by_label("Balance the list by").select_option("gender")
    ranked = run.recommend(["python"], where={"regions": "London"}, fairness={"groups": "gender"})
    expect_ranking(page, ranked)
    first_team(page).locator(".name").first.click()
    expect(page.locator("#profile")).to_contain_text("location London")
    expect(page.locator("#profile li", has_text=re.compile(r"\(20\d\d\)")).first).to_contain_text(
        markup
    )
    expect(page.locator("main img, dialog img")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.locator("#profile")).to_be_hidden()
    assert [row["expert"] for row in download(page, "experts")] == [each.expert for each in ranked]


def test_loading_and_empty_states(page, client):
    with replies_held(page, "**/recommend"):
        page.goto(f"{client.base_url}/#skill=python&near=0,0&within_km=1")
        expect(page.get_by_text("Ranking…")).to_be_visible()
    expect(page.locator("#experts .empty")).to_be_visible()


def test_a_phone_needs_no_sideways_scrolling_and_keeps_its_place(page, client):
    page.set_viewport_size(PHONE)
    page.goto(f"{client.base_url}/#skill=python&k=20&region=London&groups=gender")
    expect(first_team(page)).to_be_visible()
    jump = page.get_by_role("button", name="Go to the results")
    expect(jump).to_have_css("position", "static")  # So it covers no field.
    jump.click()
    expect(page.locator("#teams-heading")).to_be_in_viewport()
    assert not scrolls_sideways(page)
    second = page.get_by_label("Team 2").locator("h3")
    second.evaluate("heading => heading.parentElement.scrollIntoView({inline: 'start'})")
    page.get_by_label("Team 2").locator(".pin").first.press("Enter")
    expect(page.locator("#pinned li")).to_have_count(1)
    settled(page, "teams")
    assert 0 < second.bounding_box()["x"] < PHONE["width"] / 4


def test_the_page_asks_for_the_token(page, serve, run):
    with serve(run.path, access=Access(token="a-token-for-these-tests")) as client:
        page.goto(f"{client.base_url}/#skill=python")
        page.locator("#token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#wrong-token")).to_be_visible()
        page.locator("#token").fill("a-token-for-these-tests")
        page.keyboard.press("Enter")
        expect_ranking(page, run.recommend(["python"]))
