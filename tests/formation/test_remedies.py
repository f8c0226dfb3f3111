import json
import pickle
from collections import Counter

import numpy as np
import pytest

from gnnteam.formation.remedies import NoTeamError
from gnnteam.runs.composing import Composer
from tests.formation.pools import EXAMPLES, day, random_pool, with_calendars

TASK = ["python", "design", "security", "statistics"]


@pytest.fixture(scope="module")
def office():
    return Composer.open(experts=EXAMPLES / "experts.csv", ties=EXAMPLES / "ties.csv")


def refusal_of(composer, **keywords):
    with pytest.raises(NoTeamError) as caught:
        composer.form(**keywords)
    return caught.value


def hard_request(rng, pool):
    ids = rng.permutation(pool.experts.ids).tolist()
    rules = {
        "skills": [*pool.skills.ids, str(rng.choice(["s00", "cobol"]))],
        "objectives": {str(rng.choice(["price", "size", "steiner"])): 1},
        "budget": float(rng.choice([0, 2, 9])),
        str(rng.choice(["size", "min_size", "max_size"])): int(rng.choice([1, 2, 5, 9])),
        "limits": {str(rng.choice(["diameter", "timezone", "size"])): 1},
        "with_members": ids[:2],
        "without": ids[1 : rng.integers(2, 5)],
        "apart": [ids[:2], ids[3:6]],
        "holders": {str(rng.choice(["S0", "*"])): 3},
        "min_level": {str(rng.choice(["S1", "*"])): 4},
        "quotas": [{"attribute": "location", "value": "north", "least": int(rng.integers(1, 5))}],
        "where": {"regions": ["north"]},
        "max_load": 2,
        "solver": "rarest-first",
        "replace": ids[5],
    }
    chance = rng.choice([0.12, 0.3])
    request = {k: v for k, v in rules.items() if rng.random() < chance}
    if rng.random() < 0.3:
        request |= {"start": str(day(3)), "end": str(day(7))}
    if rng.random() < 0.4 and not request.keys() & {"size", "max_size", "limits"}:
        request["roles"] = str(rng.choice(["lead", "lead=2; art=2", "dev=3"]))
    return {"skills": pool.skills.ids} | request


def test_every_remedy_gives_a_team_and_every_refusal_has_one():
    kinds = Counter()
    for seed in range(100):
        rng = np.random.default_rng(seed)
        composer = Composer(with_calendars(rng, random_pool(rng, 6, 3, skill_chance=0.35)))
        request = hard_request(rng, composer.pool)
        try:
            composer.form(**request, top=1)
        except NoTeamError as error:
            remedies = json.loads(json.dumps(error.to_dict()))["remedies"]
            assert remedies, request
            for remedy in remedies:
                assert remedy["text"] in str(error)  # noqa: PT017
                assert composer.form(**request | remedy["changes"], top=1).teams, (request, remedy)
                kinds.update(each["kind"] for each in (remedy, *remedy["parts"]))
    assert kinds.keys() >= {
        *("budget", "max-size", "min-size", "limit", "quota", "unpin", "readmit", "apart"),
        *("holders", "min-level", "place", "max-load", "objective", "several"),
        *("drop-skill", "respell-skill", "role", "start", "allocation", "period", "replace"),
    }


def test_the_place_is_named_and_a_skill_is_dropped_only_if_that_is_enough(office):
    error = refusal_of(office, skills=TASK, where={"regions": "Lisbon"}, objectives={"size": 1})
    assert (error.cause.kind, error.remedies[0].changes) == ("too-few-holders", {"where": None})
    assert error.remedies[1].skills == error.cause.skills


def test_only_the_excluded_person_who_is_needed_is_readmitted(office):
    error = refusal_of(office, skills=["design"], without=["ana", "chen", "hana", "lev", "eli"])
    [remedy] = error.remedies
    assert (remedy.kind, len(remedy.experts), len(remedy.changes["without"])) == ("readmit", 1, 4)


def test_two_faults_get_one_remedy_that_mends_both_and_no_more(office):
    error = refusal_of(office, skills=TASK, budget=100, min_level={"design": 9}, max_load=99)
    [remedy] = error.remedies
    assert {part.kind for part in remedy.parts} == {"min-level", "budget"}
    assert remedy.changes["min_level"] == {"design": 3}


def test_a_refusal_crosses_a_pipe(office):
    error = refusal_of(office, skills=TASK, budget=100)
    assert pickle.loads(pickle.dumps(error)).to_dict() == error.to_dict()
    assert (error.remedies[0].value, error.remedies[0].changes["budget"]) == (250, 250)
