"""Serving the Bayesian model, from networks drawn from its posterior."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from gnnteam.models.perceptrons.scorer import FnnScorer, hidden_layer
from gnnteam.models.ranking import scored_at_once
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Embeddings


class BnnScorer(FnnScorer):
    """An expert's score is their chance of being on the team, averaged over the drawn networks."""

    @cached_property
    def _networks(self) -> list[dict[str, Tensor]]:
        """Drawn once, from a fixed seed and on the CPU, so that every answer can be repeated."""
        generator, networks = torch.Generator("cpu").manual_seed(0), []
        for _ in range(self.weights.settings["draws"]):
            network = {}
            for name, mean in self.parameters.items():
                noise = torch.randn(mean.shape, generator=generator, device="cpu").to(self.device)
                scale = self.weights.tensors[f"{name}.scale"].to(self.device)
                network[name] = noise.mul_(scale).add_(mean)
            networks.append(network)
        return networks

    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        features = self.inputs(requests)
        layers = (hidden_layer(features, network) for network in self._networks)
        return *layers, self.says_nothing(requests)

    def score_all(self, encoding: tuple[Tensor, ...]) -> Tensor:
        chances = self._chances(encoding)
        return sum(chances, next(chances)) / len(self._networks)

    def membership(self, scores: Tensor) -> Tensor:
        return scores

    def uncertainty(self, requests: Requests) -> dict[str, Tensor]:
        """In nats: the entropy of the mean answer, and the part of it that is disagreement."""
        doubts = torch.empty(2, len(requests), device=self.device)
        size = scored_at_once(self)
        for start in range(0, len(requests), size):
            rows = slice(start, start + size)
            encoding = self.encode(requests[rows])
            predictive = _entropy(self.score_all(encoding))
            expected = sum(map(_entropy, self._chances(encoding))) / len(self._networks)
            doubts[:, rows] = torch.stack([predictive, (predictive - expected).clamp(min=0)])
        return {"predictive": doubts[0], "model": doubts[1]}

    def embeddings(self) -> Embeddings:
        """Those of the network at the posterior mean."""
        mean = super().embeddings()
        return replace(mean, recipe=mean.recipe | {"reproduces_model": False})

    def _chances(self, encoding: tuple[Tensor, ...]) -> Iterator[Tensor]:
        *layers, says_nothing = encoding
        for hidden, network in zip(layers, self._networks, strict=True):
            logits = self.cold_start.correct(hidden @ network["experts"].T, says_nothing)
            yield super().membership(logits)


def _entropy(chances: Tensor) -> Tensor:
    """Of a row of independent memberships, each of which may hold or fail."""
    return (torch.special.entr(chances) + torch.special.entr(1 - chances)).sum(1)
