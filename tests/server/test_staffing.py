import base64
import io
import sys

import openpyxl
import pytest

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


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux alone")
def test_a_small_workbook_with_one_far_cell_is_refused(agency):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["ZZ100000"] = "id", "stray"
    workbook.save(content)
    body = {"name": "next.xlsx", "base64": base64.b64encode(content.getvalue()).decode()}
    assert "next.xlsx: too large" in agency.post("/projects/read", json=body).json()["detail"]
    assert uploaded(agency, "next.csv", "id,start,end,size\na,2031,2031,1").is_success
