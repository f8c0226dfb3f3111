"""The base of the encoders that learn on the graph of past teams: its settings and features."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import torch
from pydantic import BeforeValidator, Field
from torch import Tensor, nn
from torch_geometric.data import HeteroData

from gnnteam.data.features import NodeType, numeric_columns, types_with_vectors
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError
from gnnteam.graph.aggregate import aggregate
from gnnteam.graph.build import add_nodes, build_graph
from gnnteam.graph.csr import Csr
from gnnteam.graph.neighbours import Neighbours
from gnnteam.graph.structures import Structure, check_structure
from gnnteam.models.encoders.features import FeatureProjection
from gnnteam.models.evidence.weighing import weigh_fields
from gnnteam.models.model import ContextConfig
from gnnteam.models.recency import decay
from gnnteam.models.towers.network import (
    INITIAL_SPREAD,
    SMALL_SPREAD,
    TowerConfig,
    TwoTowerModel,
    table,
)
from gnnteam.models.towers.terms import TERMS, Terms, TermSettings
from gnnteam.models.towers.votes import VOTES, VoteRule
from gnnteam.models.weights import Weights

logger = logging.getLogger(__name__)

# Among ``defaults``: an encoder as the field publishes it, which ranks by skills and a dot product.
AS_PUBLISHED = {"model": {"text": False, "context": [], "votes": False}}
# A text is read up to the longest length, or to less if all texts would pass the total.
LONGEST_TEXT, TOTAL_TEXT = 1500, 2**29
FEWEST_TERM_ROWS, TERM_ROWS_PER_TEAM, MOST_TERM_ROWS = 2**10, 8, 2**15
# Training lengthens the vectors of skills and words more than those of context values.
CONTEXT_EMPHASIS = 1.3
# The share of training requests that lose all their skills, their text and their context.
PART_DROPOUT = 0.25


def _listed(value: Any) -> Any:
    """A setting may be written ``a; b`` as well as ``[a, b]``."""
    return [item.strip() for item in value.split(";")] if isinstance(value, str) else value


class GraphConfig(ContextConfig, TowerConfig):
    """Settings that all graph encoders share."""

    structure: Structure = Field("stm", description="The graph: m, sm, stm or stml.")
    half_life: float | None = Field(
        None, gt=0, description="Years in which a team's edges lose half their weight."
    )
    features: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field(
        (), description="Numeric columns of the expert table to use as features."
    )
    vectors: Annotated[tuple[NodeType, ...] | None, BeforeValidator(_listed)] = Field(
        None, description="Node types whose given vectors are features; null takes all."
    )
    text: bool | None = Field(
        None, description="Read titles and descriptions; null does so if the teams have any."
    )
    context: Annotated[tuple[str, ...] | None, BeforeValidator(_listed)] = Field(
        None, description="The context columns that it reads; null takes all."
    )
    text_length: int | None = Field(
        None, gt=0, description="Characters read of a text; null is 1,500, or less on huge data."
    )
    term_rows: int | None = Field(
        None, gt=0, description="Vectors that words and context values share; null suits the data."
    )
    term_scales: tuple[float, float] | None = Field(
        None, description="Text's and context's first weight beside skills; null fits them."
    )
    votes: bool | None = Field(
        None, description="Add the votes of the nearest teams; null does so with the dot head."
    )
    most_voters: int = Field(
        200_000, gt=0, description="Only so many distinct past teams, the newest, can vote."
    )

    def check(self, teams: Teams) -> None:
        super().check(teams)
        check_structure(teams, self.structure)
        numeric_columns(teams, self.features)
        if self.votes and self.head != "dot":
            raise ConfigError("model.votes needs the dot head; leave one of the two settings out")
        if unknown := set(self.context or ()) - set(teams.context):
            raise ConfigError(
                f"model.context names {min(unknown)!r}, which is no context column; add it to "
                "--context"
            )

    def suited_to(self, teams: Teams) -> Self:
        usual_rows = np.clip(TERM_ROWS_PER_TEAM * len(teams), FEWEST_TERM_ROWS, MOST_TERM_ROWS)
        decided = {
            "text": self.text is not False and teams.has_texts,
            "context": teams.context if self.context is None else self.context,
            "text_length": self.text_length or min(LONGEST_TEXT, TOTAL_TEXT // len(teams)),
            "term_rows": self.term_rows or int(usual_rows),
            "votes": self.head == "dot" if self.votes is None else self.votes,
        }
        suited = self.model_copy(update=decided)
        if self.term_scales is None and (suited.text or suited.context):
            joint = weigh_fields(teams, bool(suited.text), suited.context or ())
            scales = joint.text**0.5, CONTEXT_EMPHASIS * joint.context**0.5
            suited = suited.model_copy(update={"term_scales": scales})
        suited = super(GraphConfig, suited).suited_to(teams)
        if self.place:
            suited = suited.model_copy(update={"structure": "stml"})
        return suited.model_copy(update={"vectors": suited._vectors_to_use(teams)})

    @property
    def terms(self) -> TermSettings | None:
        """None if it reads no text or context, and until it is suited to teams."""
        if not (self.term_rows and self.term_scales and (self.text or self.context)):
            return None
        return TermSettings(
            text_length=(self.text and self.text_length) or 0,
            context=self.context or (),
            rows=self.term_rows,
            text_scale=self.term_scales[0],
            context_scale=self.term_scales[1],
        )

    def table_rows(self, teams: Teams) -> int:
        return super().table_rows(teams) + (self.terms.rows if self.terms else 0)

    def readable_vectors(self) -> tuple[str, ...]:
        """The node types whose vectors can reach a score under these settings."""
        return ("skill", "expert", "location") if self.place else ("skill", "expert")

    def _vectors_to_use(self, teams: Teams) -> tuple[str, ...]:
        given, readable = types_with_vectors(teams), self.readable_vectors()
        for node_type, rows in ("team", teams.columns), ("expert", teams.experts):
            if "vector" in rows.column_names and rows["vector"].type == "string":
                logger.warning(
                    f"The {node_type}s' column 'vector' holds text, and is not used; to read it as "
                    f"numbers, give its file with --vectors {node_type}=FILE"
                )
        wanted = given if self.vectors is None else self.vectors
        for node_type in wanted:
            if node_type not in given:
                raise DataError(
                    f"{teams.name}: model.vectors names {node_type}, and no {node_type} of the "
                    f"training teams has a vector; give them with --vectors {node_type}=FILE"
                )
            if node_type not in readable:
                logger.warning(
                    f"The {node_type} vectors are not used: with model.structure={self.structure} "
                    f"and model.place={str(self.place).lower()}, {self.name} reads only those of "
                    f"{', '.join(readable)}"
                )
        return tuple(node_type for node_type in wanted if node_type in readable)


class GraphModel(TwoTowerModel):
    """A node's vector is its row of a learned table, plus a projection of its features.

    Attributes:
        graph: the training teams as a ``HeteroData`` on the model's device; see ``build_graph``.
        neighbours: the same edges as sparse rows, which is what a training step samples from.
        features: a projection for each node type that has ``x``, under the key ``TYPE_x``.
        terms: the teams' words and context values, if the model reads them.
        vote_numbers: the first fields of its ``VoteRule``, if near teams vote.
    """

    Config: ClassVar[type[GraphConfig]] = GraphConfig
    vote_numbers: Tensor

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__(config, teams, device, encoder)
        self.graph = self.make_graph().to(device)
        neighbours = Neighbours.of(self.graph, teams, device, self.edge_weights())
        self.neighbours = replace(neighbours, capacities=self.capacities)
        self.features = nn.ModuleDict()
        for node_type, nodes in self.graph.node_items():
            if "x" in nodes:
                # Like skills' own vectors, so that similar skills are alike from the first step.
                spread = INITIAL_SPREAD if node_type == "skill" else SMALL_SPREAD
                known = nodes.get("x_known", torch.ones_like(nodes.x, dtype=torch.bool))
                self.features[f"{node_type}_x"] = FeatureProjection(
                    nodes.x, known, config.size, spread
                )
        self.terms = Terms.of(teams, config.terms) if config.terms else None
        if self.terms:
            self.team_inputs = Csr.for_taking(self.terms.of_teams, device)
            self._rows_of_terms = Csr.from_scipy(self.terms.table_rows, device)
            self.term_table = table(config.term_rows, config.size)
        if config.votes:
            rule = VoteRule(recency=0) if np.isnan(teams.years).all() else VoteRule()
            # In float64, which a run stores as it is.
            self.register_buffer("vote_numbers", torch.tensor(rule[:3], dtype=torch.float64))

    def input_vectors(self) -> Tensor:
        skills = self.skill_vectors()
        if self.terms is None:
            return skills
        return torch.cat([skills, aggregate(self._rows_of_terms, self.term_table)])

    def kept_inputs(self, requests: Csr) -> Tensor:
        """Whole parts are dropped too, since a real request may lack any of them."""
        kept = super().kept_inputs(requests)
        if self.terms is None:
            return kept
        first_word = self.teams.num_skills
        is_value = requests.col >= first_word + self.terms.num_words
        parts = (requests.col >= first_word).long() + is_value
        has_part = torch.rand(len(requests), 3, device=self.device) >= PART_DROPOUT
        return kept & has_part[requests.row, parts]

    def set_vote_rule(self, rule: VoteRule) -> None:
        self.vote_numbers.copy_(self.vote_numbers.new_tensor(rule[:3]))

    def weights(self) -> Weights:
        weights, config = super().weights(), self.config
        tensors, settings = dict(weights.tensors), dict(weights.settings)
        if self.terms:
            tensors[TERMS], settings[TERMS] = (
                self.term_table.detach().half(),
                config.terms.model_dump(mode="json"),
            )
        if config.votes:
            rule = VoteRule(*self.vote_numbers.tolist())
            rule = rule._replace(most_voters=config.most_voters, outcomes=config.outcomes)
            settings[VOTES] = rule._asdict()
        return replace(weights, tensors=tensors, settings=settings)

    def make_graph(self) -> HeteroData:
        """The graph to learn on. Override it to set ``x`` of a node type to your own features."""
        config, vectors = self.config, self.config.vectors or ()
        graph = build_graph(
            self.teams,
            config.structure,
            self.edge_weights(),
            features=config.features,
            vectors=vectors,
        )
        if "skill" in vectors and "skill" not in graph.node_types:  # Requests still have skills.
            add_nodes(graph, self.teams, "skill", (), vectors)
        return graph

    def edge_weights(self) -> np.ndarray:
        """What each team adds to the weight of its edges: less if it is old, none if it failed."""
        weights = decay(self.teams.years, self.config.half_life)
        return weights * (self.teams.outcomes >= 0) if self.config.outcomes else weights

    def feature_vectors(self, node_type: str, nodes: Tensor | None = None) -> Tensor | None:
        key = f"{node_type}_x"
        return self.features[key](nodes) if key in self.features else None

    def node_vectors(self, node_type: str, nodes: Tensor | None = None) -> Tensor:
        """``[nodes, size]``: the vectors from which skills, experts or locations start."""
        rows = self.tables[node_type] if nodes is None else self.read_rows(node_type, nodes)
        return self.plus_features(rows, node_type, nodes)

    def plus_features(self, vectors: Tensor, node_type: str, nodes: Tensor | None = None) -> Tensor:
        """The ``vectors`` of ``nodes``, plus the projection of their features if they have any."""
        features = self.feature_vectors(node_type, nodes)
        return vectors if features is None else vectors + features.to(vectors.dtype)

    def place_vectors(self) -> Tensor | None:
        return self.node_vectors("location") if self.config.place else None

    def nodes_of_teams(self) -> dict[str, Csr]:
        return self.neighbours.team_nodes | super().nodes_of_teams()

    def rate_of(self, name: str) -> float:
        return 1.0 if name.startswith("features.") else super().rate_of(name)

    def inherit(self, older: Mapping[str, Tensor]) -> None:
        older = {**self.features.state_dict(prefix="features."), **older}
        for key, projection in self.features.items():
            assert isinstance(projection, FeatureProjection)
            what = f"{self.teams.name}: the {key.removesuffix('_x')}s' features"
            projection.inherit(older, f"features.{key}.", what)
        super().inherit(older)
