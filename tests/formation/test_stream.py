import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from gnnteam.errors import DataError
from gnnteam.formation import Quota, Request, Stream, StreamState, staff_tasks
from gnnteam.formation.solvers import default
from gnnteam.formation.stream.staffing import POLICIES
from tests.formation.oracle import Oracle
from tests.formation.pools import make_pool, random_pool

NO_RULES = Request(())


def random_tasks(rng, pool, count):
    return [(f"t{n}", tuple(rng.choice(pool.skills.ids, 3, replace=False))) for n in range(count)]


@pytest.mark.parametrize("policy", ["expload", "max-load", "sum-load"])
def test_identical_people_share_the_load_evenly(policy):
    stream = Stream(make_pool(dict.fromkeys("abc", "x")), NO_RULES, policy)
    for count in range(1, 41):
        stream.place(str(count), ("x",))
        assert stream.loads.max() == math.ceil(count / 3)
    assert stream.state.guess == 2


def test_expload_spares_the_generalist_whom_the_smallest_teams_overload():
    pool = make_pool({"all": "x y", "a": "x", "b": "y", "c": "x", "d": "y"})
    tasks = [(str(number), ("x", "y")) for number in range(30)]
    streams = staff_tasks(pool, NO_RULES, tasks, baselines=True, base=4)
    loads = {stream.policy: stream.summary()["max_load"] for stream in streams}
    assert (loads["size"], loads["max-load"]) == (30, 10)
    assert loads["expload"] <= 11


@pytest.mark.parametrize(
    "bound", ["diameter", "network-diameter", "steiner", "spanning-tree", "sum-distances"]
)
def test_a_task_is_refused_exactly_when_no_team_keeps_the_bound(bound):
    outcomes = set()
    for seed, policy in enumerate(POLICIES):
        rng = np.random.default_rng(seed)
        pool, rules = random_pool(rng, 7, 5, skill_chance=0.1), Request((), limits={bound: 1.1})
        stream, staffed = Stream(pool, rules, policy), Counter()
        for task, skills in random_tasks(rng, pool, 3):
            valid = Oracle(pool, replace(rules, skills=skills)).costs()
            placed = stream.place(task, skills)
            staff = placed.members + ([] if bound == "steiner" else placed.connectors)
            assert tuple(sorted(pool.experts.find(staff))) in valid if valid else placed.refusal
            staffed.update(staff)
            outcomes.add(bool(valid))
        assert stream.state.loads == staffed
    assert outcomes == {True, False}


def test_the_relaxed_diameter_may_reach_twice_the_bound():
    pool = make_pool({"a": "x", "b": "y", "hub": ""}, [("a", "hub", 1), ("hub", "b", 1)])
    rules = Request((), limits={"diameter": 1})
    assert "raise the limit on diameter to 2" in Stream(pool, rules).place("t", ("x", "y")).refusal
    assert Stream(pool, rules, relaxed=True).place("t", ("x", "y")).connectors == ["hub"]


def test_earlier_loads_and_the_load_limit_apply():
    pool = make_pool({"a": "x", "b": "x"}, load=[2, 1])
    stream = Stream(pool, Request((), max_load=2), base=1e300)
    assert stream.place("first", ("x",)).members == ["b"]
    assert "2 at the load limit" in stream.place("second", ("x",)).refusal


def test_a_limit_on_load_leaves_the_pools_mean_load_in_the_summary():
    stream = Stream(make_pool({"a": "x", "b": "y"}, load=[2, 7]), Request((), limits={"load": 3}))
    stream.place("first", ("x",))
    assert (stream.summary()["mean_load"], stream.summary()["mean_team_load"]) == (5, 2)


def test_a_resumed_stream_equals_an_unbroken_one(tmp_path):
    rng = np.random.default_rng(0)
    pool = random_pool(rng, 10, 5)
    tasks = random_tasks(rng, pool, 30)
    (whole,) = staff_tasks(pool, NO_RULES, tasks)
    staff_tasks(pool, NO_RULES, tasks[:17])[0].state.save(tmp_path / "state.json")
    (rest,) = staff_tasks(pool, NO_RULES, tasks[17:], StreamState.load(tmp_path / "state.json"))
    assert (rest.placements, rest.state) == (whole.placements[17:], whole.state)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1", "not a stream's state"),
        ("[]", "not a stream's state"),
        ('{"format_version": 1, "loads": {"a": -1}, "placed": [], "guess": 1}', "not a stream's"),
        ('{"format_version": 9}', "has format 9"),
    ],
)
def test_a_damaged_state_is_refused(tmp_path, text, message):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(DataError, match=message):
        StreamState.load(tmp_path / "state.json")


@pytest.mark.parametrize("tiny_pool", [15, 0])
def test_max_load_takes_the_lowest_highest_load_under_quotas_too(tiny_pool, monkeypatch):
    monkeypatch.setattr(default, "TINY_POOL", tiny_pool)
    rules = Request((), {"size": 1}, {"price": 20}, quotas=(Quota("location", "north", 2, 2),))
    for seed in range(3):
        rng = np.random.default_rng(seed)
        pool = random_pool(rng, 8, 4, skill_chance=0.3)
        stream = Stream(pool, rules, "max-load")
        for task, skills in random_tasks(rng, pool, 5):
            loads, valid = stream.loads.copy(), Oracle(pool, replace(rules, skills=skills)).costs()
            people = pool.experts.find(stream.place(task, skills).members)
            lowest = min((loads[list(team)].max() for team in valid), default=0)
            assert loads[people].max(initial=0) == lowest
