"""A law firm whose matters have German titles and no skills."""

import pyarrow as pa
import pytest

from gnnteam.data.teams import Teams
from gnnteam.data.text.inflections import Inflections
from gnnteam.data.text.words import WordIndex
from gnnteam.errors import DataError
from gnnteam.recommend.query import Query

MATTERS = {
    "erb": "Anfechtung eines Testaments und der Erbfolge",
    "ip": "Patentstreit über Sensoren",
    "miet": "Räumung wegen Mietrückständen",
}


@pytest.fixture(scope="module")
def run(train_quickly):
    rows = [
        {"id": f"{area}{n}", "title": title, "skills": [], "members": [f"{area}{n % 3}", area]}
        for area, title in MATTERS.items()
        for n in range(20)
    ]
    people = pa.table({"id": ["neu"], "text": ["Meldung von Datenpannen"]})
    schema = pa.Table.from_pylist([rows[0] | {"skills": [""]}]).schema
    return train_quickly("knn", Teams.from_tables(pa.Table.from_pylist(rows, schema), people))


@pytest.mark.parametrize(
    ("text", "first", "note"),
    [
        ("ein Patent und die Frist", "ip", "took 'patent' to mean 'patentstreit'"),
        ("Testamentsvollstreckung", "erb", "took 'testamentsvollstreckung' to mean 'testaments'"),
        ("Datenpanne und der Kunde", "neu", "took 'datenpanne' to mean 'datenpannen'"),
    ],
)
def test_another_form_of_a_word_decides_and_function_words_do_not(run, text, first, note):
    [answer] = run.answer([Query(text=text)])
    assert (answer.recommendations[0].expert, answer.notes) == (first, [note])


def test_function_words_alone_are_nothing_to_go_on(run):
    with pytest.raises(DataError, match="nothing to go on"):
        run.recommend(text="und der")


def test_among_english_texts_a_die_is_a_chip():
    texts = ["Bonding a die", *(f"Method {n} for etching thin wafers" for n in range(20))]
    assert WordIndex(pa.array(texts), 0.5).encode(["die"]).nnz == 1


def test_a_short_beginning_or_a_code_has_no_other_forms():
    known = Inflections({word: word for word in ("reactor", "contratti", "h01m1044")})
    assert known.find(["react h01m104", "contratto"]) == [{}, {"contratto": ["contratti"]}]


def test_a_leaver_without_skills_is_replaced_by_their_past_work(run):
    [answer] = run.answer([Query(replace="ip0", k=3)])
    assert {each.expert for each in answer.recommendations} == {"ip", "ip1", "ip2"}
    assert answer.notes == ["asked for the past work of 'ip0'"]
