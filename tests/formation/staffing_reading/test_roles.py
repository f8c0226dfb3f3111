import pytest

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import DataError
from gnnteam.formation.staffing.reading.roles import parse_roles, parse_seats

KNOWN = FoldedVocabulary(
    ("Lead", "Developer", "Engineer 2", "3D Artist", "Head, Research and Design", "Secretary")
)


@pytest.mark.parametrize(
    "typed",
    [
        "Lead=1; Developer=2",
        "lead = 1;DEVELOPER = 2.0;",
        "Lead: 1, Developers: 2",
        "Lead=1,Developer=2",
        "1 lead, 2 developers",
        "1 lead,2 developers",
        "1 Lead and 2 Developers",
        "1x Lead + 2 \N{MULTIPLICATION SIGN} Developer",
        "Lead | Developer x2",
        "Lead (1)\nDeveloper (2)",
        "Lead; Developer; Developer; Secretary=0",
        "Lead 1, Developer 2",
        '{"Lead": 1, "Developer": 2}',
        "['Lead', 'Developer=2']",
        ["Lead", "Developer=2"],
        {"lead": 1, "developers": 2},
    ],
)
def test_spellings_of_one_list(typed):
    assert list(parse_roles(typed, KNOWN).items()) == [("Lead", 1), ("Developer", 2)]


def test_names_with_digits_commas_and_plurals():
    typed = "Engineer 2; 2 3D artists; Head, Research and Design=1; 3 secretaries; engineer 2=2"
    assert parse_roles(typed, KNOWN) == {
        "Engineer 2": 3,
        "3D Artist": 2,
        "Head, Research and Design": 1,
        "Secretary": 3,
    }


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("Lead=1; Develper=2", r"nobody has the role 'Develper' \(did you mean 'Developer'"),
        ("Lead=0.5", "not a whole number of seats"),
        ("Lead=0,5", "not a whole number of seats"),
        ("Lead=-1", "not a whole number of seats"),
        ("Lead=5000", "over 100 seats"),
    ],
)
def test_mistakes_are_named(typed, message):
    with pytest.raises(DataError, match=message):
        parse_roles(typed, KNOWN)


@pytest.mark.parametrize("lead", ["Lead=1 at 20%", "Lead@20%", "Lead (20%)", "1 lead 20 %"])
def test_a_role_may_have_its_own_allocation(lead):
    seats = parse_seats(f"{lead}, 2 developers", KNOWN)
    assert [seat.allocation for seat in seats] == [0.2, None, None]
    with pytest.raises(DataError, match="one allocation for all roles"):
        parse_roles(lead, KNOWN)


def test_without_any_roles_a_size_is_suggested():
    with pytest.raises(DataError, match="ask for a size"):
        parse_roles("Lead=1", FoldedVocabulary(()))
