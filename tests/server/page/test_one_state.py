"""The address, the controls, the results, the header and the downloads always agree."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import gnnteam
from tests.server.page.steps import (
    download,
    expect_ranking,
    expect_skills,
    first_team,
    press,
    replies_held,
    settled,
    type_skills,
)


def describe(page, text):
    page.get_by_label("Describe the work").fill(text)
    page.keyboard.press("Enter")


def test_an_update_refreshes_everything_whichever_reply_tells_of_it(
    page, serve, agency_run, tmp_path
):
    folder = shutil.copytree(agency_run.path, tmp_path / "run")

    def update(change):
        before = client.get("/health").json()["state"]
        (tmp_path / "people.csv").write_text(f"id,name,available\n{change}\n")
        gnnteam.update(folder, experts=tmp_path / "people.csv")
        while client.get("/health").json()["state"] == before:
            pass

    with serve(folder) as client:
        page.goto(f"{client.base_url}/#skill=Payments")
        expect(first_team(page)).to_be_visible()
        expect(page.locator(".ranking")).to_contain_text("Ann Abara")
        with replies_held(page, "**/health?"):
            update("ann,Ann Abara,false")
            rows = download(page, "experts")
            expect(page.locator("#updated")).to_contain_text("The data changed")
            expect(page.locator(".ranking .name")).to_have_text([row["name"] for row in rows])
            expect(settled(page, "teams")).not_to_contain_text("Ann Abara")
            assert "ann" not in [row["expert"] for row in rows]
        update("bob,Bob Baker,true\nzoe,Zoe Zane,true")
        expect(page.locator("#summary")).to_contain_text("24 experts")
        expect(page.locator(".ranking")).to_contain_text("Bob Baker")


def test_a_description_is_the_same_request_after_a_reload_and_after_back(page, agency_run):
    page.goto("/")
    describe(page, "a checkout")
    expect_skills(page, ["JavaScript", "Payments"])
    expect(page.locator("#skills .guessed")).to_have_count(2)
    press(page, "Remove JavaScript")
    press(page, "Remove Payments")
    page.reload()
    expect_ranking(page, agency_run.recommend(text="a checkout"))
    expect_skills(page, [])
    page.go_back()
    expect_skills(page, ["Payments"])

    describe(page, "zzz")
    expect(page.locator("#describe .problem")).to_contain_text("use other words")
    expect(page.locator("#skills li, .card, .ranking")).to_have_count(0)
    assert page.url.endswith("#text=zzz")
    page.go_back()
    expect(page.get_by_label("Describe the work")).to_have_value("a checkout")
    expect(first_team(page)).to_contain_text("Payments")
    expect(page.locator(".problem:visible")).to_have_count(0)


def test_a_download_has_the_budget_that_was_just_typed(page):
    page.goto("/#skill=JavaScript&max_size=3")
    first_team(page)
    page.get_by_role("textbox", name="Budget").fill("£282.50")
    rows = download(page, "teams")
    assert [(row["expert"], row["team_price"]) for row in rows] == [("ann", "282.5")]
    assert 0 < float(rows[0]["team_fit"]) < 1
    expect(first_team(page).locator("dl")).to_contain_text("Price282.50")


def test_start_over_leaves_nothing_typed_or_on_its_way(page):
    page.goto("/#skill=python&max_size=3")
    with replies_held(page, re.compile(r"/skills\?")):
        page.get_by_label("Describe the work").fill("adverts")
        page.get_by_role("textbox", name="Budget").fill("12")
        page.locator("#person").fill("ann")
        type_skills(page, "swift\nfigma")
        press(page, "Start over")
    expect(page.locator("#welcome")).to_be_visible()
    assert not any(
        page.locator("#request :is(input, textarea)").evaluate_all("all => all.map(e => e.value)")
    )
    type_skills(page, "qa\n")
    expect_skills(page, ["QA"])
    assert page.url.endswith("#skill=QA")


@pytest.mark.parametrize("scope", [".ranking", ".card"])
def test_a_double_click_excludes_one_person(page, scope):
    page.goto("/#skill=JavaScript")
    page.locator(f"{scope} .exclude").first.dblclick()
    settled(page, "experts")
    expect(page.locator("#excluded li")).to_have_count(1)
