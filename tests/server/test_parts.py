"""Text, context, roles and declarations over HTTP."""

import re

import pytest

from gnnteam.recommend.query import Query
from gnnteam.server.disclosure import Disclosure
from tests.recommend.firm import firm_teams

ASKED = {"text": "a checkout", "given": {"client": "Acme"}, "role": "Developer"}


@pytest.fixture(scope="module")
def firm(train_quickly):
    return train_quickly("path", firm_teams())


@pytest.fixture(scope="module")
def api(serve, firm):
    with serve(firm.path) as client:
        yield client


@pytest.mark.parametrize("body", [ASKED, {"replace": "cy"}, {"skills": ["Rust"]}])
def test_the_api_answers_as_python_does(api, firm, body):
    body = body | {"explain": True, "k": 3}
    assert api.post("/recommend", json=body).json() == firm.answer([Query(**body)])[0].to_dict()


def test_form_takes_the_same_parts_and_tells_what_it_ignored(api, firm):
    body = ASKED | {"given": {"client": ["Acme", "Akme"]}}
    found = api.post("/form", json=body).json()
    assert found["teams"][0]["members"] == firm.form(**body).teams[0].members
    assert "did you mean 'Acme'" in found["notes"][0]
    assert api.post("/form", json={"text": "a shop", "choose_skills": False}).status_code == 422


def test_the_run_and_its_profiles_say_what_is_known(api):
    about = api.get("/run").json()
    assert (about["context"], about["roles"]) == (["Client"], ["Developer", "Designer"])
    assert "text" in about["features"]
    new, ann = (api.get(f"/experts/{id_}").json() for id_ in ("new", "ann"))
    assert (new["newcomer"], new["declared_skills"]) == (True, ["Rust", "React"])
    assert not ann["newcomer"]
    assert "harpsichord" not in api.get("/experts/vet").text


@pytest.mark.parametrize(
    "part",
    [
        {"given": {"client": ["Acme"] * 51}},
        {"given": {"client": "a" * 1001}},
        {"given": {f"column {number}": "a" for number in range(51)}},
        {"given": {"client": "Acme", "CLIENT": "Zenith"}},
        {"role": "a" * 1001},
    ],
)
def test_the_parts_are_bounded(api, part):
    refused = api.post("/recommend", json={"skills": ["SQL"]} | part)
    assert refused.status_code == 422
    assert f"{next(iter(part))}" in refused.json()["detail"].partition(": ")[0]


def test_a_protected_role_cannot_be_asked_for(serve, firm):
    with serve(firm.path, disclosure=Disclosure(protected=("role",))) as api:
        assert api.get("/run").json()["roles"] == []
        for response in [
            api.get("/run"),
            api.post("/form", json={"skills": ["React", "Figma"]}),
            api.post("/form?format=csv", json={"skills": ["React"], "replace": "dee"}),
            api.post("/labels", json={"experts": ["ann", "dee"]}),
        ]:
            assert not re.search("Designer|Developer", response.raise_for_status().text)
        for path, part in [
            ("/recommend", {"role": "Designer"}),
            ("/recommend", {"replace": "dee"}),
            ("/form", {"role": "Designer"}),
            ("/form", {"roles": {"Designer": 1}}),
        ]:
            assert api.post(path, json={"skills": ["SQL"]} | part).status_code == 403
