"""Both solvers against a definition of the objective in sets and exact fractions."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from gnnteam.diversity import Pool, diverse_team, solvers
from gnnteam.errors import ConfigError, InfeasibleError


class Case:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        ids = [f"i{number}" for number in rng.permutation(9)]
        self.traits = {id_: {t for t in "abcde" if rng.random() < 0.45} for id_ in ids}
        self.roles = {id_: "xyz"[number % 3] for number, id_ in enumerate(ids)}
        self.relevance = dict(zip(ids, [0, 4, *rng.integers(0, 5, 7).tolist()], strict=True))
        self.pool = Pool.of(self.traits, roles=self.roles, relevance=self.relevance)
        self.size = int(rng.integers(1, 7))
        self.weights = {t: int(rng.integers(0, 4)) for t in self.pool.trait_vocabulary.ids}
        self.request = {
            "index": ("pairwise", "pairwise", "overall")[seed % 3],
            "weights": self.weights,
            "relevance_weight": float(rng.choice([0, 0, 0.25])),
            "include": ids[: rng.integers(0, min(self.size, 2) + 1)],
            "quotas": {"x": (int(rng.integers(0, 3)), 2), "y": (0, int(rng.integers(0, 3)))},
        }

    def weight(self, traits):
        return sum(self.weights[trait] for trait in traits)

    def jaccard(self, members):
        sets = [self.traits[member] for member in members]
        union = self.weight(set.union(*sets))
        return Fraction(self.weight(set.intersection(*sets)), union) if union else 1

    def key(self, team):
        groups = list(combinations(team, 2)) if self.request["index"] == "pairwise" else [team]
        index = Fraction(sum(map(self.jaccard, groups)), len(groups)) if len(team) > 1 else 0
        share = Fraction(self.request["relevance_weight"])
        relevance = Fraction(sum(self.relevance[member] for member in team), 4 * len(team))
        union = self.weight(set().union(*(self.traits[member] for member in team)))
        return (1 - share) * index - share * relevance, -union, sorted(team)

    def valid_teams(self):
        return [
            team
            for team in combinations(sorted(self.traits), self.size)
            if set(self.request["include"]) <= set(team)
            and all(
                least <= sum(self.roles[member] == role for member in team) <= most
                for role, (least, most) in self.request["quotas"].items()
            )
        ]


@pytest.mark.parametrize("seed", range(60))
def test_against_brute_force(seed, monkeypatch):
    monkeypatch.setattr(solvers, "BATCH", 11)
    case = Case(seed)
    teams = case.valid_teams()
    if not teams:
        with pytest.raises(InfeasibleError):
            diverse_team(case.pool, case.size, **case.request)
        return
    cost, _, members = min(map(case.key, teams))
    best = diverse_team(case.pool, case.size, solver="exhaustive", **case.request)
    assert (best.members, best.cost) == (members, pytest.approx(float(cost)))

    found = diverse_team(case.pool, case.size, solver="iterated", starts=1, **case.request)
    assert tuple(found.members) in teams
    assert found.cost == pytest.approx(float(case.key(found.members)[0]))
    one_swap_away = [team for team in teams if len(set(team) - set(found.members)) <= 1]
    assert found.members == min(map(case.key, one_swap_away))[2]


@pytest.mark.parametrize("seed", range(12))
def test_without_swaps_it_is_the_plain_iterated_recommendation(seed):
    case = Case(seed)
    case.request |= {"include": [], "quotas": {}}
    team = min(map(case.key, combinations(case.traits, 2)))[2]
    while len(team) < 5:
        team = min(case.key([*team, item]) for item in case.traits if item not in team)[2]
    found = diverse_team(case.pool, 5, solver="iterated", starts=1, swaps=False, **case.request)
    assert found.members == team


def test_indexes_by_hand():
    pool = Pool.of({"p": "ab", "q": "bc", "r": "b"})
    assert diverse_team(pool, 3).jaccard == pytest.approx((1 / 3 + 1 / 2 + 1 / 2) / 3)
    assert diverse_team(pool, 3, index="overall").jaccard == pytest.approx(1 / 3)
    assert diverse_team(Pool.of({"p": [], "q": []}), 2).jaccard == 1


def test_a_planted_team_is_found_in_a_pool_too_large_to_enumerate():
    rng = np.random.default_rng(0)
    crowd = {f"c{n}": ["common", *map(str, rng.choice(12, 3, replace=False))] for n in range(300)}
    planted = {f"p{n:02}": [str(n), f"rare{n}"] for n in range(12)}
    pool = Pool.of(crowd | planted)
    team = diverse_team(pool, 12)
    assert (team.members, team.jaccard, team.solver) == (list(planted), 0, "iterated")
    with pytest.raises(ConfigError, match="use --solver iterated"):
        diverse_team(pool, 12, solver="exhaustive")


@pytest.mark.parametrize(
    ("size", "request_", "error", "message"),
    [
        (4, {}, ConfigError, "cannot be made from 3"),
        (0, {}, ConfigError, "from 1 to"),
        (1, {"include": ["ann", "bob"]}, ConfigError, "2 items are pinned"),
        (2, {"include": ["anne"]}, ConfigError, "did you mean 'ann'"),
        (2, {"weights": {"z": 1}}, ConfigError, "no trait 'z'"),
        (2, {"weights": {"a": -1}}, ConfigError, "weight of 'a'"),
        (2, {"relevance_weight": 0.5}, ConfigError, "--relevance"),
        (2, {"quotas": {"gard": 1}}, ConfigError, "did you mean 'guard'"),
        (2, {"quotas": {"centre": 2}}, InfeasibleError, "only 1 items"),
        (2, {"quotas": {"guard": 2, "centre": 1}}, InfeasibleError, "at least 3"),
        (3, {"quotas": {"guard": 1}}, InfeasibleError, "at most 2"),
        (2, {"quotas": {"guard": 1}, "include": ["ann", "bob"]}, InfeasibleError, "remove a pin"),
    ],
)
def test_bad_requests(size, request_, error, message):
    roles = {"ann": "guard", "bob": "Guard", "cy": "centre"}
    with pytest.raises(error, match=message):
        diverse_team(Pool.of(dict.fromkeys(roles, "a"), roles=roles), size, **request_)


def test_relevance_of_any_finite_size_is_scaled():
    worth = {"a": -1e308, "b": 0, "c": 1e308}
    team = diverse_team(Pool.of({id_: [id_] for id_ in worth}, relevance=worth), 2)
    assert (team.members, team.cost) == (["b", "c"], -0.375)
