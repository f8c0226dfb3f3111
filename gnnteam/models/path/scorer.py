"""Serving the path network, with an encoder for the experts outside a subgraph."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from gnnteam.data.teams import Teams
from gnnteam.graph.search.index_cache import indexes_at_once, shared
from gnnteam.models.evidence.seats import has_roles
from gnnteam.models.path.config import PathConfig
from gnnteam.models.path.cutting import cut_subgraphs
from gnnteam.models.path.index import PathIndex
from gnnteam.models.path.layers import VOTE_FLOOR, PathLayers
from gnnteam.models.path.subgraph import Subgraphs
from gnnteam.models.recency import team_ages, without_stray_years
from gnnteam.models.registry import make_scorer
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Embeddings, Scorer
from gnnteam.models.towers.codes import with_codes
from gnnteam.models.towers.scorer import by_skills_alone
from gnnteam.models.weights import Weights

# The encoder knows less than the subgraph, so no outsider passes the candidate in this place.
BEST_PLACE_OF_OUTSIDER = 20


class PathScorer(Scorer):
    """Candidates get the network's probabilities. The encoder shares out what is left."""

    calibrated = True
    completes_teams = True
    uses_declarations = True

    def __init__(self, weights: Weights, teams: Teams, device: torch.device) -> None:
        super().__init__(weights, teams, device)
        assert weights.encoder is not None
        self.config = PathConfig(**weights.settings["config"])
        self.uses_place = self.config.place
        self.uses_text, self.uses_context = bool(self.config.text), self.config.context
        self.uses_role = has_roles(teams)
        self.encoder = make_scorer(by_skills_alone(weights.encoder), teams, device)
        with torch.random.fork_rng([]):
            self.layers = PathLayers(self.config).requires_grad_(False)
        self.layers.to(device).load_state_dict(self.layers.upgraded(weights.tensors))
        dated = weights.settings["dated"]
        self._years = without_stray_years(teams.years) if dated else np.zeros(len(teams))
        self._span = np.nanmin(self._years), np.nanmax(self._years)
        self._indexes: dict[float, PathIndex] = {}
        self._building = Lock()

    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        def answer(index: PathIndex, graph: Subgraphs) -> tuple[Tensor, ...]:
            chances, outsiders = self.layers.chances(graph)
            if requests.roles is not None:
                before = chances.sum(1)
                chances = index.roles.in_role(chances, graph.roles, graph.experts)
                chances = chances.clamp(max=1) * graph.is_expert
                outsiders = outsiders * chances.sum(1) / before.clamp(min=1e-20)
            return graph.experts, chances, outsiders

        return *self._map_subgraphs(answer, requests), *self.encoder.encode(requests)

    def score_all(self, encoding: tuple[Tensor, ...]) -> Tensor:
        experts, chances, outsiders, *of_encoder = encoding
        scores = (
            self.encoder.score_all(tuple(of_encoder)).scatter_(1, experts, -1e30).softmax(dim=1)
        )
        scores *= outsiders.minimum(_ceiling(chances) / scores.amax(1))[:, None]
        return scores.scatter_reduce_(1, experts, chances, "amax", include_self=False)

    def shortlist(self, encoding: tuple[Tensor, ...]) -> tuple[Tensor, Tensor, Tensor]:
        experts, chances, *_ = encoding
        return experts, chances, _ceiling(chances)

    def embeddings(self) -> Embeddings | None:
        inner = self._whole_encoder.embeddings()
        return inner and replace(inner, recipe=inner.recipe | {"reproduces_model": False})

    @cached_property
    def _whole_encoder(self) -> Scorer:
        """Only an export needs the encoder's terms, votes and codes."""
        assert self.weights.encoder is not None
        return make_scorer(with_codes(self.weights.encoder, self.teams), self.teams, self.device)

    def credit_teams(self, request: Requests, experts: Tensor) -> tuple[Tensor, Tensor]:
        """The gradient of each logit with respect to the log weight of each team's messages."""
        [(_, index, graph)] = self._subgraphs(request)
        copies = graph.take(torch.zeros_like(experts))
        with torch.enable_grad():
            log_gates = torch.zeros_like(copies.ballots, requires_grad=True)
            logits = self.layers(copies, log_gates).logits[-1]
            [credits] = torch.autograd.grad(
                logits[copies.experts == experts[:, None]].sum(), log_gates
            )
        rows = torch.tensor(index.nodes.rows, device=self.device)[graph.teams[0]]
        return rows[graph.is_team[0]], credits[:, graph.is_team[0]]

    def credit_declarations(self, request: Requests, experts: Tensor) -> Tensor:
        """A declaration's share of the plain evidence, which the network then corrects."""
        [(_, _, graph)] = self._subgraphs(request)
        shares = graph.declared / (graph.evidence + VOTE_FLOOR * (graph.degrees > 0)).clamp(
            min=1e-20
        )
        return ((graph.experts == experts[:, None]) * shares.clamp(max=1)).sum(1)

    def _map_subgraphs(
        self, read: Callable[[PathIndex, Subgraphs], tuple[Tensor, ...]], requests: Requests
    ) -> tuple[Tensor, ...]:
        """What ``read`` makes of the subgraphs, with a row for each request, in their order."""
        parts, order = [], []
        # On a CPU, much of a lone request's time is overhead that this mode spares.
        with torch.inference_mode(self.device.type == "cpu"):
            for rows, index, graph in self._subgraphs(requests):
                parts.append(read(index, graph))
                order.append(rows)
        restore = torch.tensor(np.concatenate(order).argsort(), device=self.device)
        return tuple(torch.cat(tensors)[restore] for tensors in zip(*parts, strict=True))

    def _subgraphs(self, requests: Requests) -> Iterator[tuple[np.ndarray, PathIndex, Subgraphs]]:
        """Rows of requests, their index and their subgraphs, for each year that they ask in.

        Past teams are aged from the request's year, or from the newest team's if that is earlier.
        """
        oldest, newest = self._span
        references = np.fmin(requests.years, newest).clip(min=oldest)
        for reference in np.unique(references):
            rows, index = np.flatnonzero(references == reference), self._index_at(reference)
            some = requests if len(rows) == len(requests) else requests[rows]
            yield rows, index, cut_subgraphs(index, some, self.config)

    def _index_at(self, reference: float) -> PathIndex:
        """Requests come in order of year, so the latest few indexes are enough to keep."""
        with self._building:
            if reference not in self._indexes:
                ages = team_ages(self._years, reference)
                build = partial(PathIndex, self.teams, ages, self.config, self.device)
                index = shared(self.teams, (reference, self.config, self.device), build)
                kept = min(2, indexes_at_once(len(self.teams)))
                self._indexes = dict([*self._indexes.items(), (reference, index)][-kept:])
            return self._indexes[reference]


class OpinionScorer(PathScorer):
    """Its encodings are ``Opinions``, from which validation chooses the blend."""

    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        return self._map_subgraphs(lambda _, graph: self.layers.opinions(graph)[0], requests)


def _ceiling(chances: Tensor) -> Tensor:
    return chances.topk(min(BEST_PLACE_OF_OUTSIDER, chances.shape[1])).values[:, -1]
