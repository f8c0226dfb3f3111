import base64
import io
import sys

import openpyxl
import pyarrow as pa
import pytest

from gnnteam.server.disclosure import Disclosure
from tests.server.agency import agency_teams

MARCH = {"start": "2031-03-03", "end": "2031-03-28"}
SHOP = {"id": "Shop", "roles": {"Developer": 1, "Designer": 1}, "skills": ["Payments"], **MARCH}
BILLING = {"id": "Billing", "roles": "Developer=1", "skills": ["COBOL"], **MARCH}


def staffed(client, **body):
    reply = client.post("/staff", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def experts(plan):
    return [seat["expert"] for seat in plan["seats"]]


def uploaded(client, name, text):
    content = base64.b64encode(text.encode()).decode()
    return client.post("/projects/read", json={"name": name, "base64": content})


def test_a_plan_works_around_the_servers_bookings_and_the_clients(agency):
    half = SHOP | {"allocation": 0.5, "given": {"client": "Acme Holdings"}}
    assert experts(staffed(agency, projects=[half])) == ["ann", "dee"]
    plan = staffed(agency, projects=[SHOP], bookings=[{"expert": "dee", **MARCH}])
    assert experts(plan) == ["nina", "soren"]
    assert [seat["newcomer"] for seat in plan["seats"]] == [True, False]


def test_a_reply_can_be_sent_back_and_downloaded(agency):
    plan = staffed(agency, projects=[SHOP, BILLING])
    assert staffed(agency, projects=[SHOP, BILLING], bookings=plan["seats"])["changes"] == []
    body = {"projects": [SHOP, BILLING], "previous": plan["seats"], "without": ["dee"]}
    [change] = staffed(agency, **body)["changes"]
    assert (change["before"], change["after"]) == ("dee", "soren")
    row = agency.post("/staff?format=csv", json=body).text.splitlines()[2]
    assert row.startswith('"Shop","Designer","soren"')
    assert row.endswith('"Søren Holm"')


def test_a_remedys_changes_fill_the_seat(agency):
    for project in BILLING, SHOP | {"budget": 500}, SHOP | {"without": ["nina"]}:
        [seat, *_] = (plan := staffed(agency, projects=[project]))["empty_seats"]
        remedies = [each for each in seat["remedies"] if each["changes"] and not each["hire"]]
        assert remedies
        for remedy in remedies:
            again = staffed(agency, projects=[project | remedy["changes"]])
            assert again["summary"]["filled"] > plan["summary"]["filled"], remedy


def test_bookings_are_named_only_if_the_server_shows_them(agency, serve, agency_run, bookings):
    probe = {"id": "Secret merger", "size": 1, **MARCH}
    hidden = agency.post("/staff", json={"projects": [BILLING]}).text
    assert "Cobb Olsen" in hidden
    assert not any(secret in hidden for secret in ("Secret", "2031-03-01", "2031-03-20"))
    assert staffed(agency, projects=[probe])["changes"] is None
    with serve(agency_run.path, bookings=[bookings], disclosure=Disclosure(bookings=True)) as open_:
        assert "Secret merger" in open_.post("/staff", json={"projects": [BILLING]}).text


def test_a_leaving_date_is_given_only_if_it_is_shown(serve, train_quickly):
    leaver = pa.table({"id": ["cobb"], "until": ["2031-03-17"]})
    run = train_quickly("popularity", agency_teams().with_experts(leaver))
    seat = {"project": "Billing", "role": "Developer", "expert": "cobb", **MARCH}
    body = {"projects": [BILLING], "previous": [seat]}
    for disclosure, status, mentions in (
        (Disclosure(), 200, 0),
        (Disclosure(shown=("until",)), 200, 2),
        (Disclosure(protected=("until",)), 403, 0),
    ):
        with serve(run.path, disclosure=disclosure) as client:
            reply = client.post("/staff", json=body)
        assert (reply.status_code, reply.text.count("2031-03-17")) == (status, mentions)


def test_protected_columns_stay_hidden(serve, agency_run):
    disclosure = Disclosure(protected=("role", "price", "location"))
    project = {"id": "x", "skills": ["Payments"], **MARCH}
    with serve(agency_run.path, disclosure=disclosure) as client:
        plan = staffed(client, projects=[project])
        assert {(seat["role"], seat["price"]) for seat in plan["seats"]} == {(None, None)}
        for body in (
            {"projects": [SHOP]},
            {"projects": [project], "quotas": [{"attribute": "location", "value": "x"}]},
            {"projects": [project], "where": {"regions": ["UK"]}},
        ):
            assert client.post("/staff", json=body).status_code == 403
        assert client.post("/staff", json={"projects": [project | {"budget": 1}]}).is_client_error


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"projects": [SHOP | {"roles": "Cook"}]}, "('Shop'): nobody has the role 'Cook'"),
        ({"projects": [SHOP | {"end": "2031-01-01"}]}, "project 'Shop' ends before it starts"),
        ({"projects": [SHOP | {"given": {"clint": "x"}}]}, "did you mean 'Client'"),
        ({"projects": [SHOP], "bookings": [{"expert": "zz", **MARCH}]}, "bookings, row 1"),
        ({"projects": [SHOP], "seconds": 11}, "seconds"),
        ({"projects": [SHOP] * 201}, "at most 200"),
        ({"projects": [SHOP | {"id": str(n), "size": 100} for n in range(21)]}, "2,000 seats"),
    ],
)
def test_refusals(agency, body, message):
    reply = agency.post("/staff", json=body)
    assert (reply.status_code, message in reply.json()["detail"]) == (422, True), reply.text


def test_an_uploaded_file_comes_back_as_a_request(agency):
    text = (
        "Project;From;To;Roles;Skills;Client\nShop;3.3.2031;28.3.2031;1 developer at 50%, "
        "1 designer;payments|Search, ranking|Elixir;Zenith"
    )
    read = uploaded(agency, "C:\\My files\\next.csv", text).json()
    assert read["projects"] == [
        {
            "id": "Shop",
            "roles": "Developer=1 at 50%; Designer=1",
            "skills": ["Payments", "Search, ranking", "Elixir (new)"],
            "allocation": 1,
            "given": {"Client": ["Zenith"]},
            **MARCH,
        }
    ]
    [project] = staffed(agency, projects=read["projects"])["projects"]
    assert project["skills"] == ["Payments", "Search, ranking", "Elixir"]
    refused = uploaded(agency, "next.csv", text.replace("28.3", "1.3")).json()["detail"]
    assert refused.startswith("next.csv, row 2: it ends on")
    assert "not a readable workbook" in uploaded(agency, "next.xlsx", text).json()["detail"]


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux alone")
def test_a_small_workbook_with_one_far_cell_is_refused(agency):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["ZZ100000"] = "id", "stray"
    workbook.save(content)
    body = {"name": "next.xlsx", "base64": base64.b64encode(content.getvalue()).decode()}
    assert "next.xlsx: too large" in agency.post("/projects/read", json=body).json()["detail"]
    assert uploaded(agency, "next.csv", "id,start,end,size\na,2031,2031,1").is_success
