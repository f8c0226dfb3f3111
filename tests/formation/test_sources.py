import numpy as np
import pyarrow as pa
import pytest

from gnnteam.data.teams import Teams
from gnnteam.errors import DataError, InfeasibleError
from gnnteam.formation import (
    Request,
    form,
    pool_from_teams,
    read_pool,
    with_attributes,
    with_recency_cost,
    with_skill_table,
)
from tests.formation.oracle import to_networkx
from tests.formation.pools import make_pool


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.fixture
def past():
    columns = {
        "id": ["1", "2", "3", "4"],
        "skills": [["x"], ["x", "y"], ["y"], ["z"]],
        "members": [["a", "b"], ["a", "b"], ["b", "c"], ["d", "e"]],
        "year": [2010, 2020, 2015, 2020],
        "success": [True, True, True, False],
    }
    return Teams.from_tables(pa.table(columns))


def test_past_teams_give_jaccard_costs_and_decayed_successful_work(past):
    pool = pool_from_teams(past, half_life=5)
    graph = to_networkx(pool.network)
    assert sorted(graph.edges) == [(0, 1), (1, 2), (3, 4)]
    assert graph[0][1] == pytest.approx({"weight": 1 / 3, "strength": 2, "recency": 1 / 2.25})
    assert graph[3][4] == {"weight": 0, "strength": 1, "recency": 1}
    assert pool.holders(0)[0].tolist() == [0, 1]
    assert with_recency_cost(pool).network.distances_of(3)[4] == 1


def test_thresholds_drop_chance_skills_and_ties(past):
    pool = pool_from_teams(past, min_skill_teams=2, min_joint_teams=2)
    assert list(to_networkx(pool.network).edges) == [(0, 1)]
    assert pool.holders(1)[0].tolist() == [1]
    assert len(pool_from_teams(past, min_joint_teams=9).network.cost) == 0


def test_ids_stay_text_and_equal_teams_rank_by_id(write):
    experts = write("e.csv", "id,skills,available\nNA,x,\n007,X,\n000,x,false\n7,,\n")
    pool = read_pool(experts, write("t.csv", "source,target,cost\n"))
    assert [team.members for team in form(pool, Request(("x",))).teams] == [["007"], ["NA"]]


def test_a_skill_table_replaces_the_skills_and_gives_levels(past, write):
    table = write("s.csv", "skill,expert,share\ngo,a,0.6\nGo,c,0.5\ngo,c,0.9\n")
    pool = with_skill_table(pool_from_teams(past), table)
    assert pool.skills.ids == ("go",)
    assert form(pool, Request(("go",), min_level={"*": 0.8})).teams[0].members == ["c"]


def test_an_expert_table_adds_prices_to_past_teams(past, write, caplog):
    pool = with_attributes(pool_from_teams(past), write("e.csv", "id,price\nb,5\na,9\nnew,1\n"))
    assert form(pool, Request(("x",), {"price": 1})).teams[0].members == ["b"]
    assert "took 'new' to be new" in caplog.text


def test_a_newcomer_joins_the_pool_without_ties(past, write):
    pool = with_attributes(pool_from_teams(past), write("e.csv", "id,skills\n007,go\n"))
    assert form(pool, Request(("go", "z"), {"size": 1})).teams[0].members == ["d", "007"]
    assert pool.network.distances_of(5).tolist() == [np.inf] * 5 + [0]


@pytest.mark.parametrize(
    ("column", "value"), [("remote", "yes"), ("Place", "oslo"), ("fte", "0.50"), ("rate", "7")]
)
def test_values_are_found_as_the_file_spells_them(write, column, value):
    text = "id,skills,remote,place,fte,rate\na,x,no,Rome,1,3\nb,x,yes,Oslo,0.50,7\n"
    assert read_pool(write("e.csv", text)).having(column, value).tolist() == [False, True]


def test_an_advised_budget_counts_only_on_people_who_may_take_part(write):
    pool = read_pool(write("e.csv", "id,skills,price,timezone\na,x,5,\nb,x,9,1\n"))
    with pytest.raises(InfeasibleError, match=r"raise the budget to 9$"):
        form(pool, Request(("x",), {"timezone": 1}, {"price": 1}))


def test_declared_skills_decide_what_somebody_holds(past, write):
    file = write("e.csv", "id,skills\na,X; go\ne,x\nb,\n")
    declaring = past.with_experts(pa.table({"id": ["a", "e"], "skills": [["X", "go"], ["x"]]}))
    for pool in with_attributes(pool_from_teams(past), file), pool_from_teams(declaring):
        assert pool.skills.ids == ("x", "y", "z", "go")
        declared = [[1, 0, 0, 0, 1], [0] * 5, [0] * 5, [1, 0, 0, 0, 0]]
        assert pool.declared.toarray().tolist() == declared
        assert pool.holders(1)[0].tolist() == [1]


def test_beside_declared_levels_a_count_of_teams_is_no_level(past):
    rated = pa.table({"id": ["a"], "skills": [["x"]], "skill_levels": [[1.5]]})
    people, levels = pool_from_teams(past.with_experts(rated), min_skill_teams=1).holders(0)
    assert (people.tolist(), levels.tolist()) == ([0, 1], [1.5, 0])


def test_time_zones_may_be_hours_offsets_or_names():
    zones = ["-5", "UTC+05:30", "Asia/Tokyo", "utc", "GMT-0:30", None, "+0545", "3,5"]
    hours = make_pool(dict.fromkeys("abcdefgh", "x"), timezone=zones).numbers("timezone")
    np.testing.assert_array_equal(hours, [-5, 5.5, 9, 0, -0.5, np.nan, 5.75, 3.5])
    with pytest.raises(DataError, match="'a' has the timezone 'Mars/Base'"):
        make_pool({"a": "x"}, timezone=["Mars/Base"]).numbers("timezone")


@pytest.mark.parametrize(
    ("experts", "ties", "message"),
    [
        ("id,skills,price\na,x,1\nb,y,-2\n", "a,b,1", "row 3: '-2' in column 'price' is out"),
        ("id,skills,timezone\na,x,1\nb,y,PST\n", "a,b,1", "row 3: unknown time zone 'PST'"),
        ("id,skills,lat\na,x,91\nb,y,0\n", "a,b,1", "row 2: '91' in column 'lat' is out"),
        ("id,skills\na,x\nb,y\n", "a,b,1\nb,a,-1", "row 3: '-1' in column 'cost' is out"),
        ("id,skills\nanna,x\nb,y\n", "b,ana,1", "row 2: 'ana' is not among.*did you mean 'anna'"),
    ],
)
def test_bad_tables_name_the_row(write, experts, ties, message):
    with pytest.raises(DataError, match=message):
        read_pool(write("e.csv", experts), write("t.csv", f"source,target,cost\n{ties}\n"))


def test_a_huge_team_gives_its_skills_to_all_and_ties_nobody():
    everybody = [f"p{number}" for number in range(10_000)]
    rows = {
        "id": ["pair", "all hands"],
        "skills": [["welding"], ["safety"]],
        "members": [everybody[:2], everybody],
        "year": [2020, 2021],
    }
    pool = pool_from_teams(Teams.from_tables(pa.table(rows)))
    assert np.diff(pool.levels.indptr).tolist() == [10_000, 2]
    assert pool.network.cost.tolist() == [0, 0]


def test_a_short_table_keeps_the_others_names_roles_and_working_time(past, write):
    known = {
        "id": ["a", "b"],
        "name": ["Ann", "Bo"],
        "role": [["Lead"], ["Dev"]],
        "capacity": [0.5, 1],
    }
    table = write("e.csv", "Employee ID,Job title,FTE,Leaving date\nb,Lead,80%,2127-01-31\n")
    pool = with_attributes(pool_from_teams(past.with_experts(pa.table(known))), table)
    assert pool.attributes["name"].to_pylist()[:2] == ["Ann", "Bo"]
    assert pool.numbers("capacity")[:2].tolist() == [0.5, 0.8]
    assert pool.roles.usual_for([0, 1, 2]) == ["Lead", "Lead", None]


def test_a_table_may_name_people_and_leaves_the_others_prices_alone(past, write):
    known = {
        "id": ["a", "b", "c", "d"],
        "name": ["Ann Ng", "Bo", "Cy", "Cy"],
        "price": [1, 2, 3, 4],
    }
    pool = pool_from_teams(past.with_experts(pa.table(known)))
    amended = with_attributes(pool, write("e.csv", 'Name,Day rate\n"Ng, Ann",9.5\nB,\nnew,7\n'))
    np.testing.assert_array_equal(amended.numbers("price"), [9.5, 2, 3, 4, np.nan, 7])
    for rows, message in ("Cy,1", "may be 'c' or 'd'"), ("a,1\nAnn Ng,2", "are one person"):
        with pytest.raises(DataError, match=message):
            with_attributes(pool, write("e.csv", f"id,price\n{rows}\n"))


def test_a_misspelt_name_in_a_table_gets_a_hint(past, write, caplog):
    pool = pool_from_teams(past.with_experts(pa.table({"id": ["a"], "name": ["Rosa Müller"]})))
    with_attributes(pool, write("e.csv", "Name,Leaving date\nRosa Mueller,2127-05-15\n"))
    assert "took 'Rosa Mueller' (did you mean 'Rosa Müller'?) to be new" in caplog.text


def test_a_cell_that_joins_known_roles_gives_each_of_them():
    cells = ["Engineer", "Manager", "engineer / Manager", "UX/UI Designer", "R&D, Engineer"]
    roles = make_pool(dict.fromkeys("abcde", "x"), role=cells).roles
    assert roles.names.ids == ("Engineer", "Manager", *cells[3:])
    assert (roles.shares_of("manager") > 0).tolist() == [False, True, True, False, False]
