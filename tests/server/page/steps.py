"""What the page's tests do and look at. Each step waits for a condition, and never for time."""

import csv
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

PHONE = {"width": 320, "height": 560}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def settled(page, panel):
    expect(page.locator(f"#{panel}[aria-busy=false]")).to_be_visible()
    return page.locator(f"#{panel}")


def first_team(page):
    return settled(page, "teams").locator(".card").first


def expect_ranking(page, experts):
    expect(page.locator(".ranking .name")).to_have_text([each.name for each in experts])


def expect_skills(page, skills):
    expect(page.locator("#skills > li > span")).to_contain_text(skills)
    expect(page.locator("#skills > li")).to_have_count(len(skills))


def type_skills(page, keys):
    page.locator("#skill").click()
    page.keyboard.type(keys)


def download(page, what):
    """From the browser's folder, since Firefox tells of no download that a script has made."""
    earlier = set(page.downloads.iterdir())
    page.get_by_label(f"Download CSV of {what}").click(delay=50)
    for _ in range(1200):
        for path in set(page.downloads.iterdir()) - earlier:
            if path.suffix not in (".part", ".crdownload") and path.stat().st_size:
                with path.open(encoding="utf-8-sig") as file:
                    return list(csv.DictReader(file))
        page.wait_for_timeout(50)
    pytest.fail(f"no file of {what} came")


def scrolls_sideways(page):
    return page.locator("html").evaluate("root => root.scrollWidth > root.clientWidth")


@contextmanager
def replies_held(page, pattern):
    """A slow link: no reply comes until the block ends, and then the last comes first."""
    held, is_open = [], []
    page.route(pattern, lambda route: route.continue_() if is_open else held.append(route))
    yield
    is_open.append(True)
    for route in reversed(held):
        route.continue_()
