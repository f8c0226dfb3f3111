"""The second view: a list of projects, and their plan."""

import io

import pytest
from playwright.sync_api import expect

from tests.server.page.steps import PHONE, download, press, scrolls_sideways, settled

TABLE = [
    ["Project", "From", "To", "Skills", "Roles", "Budget"],
    ["Shop", "1 March 2031", "30 April 2031", "JavaScript; Figma", "1 developer, 1 designer", ""],
    ["Ledger", "10 March 2031", "31 March 2031", "COBOL", "Developer=1", ""],
    ["App", "1 May 2031", "31 May 2031", "Swift", "Developer=1", "100"],
]


def paste(page, rows):
    page.get_by_label("Or paste a table").fill("\n".join(map("\t".join, rows)))
    press(page, "Read the table")


def test_a_pasted_table_gives_a_timeline_whose_remedies_fill_it(page):
    page.goto("/")
    press(page, "Staff many projects")
    paste(page, TABLE)
    plan = page.locator("#plan")
    expect(plan.locator(".outcome")).to_contain_text("2 of 4 seats filled")
    expect(plan).not_to_contain_text("merger")
    shop, ledger = (
        plan.get_by_label(name).locator("rect").first.bounding_box() for name in ("Shop", "Ledger")
    )
    assert (ledger["x"] - shop["x"]) / shop["width"] == pytest.approx(9 / 61, abs=0.02)
    assert ledger["width"] / shop["width"] == pytest.approx(22 / 61, abs=0.02)

    press(plan.get_by_label("Ledger"), "Move to 21 Mar 2031 \N{EN DASH} 11 Apr 2031")
    expect(plan.get_by_label("Ledger")).to_contain_text("Cobb Olsen")
    press(plan.get_by_label("App"), "Raise the budget to 500")
    expect(plan.locator(".outcome")).to_contain_text("4 of 4 seats filled")
    page.reload()
    rows = download(page, "the plan")
    expect(plan.locator(".name")).to_have_text([row["name"] for row in rows])
    assert [row["start"] for row in rows if row["project"] == "Ledger"] == ["2031-03-21"]
    page.get_by_label("Arrange the plan").select_option("person")
    expect(plan.get_by_label("Cobb Olsen")).to_contain_text("Ledger")


def test_a_workbook_is_read_and_a_bad_table_names_its_row_on_a_phone(page):
    book, content = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    for row in TABLE:
        book.active.append(row)
    book.save(content)
    page.set_viewport_size(PHONE)
    page.goto("/#view=plan")
    paste(page, [*TABLE[:2], ["Late", "soon", *TABLE[1][2:]]])
    expect(page.locator("#reading .problem")).to_contain_text("The pasted table, row 3")
    expect(page.locator("#reading .problem")).to_be_in_viewport()
    file = {"name": "next.xlsx", "mimeType": "application/zip", "buffer": content.getvalue()}
    page.locator("#file").set_input_files(file)
    expect(settled(page, "plan").locator("h3")).to_contain_text(["Shop", "Ledger", "App"])
    expect(page.locator(".problem:visible")).to_have_count(0)
    assert not scrolls_sideways(page)


def test_a_project_is_typed_in_changed_and_removed(page):
    page.goto("/#view=plan")
    press(page, "Add a project")
    editor = page.locator("#editor")
    editor.get_by_label("Name").fill("<b>Engine</b>")
    editor.get_by_label("First day").fill("2031-03-01")
    press(editor, "Save")
    expect(editor.locator(".problem")).to_contain_text("“Last day” is needed")
    editor.get_by_label("Last day").fill("2031-03-31")
    editor.get_by_label("Developer").fill("1")
    editor.get_by_label("Skills", exact=True).fill("rust")
    press(editor, "Save")
    expect(page.locator(".timeline h3")).to_contain_text("<b>Engine</b>")
    expect(page.locator(".timeline li")).to_contain_text(["Nina Novak newcomer"])

    press(page, "Edit <b>Engine</b>")
    editor.get_by_label("Percent of full time").press_sequentially("50\n")
    expect(page.locator(".timeline li")).to_contain_text(["50% of the time · Declares Rust"])
    press(page, "Remove <b>Engine</b>")
    expect(page.locator("#plan-welcome")).to_be_visible()


def test_a_files_pins_can_be_changed_and_guesses_are_marked(page):
    page.goto("/#view=plan")
    header = ["Project", "From", "To", "Description", "Roles", "With"]
    paste(page, [header, ["Shop", "2031-03-01", "2031-03-31", "a checkout", "Developer=1", "cobb"]])
    expect(page.locator("#plan .problem")).to_contain_text("Cobb Olsen")
    press(page, "Edit Shop")
    editor = page.locator("#editor")
    press(editor, "Unpin Cobb Olsen")
    editor.get_by_label("Client", exact=True).fill("zenit")
    press(editor, "Save")
    expect(editor.locator(".problem")).to_contain_text("in doubt")
    press(editor, "Zenith")
    editor.get_by_label("Pin to the project").fill("nina")
    press(editor, "Save")
    expect(editor.locator(".problem")).to_contain_text("Choose a person")
    editor.get_by_label("Pin to the project").press("Enter")
    expect(editor.get_by_label("Pinned people")).to_contain_text("Nina Novak")
    press(editor, "Save")
    expect(page.locator(".timeline .name")).to_have_text(["Nina Novak"])
    expect(page.locator(".timeline h3")).to_contain_text("guessed from its description: ")

    press(page, "Edit Shop")
    expect(editor.get_by_label("Chosen: Client")).to_contain_text("Zenith")
    editor.get_by_label("Exclude from the project").press_sequentially("nina\n")
    expect(editor.get_by_label("Excluded people")).to_contain_text("Nina Novak")
    press(editor, "Save")
    expect(page.locator(".timeline .name")).to_have_text(["Bob Brandt"])
