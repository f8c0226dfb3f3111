import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, InfeasibleError
from gnnteam.formation import Request, form, pool_from_teams
from gnnteam.formation.forecast import Forecast
from tests.formation.firm import make_firm


def teams_of(*rows):
    skills, members = ([text.split() for text in column] for column in zip(*rows, strict=True))
    ids = list(map(str, range(len(rows))))
    return Teams.from_tables(pa.table({"id": ids, "skills": skills, "members": members}))


def holders(pool, skill):
    return pool.experts.names(pool.holders(pool.skills.find([skill])[0])[0])


def test_sitting_beside_a_skill_does_not_make_a_holder():
    rows = [("cobol", f"veteran helper{n}") for n in range(12)] + [("rare", "a b")]
    rows += [("cobol", "veteran boss")] * 2 + [("java", "boss other")] * 20
    pool = pool_from_teams(teams_of(*rows))
    assert (holders(pool, "cobol"), holders(pool, "rare")) == (["veteran"], ["a", "b"])
    assert len(holders(pool_from_teams(teams_of(*rows), min_skill_teams=1), "cobol")) == 14


def test_a_declared_holder_explains_a_teams_skill():
    pool = pool_from_teams(make_firm())
    assert holders(pool, "cobol") == ["veteran"]
    assert holders(pool, "java") == ["bank0", "bank1"]
    [team] = form(pool, Request(("java", "cobol"), without=("bank0",)), top=1).teams
    assert (team.covers["java"], team.inferred) == (["bank1"], {"java": ["bank1"]})


def test_a_skill_that_nobody_declares_is_inferred_for_those_who_declare_others():
    declaring = pa.table({"id": ["a", "b", "c"], "skills": [["x"], ["x"], ["y"]]})
    pool = pool_from_teams(teams_of(*[("tag y", "a b")] * 2).with_experts(declaring))
    assert (holders(pool, "tag"), holders(pool, "y")) == (["a", "b"], ["c"])


def test_a_declared_holder_is_responsible_before_an_inferred_one():
    request = Request(("java",), with_members=("bank1", "bank0"), min_size=2)
    team = form(pool_from_teams(make_firm()), request).teams[0]
    assert (team.covers, team.backups) == ({"java": ["bank0"]}, {"java": ["bank1"]})


def test_signing_projects_off_teaches_no_skill():
    firm = make_firm()
    pool = pool_from_teams(Teams.from_tables(firm.to_table()))
    assert "signer" not in holders(pool, "cobol")


def test_a_minimum_level_without_levels_is_refused():
    with pytest.raises(ConfigError, match=r"needs levels.*--min-skill-teams"):
        form(pool_from_teams(teams_of(*[("x", "a")] * 5)), Request(("x",), min_level={"*": 4}))


def test_proficiency_uses_the_declared_levels_and_not_the_number_of_teams():
    team = form(pool_from_teams(make_firm()), Request(("react",), {"proficiency": 1})).teams[0]
    assert (team.members, team.value, team.newcomers) == (["hire"], 1 / 5, ["hire"])


def test_only_a_long_list_of_topics_may_stay_uncovered(caplog):
    topics = tuple(f"t{n}" for n in range(7))
    rows = [(topic, f"p{n}") for n, topic in enumerate(topics)]
    pool, forecast = pool_from_teams(teams_of(*rows)), Forecast(np.linspace(1, 0, 7), (None, None))
    team = form(pool, Request(topics), forecast).teams[0]
    assert (team.members, team.uncovered) == (["p0", "p1"], list(topics[2:]))
    assert "nobody on the first team is known for 't2'" in caplog.text

    def size(pool, request):
        return len(form(pool, request, forecast, top=1).teams[0].members)

    assert size(pool, Request(topics, holders={"t6": 1})) == 2
    assert size(pool, Request(topics, holders={"*": 1})) == 7
    assert size(pool, Request(topics[:6])) == 6
    assert size(pool, Request(topics, {"size": 1})) == 7
    # Here each team's member had the skill on another team too, so it is no mere topic.
    assert size(pool_from_teams(teams_of(*rows * 2)), Request(topics)) == 7
    declaring = teams_of(*rows).with_experts(pa.table({"id": ["p6"], "skills": [["t6"]]}))
    with pytest.raises(InfeasibleError, match="'t6' needs 1"):
        size(pool_from_teams(declaring), Request(topics, without=("p6",)))
