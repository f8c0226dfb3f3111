"""Training for every model that scores a bag of skills against a vector per expert."""

import logging
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import torch
from pydantic import AfterValidator, Field
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.graph.aggregate import aggregate, normalise_rows, unit_bags
from gnnteam.graph.capacities import Capacities
from gnnteam.graph.csr import Csr
from gnnteam.graph.neighbours import distinct
from gnnteam.models.calibration import Kind
from gnnteam.models.model import PLACE_DROPOUT, Answered, ModelConfig, NeuralModel, Step
from gnnteam.models.registry import HEADS, make_scorer
from gnnteam.models.towers.boldness import BOLDNESS, fit_boldness
from gnnteam.models.towers.cold_start import cold_start_tensors
from gnnteam.models.towers.heads import Head
from gnnteam.models.towers.scorer import located
from gnnteam.models.weights import Weights

logger = logging.getLogger(__name__)

WIDTH_STEP = 128
INITIAL_SCALE = 16
INITIAL_SPREAD = 0.05
# A vector that starts this small counts for little until it has been trained.
SMALL_SPREAD = 0.005
# Every request passes through a shared layer, but few touch a given row of a table.
SHARED_RATE = 0.1
EXPERTS_AT_ONCE = 2**13
# In this share of steps an expert is known by their features alone, as a newcomer is.
HISTORY_DROPOUT = 0.2
# What an expert's declared skills count for, beside 1 for past teams.
DECLARED_WEIGHT = 0.3


class TowerConfig(ModelConfig):
    """Settings of a model with a vector for each skill and each expert."""

    size: int = Field(256, gt=0, le=4096, description="Width of skill and expert vectors.")
    head: Annotated[str, AfterValidator(HEADS.check)] = Field(
        "dot", description="What scores a request and an expert: dot, mlp or your own."
    )
    skill_dropout: float = Field(
        0.1, ge=0, lt=1, description="Share of a training request's skills left out."
    )
    max_table_values: int | None = Field(
        2**25, gt=0, description="Narrows vectors, to no less than 128, to keep tables this small."
    )
    sparse_from: int | None = Field(
        2**18, gt=0, description="From so many experts or teams, a step moves only those it reads."
    )

    def suited_to(self, teams: Teams) -> Self:
        if self.max_table_values is None:
            return self
        room = self.max_table_values // self.table_rows(teams)
        size = min(self.size, max(1, room // WIDTH_STEP) * WIDTH_STEP)
        if size < self.size:
            logger.info("%s: vectors narrowed to %d by model.max_table_values", self.name, size)
        return self.model_copy(update={"size": size})

    def table_rows(self, teams: Teams) -> int:
        """How many vectors the model learns."""
        return teams.num_skills + teams.num_experts


@dataclass(frozen=True)
class TowerScores:
    """A batch's logits, on demand. Only the experts that the loss asks about are encoded."""

    members: Csr
    requests: Tensor
    encode_experts: Callable[[Tensor], Tensor]
    head: Head

    def against(self, experts: Tensor) -> Tensor:
        return self.head(self.requests, self.encode_experts(experts))

    def pairs(self, requests: Tensor, experts: Tensor) -> Tensor:
        needed, places = distinct(experts, self.members.width)
        vectors = self.encode_experts(needed).index_select(0, places)
        return self.head.pairs(self.requests.index_select(0, requests), vectors)


def table(rows: int, size: int, spread: float = INITIAL_SPREAD) -> nn.Parameter:
    """A learned vector for each node of one kind."""
    return nn.Parameter(torch.randn(rows, size) * spread)


def request_vectors(sums: Tensor, skills: Csr, prior: Tensor) -> Tensor:
    """Unit vectors from the ``sums`` of skill vectors. ``prior`` stands in for no skill at all."""
    empty = skills.lengths[:, None] == 0
    return functional.normalize(torch.where(empty, prior.to(sums.dtype), sums), dim=1)


class TwoTowerModel(NeuralModel):
    """A request's vector is the sum of its skills' vectors, so a new request needs no training.

    A subclass says where skill and expert vectors come from. An expert who was on no team has only
    their features and declared skills, and without those is ranked last.

    Attributes:
        tables: a learned vector for each node, by node type. The subclass adds them.
        on_team: a buffer for ``skill`` and for ``expert``, with a 1 for those that some team has.
        team_inputs: team x input. The inputs are the skills, to which a subclass may add others.
        capacities: takes rows of sparse matrices so that every step has the same shapes.
        boldness: ``[kinds, 1]`` factors on the chances, for each ``Kind`` of request.
    """

    Config: ClassVar[type[TowerConfig]] = TowerConfig
    boldness: Tensor

    def __init__(
        self, config: Any, teams: Teams, device: torch.device, encoder: Weights | None = None
    ) -> None:
        super().__init__(config, teams, device, encoder)
        self.team_skills = Csr.from_scipy(teams.skills, device)
        self.team_inputs = self.team_skills
        self.team_members = Csr.from_scipy(weighted_members(teams), device)
        self.declared = Csr.from_scipy(teams.declared, device)
        self.capacities, self.on_team = Capacities(), nn.Module()
        for node_type, nodes in ("skill", self.team_skills), ("expert", self.team_members):
            # Not booleans, which callbacks that average weights cannot take.
            marks = nodes.col.bincount(minlength=nodes.width).clamp(max=1).float()
            self.on_team.register_buffer(node_type, marks)
        self._has_newcomers = not self._on_team("expert").all()
        self.prior = nn.Parameter(torch.randn(config.size) * INITIAL_SPREAD)
        self.log_scale = nn.Parameter(torch.tensor(math.log(INITIAL_SCALE)))
        self.head = HEADS.load(config.head)(config.size)
        self.tables = nn.ParameterDict()
        # In float64, which a run stores as it is.
        self.register_buffer("boldness", torch.ones(len(Kind), 1, dtype=torch.float64))

    @abstractmethod
    def skill_vectors(self) -> Tensor:
        """``[skills, size]``: the vectors of all skills."""

    @abstractmethod
    def expert_vectors(self, experts: Tensor, skills: Tensor, hidden: Tensor) -> Tensor:
        """``[experts, size]``, of any length.

        Args:
            experts: the numbers of the experts to encode.
            skills: what ``input_vectors`` returned in this step.
            hidden: rows of the teams being predicted, whose members must not be used.
        """

    def input_vectors(self) -> Tensor:
        """``[inputs, size]``: the vectors of all skills, and then those of any other inputs."""
        return self.skill_vectors()

    def kept_inputs(self, requests: Csr) -> Tensor:
        """Marks the entries of some training requests that dropout leaves."""
        return torch.rand_like(requests.values) >= self.config.skill_dropout

    def place_vectors(self) -> Tensor | None:
        """``[locations, size]``, if the request's place informs the model."""
        return None

    def feature_vectors(self, node_type: str, nodes: Tensor | None = None) -> Tensor | None:
        """``[nodes, size]`` from features alone, if nodes of this type have any."""
        return None

    @property
    def sparse_tables(self) -> list[str]:
        """The names of the parameters whose gradients ``read_rows`` makes sparse."""
        return [
            f"tables.{kind}" for kind, each in self.tables.items() if self._is_sparse(kind, each)
        ]

    def read_rows(self, node_type: str, nodes: Tensor, vectors: Tensor | None = None) -> Tensor:
        """Rows of a type's table, or of ``vectors`` that stand for it."""
        vectors = self.tables[node_type] if vectors is None else vectors
        if self._is_sparse(node_type, vectors):
            return functional.embedding(nodes, vectors, sparse=True)
        return vectors.index_select(0, nodes)

    def _is_sparse(self, node_type: str, vectors: Tensor) -> bool:
        # A step reads the tables of skills and locations whole.
        least = self.config.sparse_from or math.inf
        return node_type in ("expert", "team") and vectors.is_leaf and len(vectors) >= least

    def _on_team(self, node_type: str) -> Tensor:
        return self.on_team.get_buffer(node_type) > 0.5

    @cached_property
    def _team_places(self) -> Tensor:
        return torch.tensor(self.teams.places[1], device=self.device)

    def forward(self, batch: Tensor) -> Step:
        skills = self.input_vectors()
        requests = self.capacities.take("requests", self.team_inputs, batch)
        # A dropped input keeps a trace, so that a request that loses them all stays itself.
        weights = requests.values * (self.kept_inputs(requests) + 1e-3)
        sums = aggregate(requests.with_values(weights), skills)
        vectors = request_vectors(sums, requests, self.prior)
        if (places := self.place_vectors()) is not None:
            dropped = torch.rand(len(batch), device=self.device) < PLACE_DROPOUT
            vectors = located(vectors, self._team_places[batch].masked_fill(dropped, -1), places)
        return Step(
            TowerScores(
                self.capacities.take("members", self.team_members, batch),
                vectors,
                lambda experts: self.scaled_experts(experts, skills, batch),
                self.head,
            )
        )

    def scaled_experts(self, experts: Tensor, skills: Tensor, hidden: Tensor) -> Tensor:
        """``expert_vectors`` as they are scored: of one learned length, or zero."""
        vectors = functional.normalize(self.expert_vectors(experts, skills, hidden), dim=1)
        has_history = self._on_team("expert").index_select(0, experts)[:, None]
        if len(hidden):  # Who has no team at all would tell a step who is not on the hidden ones.
            has_history = torch.ones_like(has_history)
        if (features := self.feature_vectors("expert", experts)) is not None:
            if self.training:
                dropped = torch.rand_like(has_history, dtype=torch.float32) < HISTORY_DROPOUT
                has_history = has_history & ~(dropped & features.any(dim=1, keepdim=True))
            vectors = vectors.where(has_history, _unit(features).to(vectors.dtype))
        elif self._has_newcomers:
            vectors = vectors * has_history
        if len(self.declared.col):
            bags = self.capacities.take("declared skills", self.declared, experts)
            declared = unit_bags(bags, skills[: self.declared.width])
            vectors = _unit(vectors + DECLARED_WEIGHT * declared).to(vectors.dtype)
        return vectors * self.log_scale.exp()

    def weights(self) -> Weights:
        inputs = self.input_vectors()
        skills = inputs[: self.teams.num_skills]
        everyone = torch.arange(self.teams.num_experts, device=self.device).split(EXPERTS_AT_ONCE)
        experts = torch.cat([self.scaled_experts(part, inputs, part[:0]) for part in everyone])
        # The row of a skill that nobody has used or declared is still random.
        in_use = self._on_team("skill").index_fill(0, self.declared.col, True)
        features = self.feature_vectors("skill")
        skills = skills.where(in_use[:, None], 0 if features is None else features.to(skills.dtype))
        tensors = {"skills": skills, "experts": experts, **self.head.state_dict(prefix="head.")}
        if (places := self.place_vectors()) is not None:
            tensors["places"] = places
        # Half precision halves a run's size, and costs no measurable accuracy.
        tensors = {name: tensor.half() for name, tensor in tensors.items()}
        tensors |= cold_start_tensors(self.teams, ranked_last=~experts.any(dim=1))
        settings = {"head": self.config.head, BOLDNESS: self.boldness.flatten().tolist()}
        return Weights("towers", tensors, settings)

    @torch.no_grad()
    def settle(self, valid: Sequence[Answered], keeps_order: bool = False) -> None:
        """Fit the chances to the members that the top tens find."""
        was_training = self.training
        weights = self.eval().weights()
        self.train(was_training)
        del weights.settings[BOLDNESS]
        fitted = fit_boldness(make_scorer(weights, self.teams, self.device), valid)
        self.boldness.copy_(self.boldness.new_tensor(fitted)[:, None])

    def nodes_of_teams(self) -> dict[str, Csr]:
        """A team x node matrix for each node type in ``tables``."""
        return {"skill": self.team_skills, "expert": self.team_members}

    def types_sharing_space(self, node_type: str) -> tuple[str, ...]:
        """The node types from whose vectors a new node of this type may start."""
        return (node_type,)

    @torch.no_grad()
    def inherit(self, older: Mapping[str, Tensor]) -> None:
        """Take over an older network's state.

        A node on its first team starts at the mean of the older nodes with which it shares one.
        """
        nodes_of = self.nodes_of_teams()
        tables = {name: vectors for name, vectors in self.tables.items() if name in nodes_of}
        is_new = {name: self._is_new(name, older) for name in tables}
        starts = {name: vectors[is_new[name]] for name, vectors in tables.items()}
        # A new skill's random start tells it from its neighbours. An expert's is only noise.
        if "expert" in starts:
            starts["expert"].normal_(std=SMALL_SPREAD)
        older = {"boldness": self.boldness, **older}  # Some stored runs have none.
        super().inherit({**older, **self.on_team.state_dict(prefix="on_team.")})
        for name, vectors in tables.items():
            vectors[is_new[name]] = starts[name]
            fresh = nodes_of[name].keep(is_new[name][nodes_of[name].col])
            rows = fresh.lengths.nonzero().squeeze(1)
            if not len(rows):
                continue
            teams_of_node = fresh.take(rows).transposition[0]
            kinds = [kind for kind in self.types_sharing_space(name) if kind in tables]
            for kind in kinds:
                others = nodes_of[kind].take(rows)
                of_teams = _mean(others.keep(~is_new[kind][others.col]), tables[kind])
                vectors += _mean(teams_of_node, of_teams) / len(kinds)

    def _is_new(self, node_type: str, older: Mapping[str, Tensor]) -> Tensor:
        """Marks the nodes that the older network lacked, or that have their first team."""
        is_new = torch.ones(len(self.tables[node_type]), dtype=torch.bool, device=self.device)
        known = len(older[f"tables.{node_type}"])
        is_new[:known] = False
        if (before := older.get(f"on_team.{node_type}")) is not None:
            is_new[:known] = self._on_team(node_type)[:known] & (before.to(self.device) < 0.5)
        return is_new

    def parameter_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        rates: dict[float, list[nn.Parameter]] = {}
        for name, parameter in self.named_parameters():
            rates.setdefault(self.rate_of(name), []).append(parameter)
        return [(parameters, rate) for rate, parameters in rates.items()]

    def rate_of(self, name: str) -> float:
        """The share of the learning rate for a parameter: less for a shared layer."""
        return SHARED_RATE if "." in name and "tables." not in name else 1.0


def _unit(vectors: Tensor) -> Tensor:
    """Rows of length one. A row of zeros stays so, and its gradient finite in half precision."""
    lengths = torch.linalg.vector_norm(vectors.float(), dim=1, keepdim=True)
    return vectors / lengths.where(lengths > 0, 1)


def _mean(neighbours: Csr, vectors: Tensor) -> Tensor:
    return neighbours.with_values(normalise_rows(neighbours, neighbours.values)) @ vectors
