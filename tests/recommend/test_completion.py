import numpy as np
import pytest

from gnnteam.data.text.spelling import suggest
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.recommend.completion import Completer

# The commonest first.
NAMES = (
    *("coal mining", "mining", "python", "JavaScript", "Résumé", "Café", "H01M10/44", "H01M1/044"),
    *("Node.js", "C#", "C++", "machine_learning", "Søren", "Web 3.1", "e-mail", "E mail", "数学"),
)


def complete(typed):
    completer = Completer(FoldedVocabulary(NAMES), -np.arange(len(NAMES)))
    return [(NAMES[row], match) for row, match in completer.complete(typed, 3)]


@pytest.mark.parametrize(
    ("typed", "name", "match"),
    [
        ("cafe", "Café", "exact"),
        ("soren", "Søren", "exact"),
        (" h01m 10/44", "H01M10/44", "exact"),
        ("node js", "Node.js", "exact"),
        ("c#", "C#", "exact"),
        ("Machine-Learning", "machine_learning", "exact"),
        ("E-Mail", "e-mail", "exact"),
        ("数学", "数学", "exact"),
        ("resu", "Résumé", "completion"),
        ("py", "python", "partial"),
        ("H01M1", "H01M10/44", "partial"),
        ("email", "e-mail", "partial"),
        ("learning machine", "machine_learning", "partial"),
        ("pyhton", "python", "guess"),
        ("javscript", "JavaScript", "guess"),
        ("web 31", "Web 3.1", "guess"),
    ],
)
def test_a_name_is_found_and_says_how_sure_it_is(typed, name, match):
    assert complete(typed)[0] == (name, match)


@pytest.mark.parametrize("count", [31, 900])
def test_a_number_typed_without_its_zeros_is_found_before_a_longer_one(count):
    names = FoldedVocabulary(tuple(f"Client {n:0{len(str(count))}}" for n in range(count)))
    assert Completer(names, np.ones(count)).complete("client 3", 3)[0] == (3, "exact")
    assert suggest("client 3", names).startswith(f" (did you mean {names.ids[3]!r}")


def test_the_name_itself_comes_before_a_commoner_one_that_holds_it():
    assert complete("Mining") == [("mining", "exact"), ("coal mining", "partial")]


@pytest.mark.parametrize("typed", ["c", "", "-", "shuxue", "zzz"])
def test_nothing_is_sure_of_what_names_no_one_thing(typed):
    assert not {"exact", "completion"} & {match for _, match in complete(typed)}
