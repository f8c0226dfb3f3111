"""Completions, labels and profiles."""

import shutil

import pytest

from gnnteam.server.disclosure import Disclosure
from gnnteam.server.served import Watched
from tests.server.agency import BOOKINGS, CLIENTS

MARCH = {"start": "2031-03-15", "end": "2031-03-31"}


def completions(client, path, **query):
    return [
        (each.get("skill") or each["name"], each["match"])
        for each in client.get(path, params=query).json()
    ]


def test_skills_that_only_fit_the_words_are_guesses(agency):
    assert set(completions(agency, "/skills", q="pipelines")) == {
        ("python", "guess"),
        ("H01M10/44", "guess"),
    }


def test_places_are_found_whole_and_by_their_parts(agency):
    found = completions(agency, "/places", q="norway", matches=True)
    assert found == [("Norway", "exact"), ("Oslo, Norway", "partial")]
    assert agency.get("/places", params={"q": "norwya"}).json() == []


@pytest.mark.parametrize("typed", ["", "a", "z", "acme", "Zenit", "acme holding", "ZENITH"])
def test_context_completions_name_no_client_that_a_note_would_not(agency, typed):
    told = agency.post("/recommend", json={"skills": ["python"], "given": {"client": typed}}).text
    expected = {name for name in CLIENTS if name in told or name.casefold() == typed.casefold()}
    assert dict(completions(agency, "/context", column="client", q=typed)).keys() == expected


def test_a_shown_context_column_is_listed(agency_run):
    lookups = Watched(agency_run.path, Disclosure(shown=("client",)), None).current.lookups
    assert [each.name for each in lookups.context("Client", "", 10)] == CLIENTS


def test_no_other_column_of_the_teams_is_completed(agency):
    assert agency.get("/context", params={"column": "text", "q": "Job adverts."}).status_code == 422


@pytest.mark.parametrize(("typed", "id_"), [("lukasz zak", "lukasz"), ("SOREN holm", "soren")])
def test_people_are_found_by_an_english_keyboard(agency, typed, id_):
    assert [each["expert"] for each in agency.get("/experts", params={"q": typed}).json()] == [id_]


def test_labels_tell_namesakes_and_free_time_and_no_booking(agency):
    asked = {"experts": ["ann", "cobb", "wei1", "nobody"], "skills": ["javascript", "java"]}
    response = agency.post("/labels", json=asked | MARCH)
    *experts, nobody = response.json()["experts"]
    assert [(each["free"], each["namesake"]) for each in experts] == [
        (0.6, False),
        (0, False),
        (1, True),
    ]
    known, unknown = response.json()["skills"]
    assert (nobody, known["skill"], unknown) == (None, "JavaScript", None)
    assert "merger" not in response.text


@pytest.mark.parametrize("id_", ["..", "x/similar", "dee"])
def test_a_whole_profile_has_every_team_and_partner(agency, agency_run, id_):
    own = [team for team in agency_run.teams.to_table().to_pylist() if id_ in team["members"]]
    partners = {member for team in own for member in team["members"]} - {id_}
    profile = agency.get("/profile", params={"id": id_, "k": 1000}).json()
    assert {team["id"] for team in profile["teams"]} == {team["id"] for team in own}
    assert {each["expert"] for each in profile["partners"]} == partners
    assert agency.get("/profile", params={"id": id_, "k": 1}).json()["partner_count"] == len(
        partners
    )


def test_changed_bookings_are_a_new_state_and_damaged_ones_are_not(
    agency_run, bookings, tmp_path, caplog
):
    path = shutil.copy(bookings, tmp_path / "bookings.csv")
    watched = Watched(agency_run.path, Disclosure(), None, [path])
    before = watched.current
    path.write_text(BOOKINGS + "nobody,Other,2031-01-01,2031-01-02,100%\n")
    watched.refresh()
    assert watched.current is before
    assert "'nobody'" in caplog.text
    path.write_text(BOOKINGS + "bob,Other,2031-01-01,2031-01-02,100%\n")
    watched.refresh()
    assert (watched.current.state != before.state, len(watched.current.booking_rows)) == (True, 3)


def test_protected_working_time_is_never_told(serve, agency_run):
    with serve(agency_run.path, disclosure=Disclosure(protected=("since",))) as client:
        assert not {"period", "plans"} & set(client.get("/run").json()["features"])
        assert client.post("/labels", json={"experts": ["ann"]} | MARCH).status_code == 403
        assert client.post("/form", json={"skills": ["Swift"]} | MARCH).status_code == 403
        early = {"id": "Early", "start": "2019-01-01", "end": "2019-01-31", "size": 1}
        assert client.post("/staff", json={"projects": [early]}).status_code == 403


@pytest.mark.parametrize(
    ("query", "cause"),
    [(MARCH, "only adds a column to CSV"), ({"format": "csv", "end": "2031-03-31"}, "both")],
)
def test_a_period_that_would_do_nothing_for_a_ranking_is_refused(agency, query, cause):
    response = agency.post("/recommend", params=query, json={"skills": ["Swift"]})
    assert response.status_code == 422
    assert cause in response.json()["detail"]
