import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pytest
import torch
from scipy.sparse import csr_array, diags_array

import gnnteam
from gnnteam.data.features import add_vectors
from gnnteam.errors import DataError, GnnteamError
from gnnteam.graph.capacities import Capacities
from gnnteam.graph.neighbours import Neighbours
from gnnteam.graph.search.skill_sets import SkillSets
from tests.similarity import similarities

CPU = torch.device("cpu")
TEAMS = gnnteam.Teams.from_tables(
    pa.table(
        {
            "id": ["t0", "t1", "t2"],
            "skills": [["a", "b"], ["a"], []],
            "members": [["x", "y"], ["x", "y"], ["y"]],
            "location": ["Oslo", None, "Lima"],
        }
    ),
    pa.table({"id": ["zoe"]}),
)


def edges(graph, source, target):
    store = graph[source, "to", target]
    return dict(
        zip(map(tuple, store.edge_index.T.tolist()), store.edge_weight.tolist(), strict=True)
    )


def test_each_structure_has_the_edges_worked_out_by_hand():
    m, sm, stm, stml = (gnnteam.build_graph(TEAMS, name) for name in ("m", "sm", "stm", "stml"))
    assert all(graph.validate() for graph in (m, sm, stm, stml))
    assert edges(m, "expert", "expert") == {(0, 1): 2, (1, 0): 2}
    assert edges(sm, "skill", "expert") == {(0, 0): 2, (0, 1): 2, (1, 0): 1, (1, 1): 1}
    assert set(edges(stm, "team", "expert")) == {*product((0, 1), (0, 1)), (2, 1)}
    assert set(edges(stm, "team", "skill")) == {(0, 0), (0, 1), (1, 0)}
    assert set(edges(stml, "location", "team")) == {(0, 0), (1, 2)}
    assert stml.num_nodes_dict == {"team": 3, "skill": 2, "expert": 3, "location": 2}


def test_nodes_carry_ids_time_and_the_features_asked_for():
    teams = replace(TEAMS, columns=TEAMS.columns.append_column("year", [[2020, None, 2022]]))
    teams = teams.with_experts(pa.table({"id": ["x", "zoe"], "level": [2, 5], "age": [30, 40]}))
    teams = add_vectors(teams, "skill", [[1, 2]], ["b"])
    graph = gnnteam.build_graph(teams, "stml", features=["level"]).to("cpu")
    assert {name: ids.tolist() for name, ids in graph.id_dict.items()} == {
        "team": ["t0", "t1", "t2"],
        "skill": ["a", "b"],
        "expert": ["x", "y", "zoe"],
        "location": ["Oslo", "Lima"],
    }
    assert graph["team"].time.tolist() == [2020, 0, 2022]
    features = {name: x.tolist() for name, x in graph.x_dict.items()}
    assert features == {"skill": [[0, 0], [1, 2]], "expert": [[2], [0], [5]]}
    assert graph["expert"].x_known.flatten().tolist() == [True, False, True]
    assert graph.subgraph({"expert": torch.tensor([0, 2])})["expert"].id.tolist() == ["x", "zoe"]


def test_a_huge_team_has_an_edge_per_seat_or_is_refused():
    members = [[str(number) for number in range(10_000)]]
    teams = gnnteam.Teams.from_tables(
        pa.table({"id": ["t"], "skills": [["a"]], "members": members})
    )
    assert all(gnnteam.build_graph(teams, name).num_edges <= 20_002 for name in ("sm", "stm"))
    with pytest.raises(DataError, match=r"'t' has 10,000 members.*model\.structure=stm"):
        gnnteam.build_graph(teams, "m")


def test_stml_needs_locations():
    with pytest.raises(DataError, match="no team with a location"):
        gnnteam.build_graph(replace(TEAMS, columns=TEAMS.columns.select(["id"])), "stml")


@pytest.mark.parametrize("structure", ["m", "sm", "stm", "stml"])
def test_hiding_teams_equals_never_knowing_their_members(small_teams, structure):
    hidden = torch.arange(0, len(small_teams), 7).repeat(2)
    shown = np.arange(len(small_teams)) % 7 > 0
    members = csr_array(diags_array(shown.astype("f")) @ small_teams.members)
    graphs = [
        Neighbours.of(gnnteam.build_graph(t, structure), t, CPU)
        for t in (small_teams, replace(small_teams, members=members))
    ]
    for capacities in Capacities().eval(), Capacities():
        graph = replace(graphs[0], capacities=capacities).hiding(hidden)
        for edge_type, expected in graphs[1].adjacency.items():
            assert torch.equal(graph.visible(edge_type).to_dense(), expected.to_dense())


def test_a_block_holds_its_targets_edges_and_sampling_thins_only_busy_ones(small_teams):
    torch.manual_seed(0)
    graph, edge_type = (
        Neighbours.of(gnnteam.build_graph(small_teams), small_teams, CPU),
        ("team", "to", "expert"),
    )
    experts = torch.arange(small_teams.num_experts)
    whole, sampled = graph.block(edge_type, experts), graph.block(edge_type, experts, fan_out=5)
    np.testing.assert_array_equal(
        whole.adjacency.to_dense(), small_teams.members.T.toarray()[:, whole.sources]
    )
    busy = whole.adjacency.lengths > 5
    assert torch.equal(sampled.adjacency.lengths[~busy], whole.adjacency.lengths[~busy])
    assert sampled.adjacency.lengths[busy].float().mean() == 5


def test_a_sample_of_weighted_and_partly_hidden_edges_is_unbiased(small_teams):
    torch.manual_seed(0)
    weights, edge_type = np.linspace(0, 1, len(small_teams)) ** 3, ("skill", "to", "expert")
    built = gnnteam.build_graph(small_teams, "sm", weights)
    graph = Neighbours.of(built, small_teams, CPU, weights).hiding(torch.arange(500, 560))
    graph, experts = replace(graph, capacities=Capacities()), torch.arange(20)
    block = graph.block(edge_type, experts.repeat(500), fan_out=4)
    means = block.adjacency.to_dense().view(500, 20, -1).mean(0)
    expected = graph.visible(edge_type).to_dense()[experts][:, block.sources]
    assert not means[expected == 0].any()
    assert ((means - expected).abs() <= 0.03 * expected.sum(1, keepdim=True)).all()


@pytest.mark.parametrize("length_power", [0.25, 0.5])
def test_nearest_skill_sets_have_the_similarities_of_the_definition(small_teams, length_power):
    past, asked = small_teams.take(np.arange(500)), small_teams.skills[500:530]
    sets = SkillSets(past.skills, past.members, np.ones(500, "f"), length_power, CPU)
    found = sets.nearest(sets.search(sets.counts.weigh(asked)), 5).similarities
    dense = past.skills.toarray()
    expected = similarities(asked.toarray(), np.unique(dense, axis=0), dense, length_power)
    np.testing.assert_allclose(found, -np.sort(-expected)[:, :5], atol=1e-5)


@pytest.mark.parametrize("structure", ["m", "stml"])
def test_dgl_keeps_every_node_edge_and_feature(structure):
    dgl = pytest.importorskip("dgl")
    graph = gnnteam.build_graph(add_vectors(TEAMS, "expert", [[1], [2], [3]]), structure)
    graph["expert"].id[0] = "Łukasz 王"
    converted = gnnteam.to_dgl(graph)
    assert isinstance(converted, dgl.DGLGraph)
    assert converted.num_nodes("expert") == 3  # The last has no edge.
    edge_type = graph.edge_types[0]
    assert converted.num_edges(edge_type) == graph[edge_type].num_edges
    back = gnnteam.from_dgl(converted)
    assert back.num_nodes_dict == graph.num_nodes_dict
    assert torch.equal(back["expert"].x, graph["expert"].x)
    assert all(back[name].id.tolist() == ids.tolist() for name, ids in graph.id_dict.items())
    assert all(edges(back, s, t) == edges(graph, s, t) for s, _, t in graph.edge_types)


def test_a_dgl_that_does_not_load_gets_a_remedy(tmp_path, monkeypatch):
    (tmp_path / "dgl.py").write_text("raise FileNotFoundError('Cannot find graphbolt')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "dgl", raising=False)
    with pytest.raises(GnnteamError, match=r"graphbolt.*dgl==1\.1\.3"):
        gnnteam.to_dgl(gnnteam.build_graph(TEAMS))
