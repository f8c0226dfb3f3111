"""What the page tells of people, and replacing one."""

from itertools import combinations
from urllib.parse import quote

from playwright.sync_api import expect

from tests.server.page.steps import download, first_team, press, settled


def test_a_profile_is_whole_and_back_closes_it(page):
    page.goto("/#skill=JavaScript")
    profile = page.locator("#profile")
    page.locator("#person").press_sequentially("soren\n")
    expect(profile.locator("h2")).to_have_text("Søren Holm")
    partners = profile.get_by_label("Has worked with")
    teams = profile.get_by_label("Past teams", exact=True)
    press(partners, "Show all 16")
    expect(partners.locator("li")).to_have_count(16)
    expect(partners.locator("li", has_text="Wei Zhang")).to_contain_text(["wei1", "wei2"])
    press(teams, "Show all 48")
    expect(teams.locator("li")).to_have_count(48)
    assert len(set(teams.locator("li").all_inner_texts())) == 48

    press(partners, "Dot Dotson")
    expect(profile).to_contain_text("id ..")
    page.go_back()
    expect(profile.locator("h2")).to_have_text("Søren Holm")
    press(profile, "Close")
    expect(page).to_have_url("/#skill=JavaScript")
    page.go_forward()
    expect(profile).to_be_visible()
    page.go_back()
    expect(profile).to_be_hidden()
    page.goto(f"/#profile={quote('x/similar', safe='')}")
    expect(profile.locator("h2")).to_have_text("Xavier Simms")


def test_a_team_for_roles_and_a_period_tells_what_is_known_of_each(page):
    page.goto("/#skill=Rust&skill=Payments&skill=Café")
    page.get_by_text("Roles", exact=True).click()
    page.locator("#request").get_by_label("Developer", exact=True).fill("2")
    page.locator("#request").get_by_label("Designer", exact=True).fill("1")
    page.get_by_text("Period", exact=True).click()
    page.locator("#request").get_by_label("First day").fill("2031-03-01")
    page.locator("#request").get_by_label("Last day").fill("2031-03-31")
    expect(page.locator(".ranking > li", has_text="Ann Abara")).to_contain_text("60% free")
    members = first_team(page).locator("li")
    assert sorted(members.locator("b").all_inner_texts()) == ["Designer", "Developer", "Developer"]
    nina = members.filter(has_text="Nina Novak")
    expect(nina).to_contain_text("newcomer 100% free")
    expect(nina).to_contain_text("Declares Rust")
    expect(first_team(page)).to_contain_text("Inferred: Café")
    expect(page.locator("#teams")).not_to_contain_text("Ann Abara")
    expect(page.locator("body")).not_to_contain_text("merger")


def test_one_click_replaces_one_member_and_keeps_the_rest(page):
    page.goto("/#skill=JavaScript&skill=Figma&role:Developer=1&role:Designer=1&role:Tester=1")
    gone = []
    for role in "Developer", "Developer", "Tester":
        before = set(first_team(page).locator(".name").all_inner_texts())
        member = first_team(page).locator("li", has=page.locator("b", has_text=role))
        gone.append(member.locator(".name").inner_text())
        press(member, f"Replace {gone[-1]}")
        expect(page.locator("#excluded")).to_contain_text(f"Replacing {gone[-1]}")
        after = set(first_team(page).locator(".name").all_inner_texts())
        assert (before - after, len(after), after & set(gone)) == ({gone[-1]}, 3, set())
        expect(member).to_contain_text("joins")
        expect(settled(page, "experts")).to_contain_text(f"Who could replace {gone[-1]}")


def test_no_names_overlap_in_a_team_of_eight(page):
    page.goto("/#skill=QA&role:Tester=8")
    labels = first_team(page).locator("svg text")
    expect(labels).to_have_count(8)
    boxes = labels.evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
    for a, b in combinations(boxes, 2):
        beside = a["right"] <= b["left"] or b["right"] <= a["left"]
        assert beside or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_figures_are_readable_and_true(page):
    page.goto("/")
    written = page.evaluate("""async () => {
        const { chance, count, money, number, parseNumber } = await import("./static/words.js");
        const typed = ["1,500", "282,5", "€ 1 200.50", "0,500", "150-200", "1e3"];
        return [number(3e-21), money(282.5), money(1200), chance(0.9996), count(1, "expert"),
                ...typed.map(parseNumber).map(String)];
    }""")
    assert written[:5] == ["<0.001", "282.50", "1,200", ">99%", "1 expert"]
    assert written[5:] == ["1500", "282.5", "1200.5", "0.5", "NaN", "NaN"]


def test_the_lists_download_has_the_free_time_that_the_page_shows(page):
    page.goto("/#skill=JavaScript&start=2031-03-10&end=2031-03-31")
    expect(page.locator(".ranking > li", has_text="Ann Abara")).to_contain_text("60% free")
    free = {row["name"]: float(row["free"]) for row in download(page, "experts")}
    assert (free["Ann Abara"], free["Bob Brandt"]) == (0.6, 1)
