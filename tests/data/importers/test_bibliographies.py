import pytest

from gnnteam.data.importers.authors import Author, given_name_first, identify
from gnnteam.data.importers.pipeline import import_data
from gnnteam.data.importers.titles import title_skills
from tests.data.importers.samples import write, write_rows

HANDWRITTEN = r"""
@string{kdd = "Proc. of {KDD}"}
@proceedings{volume, editor = {Ed Itor}, title = {All}, booktitle = kdd, year = 2019}
@inproceedings{a,
  author = {G{\"o}del, Kurt and {Barnes and Noble} and
            others},
  title = {{Graph Mining} for 100% of R\&D},
  crossref = {volume}}
@article{broken, title = {never closed,
@article{a, AUTHOR = "Kurt Godel", title = {Else}, date = {2021-03}, note = {x}, note = {y},
  keywords = {graph mining, logic}}
@article{again, author = {K. Godel}, title = {ELSE.}, year = {2021}}
"""


def test_handwritten_bibtex(tmp_path):
    imported = import_data(write(tmp_path / "refs.bib", HANDWRITTEN))
    first, second = imported.teams.to_table().to_pylist()
    assert first == {
        "id": "a",
        "skills": ["graph", "graph mining", "mining"],
        "members": ["Barnes and Noble", "Kurt Gödel"],
        "year": 2019,
        "date": None,
        "location": "Proc. of KDD",
        "title": "Graph Mining for 100% of R&D",
    }
    assert (second["members"], second["year"]) == (["Kurt Gödel"], 2021)
    assert second["id"] != "a"
    assert imported.ledger.dropped == {"unreadable": 1, "duplicate": 1, "no members": 1}
    assert imported.ledger.examples["unreadable"].endswith("refs.bib, line 9")


BIB = "@article{{a, author = {{Ann Ng}}, keywords = {{x}}, {}}}"
RIS = "TY  - JOUR\nAU  - Ng, Ann\nKW  - x\n{}\nER  - \n"
WOS = "PT\tAU\tDE\tPY\tPD\tEA\nJ\tNg, Ann\tx\t{}\n"


@pytest.mark.parametrize(
    ("name", "text", "date"),
    [
        ("a.bib", BIB.format("year = 2020, month = mar"), "2020-03"),
        ("a.bib", BIB.format("year = 2020, month = {11}"), "2020-11"),
        ("a.bib", BIB.format("year = 2020, month = {Spring}"), None),
        ("a.bib", BIB.format("year = 2020, month = 13"), None),
        ("a.bib", BIB.format("date = {2020-02-29}"), "2020-02-29"),
        ("a.ris", RIS.format("PY  - 2020///\nDA  - 2020/03/15/"), "2020-03-15"),
        ("a.ris", RIS.format("PY  - 2020\nDA  - 2024/03/15/"), None),
        ("a.txt", WOS.format("2020\tMAR 15\t"), "2020-03-15"),
        ("a.txt", WOS.format("\t\tDEC 2020"), "2020-12"),
    ],
)
def test_months_and_days_are_kept(tmp_path, name, text, date):
    (team,) = import_data(write(tmp_path / name, text)).teams.columns.to_pylist()
    assert (team["year"], team.get("date")) == (2020, date)


def test_a_ris_record_without_its_end_does_not_swallow_the_next(tmp_path):
    text = (
        "TY  - JOUR\nAU  - Lost, A\n\n"
        "TY  - JOUR\nA1  - Lee, Ann\nT1  - Long\n  title\nY1  - 1 Jan. 2019\n"
        "KW  - Models, Statistical\nKW  - Graphs\nER  -\n"
    )
    imported = import_data(write(tmp_path / "export.txt", text))
    (team,) = imported.teams.to_table().to_pylist()
    assert (team["members"], team["title"], team["year"]) == (["Ann Lee"], "Long title", 2019)
    assert team["skills"] == ["Graphs", "Models, Statistical"]
    assert imported.ledger.dropped == {"no closing ER line": 1}


def test_scopus_old_layout_with_an_extra_funding_cell(tmp_path):
    header = "Authors,Author(s) ID,Title,Link,Index Keywords,Funding Text 1,EID"
    rows = [
        ("Li W., King M.L., Jr., Li W.", "1;2;3;", "A", "?eid=2-s2.0-8&x", "a; b", "f", "g", "e"),
        ("[No author name available]", "[No author id available]", "B", "", "a", "", ""),
    ]
    imported = import_data(write_rows(tmp_path / "export.csv", header, rows, ","))
    assert imported.teams.experts["name"].to_pylist() == ["W. Li", "M.L. King Jr.", "W. Li"]
    assert imported.teams.columns["id"].to_pylist() == ["2-s2.0-8"]
    assert imported.ledger.dropped == {"no members": 1}


def test_web_of_science_tab_delimited(tmp_path):
    text = (
        'PT\tAU\tAF\tTI\tID\tPY\tEA\nJ\tLi, W\tLi, Wei; Ng, Zoe\t"Big" data\tA; B\t\tFEB 2026\t\n'
    )
    (team,) = import_data(write(tmp_path / "savedrecs.txt", text)).teams.to_table().to_pylist()
    assert (team["members"], team["skills"]) == (["Wei Li", "Zoe Ng"], ["A", "B"])
    assert (team["year"], team["title"]) == (2026, '"Big" data')


@pytest.mark.parametrize("name", ["King, Ada, Jr.", "King, Jr., Ada", "Ada  King Jr."])
def test_name_order(name):
    assert given_name_first(name) == "Ada King Jr."


def test_a_name_takes_an_id_only_if_it_has_just_one():
    mentions = [("Ann", "1"), ("ANN", None), ("Wei", "2"), ("Wei", "3"), ("Wei", None)]
    assert identify([Author(*mention) for mention in mentions])[0] == ["1", "1", "2", "3", "Wei"]


def test_title_skills():
    title = "Towards a Recommender System for C++ in 2020: Google's Approach"
    expected = ["recommender system", "recommender", "system", "c++", "google"]
    assert title_skills(title, {"recommender system"}) == expected
