"""Serving for every model that stores a vector per skill and a vector per expert."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from gnnteam.data.teams import Teams
from gnnteam.graph.csr import Csr
from gnnteam.models.calibration import scaled
from gnnteam.models.registry import HEADS
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Embeddings, LogitScorer
from gnnteam.models.towers.boldness import BOLDNESS, kinds_for_boldness
from gnnteam.models.towers.cold_start import PRIOR_RECIPE, ColdStart, credence
from gnnteam.models.towers.terms import TERMS, UNLEARNED, Terms, TermSettings
from gnnteam.models.towers.votes import VOTES, Voters, VoteRule, levelling
from gnnteam.models.weights import Weights

SKILLS_RECIPE = "Add up the vectors of the request's known skills, and scale the sum to length 1."
TERMS_RECIPE = (
    "A request has up to three parts: its skills, the words of its text, and its context values. "
    "For each part, add up the vectors of its distinct known skills or terms, and divide by the "
    "square root of their number. Add the parts, and scale the sum to length 1."
)
VOTES_RECIPE = (
    "the log of the expert's votes. Each of the `neighbours` voters with the highest inner product "
    "s with the request gives the experts on its ballot their weight times exp(`sharpness` (s - "
    "the highest s)). Each expert adds `own_vote` times exp(x - the highest x), where x is their "
    "own inner product with the request. A request that takes `prior` is ranked by x alone, and "
    "the experts `ranked_last` come after all others"
)


def located(requests: Tensor, places: Tensor, vectors: Tensor) -> Tensor:
    """Unit ``requests`` moved by the ``vectors`` of their places, as a team is. -1 is no place."""
    moves = vectors.index_select(0, places.clamp(min=0)) * (places >= 0)[:, None]
    return functional.normalize(requests + moves.to(requests.dtype), dim=1)


def by_skills_alone(encoder: Weights) -> Weights:
    """An encoder without terms and votes, for a model that builds on its vectors."""
    kept = {key: value for key, value in encoder.settings.items() if key not in (TERMS, VOTES)}
    return replace(encoder, settings=kept)


class TowerScorer(LogitScorer):
    """Scores a request's vector against each expert's, and adds the votes of the nearest teams.

    The request's vector is the sum of its inputs' vectors: those of its skills and, if the weights
    have a table for them, of its terms.
    """

    def __init__(self, weights: Weights, teams: Teams, device: torch.device) -> None:
        super().__init__(weights, teams, device)
        self.uses_place = "places" in weights.tensors
        if terms := weights.settings.get(TERMS):
            self.uses_text, self.uses_context = terms["text_length"] > 0, tuple(terms["context"])
        self.needs_known_spellings = self.uses_text

    @cached_property
    def voters(self) -> Voters | None:
        if VOTES not in self.weights.settings:
            return None
        rule = VoteRule(**self.weights.settings[VOTES])
        inputs, experts = self._team_inputs, self._vectors["experts"]
        return Voters(self.teams, inputs, self._input_vectors, experts, rule, self._credence)

    @property
    def _team_inputs(self) -> csr_array:
        return self._terms.of_teams if self._terms else self.teams.skills

    @cached_property
    def _credence(self) -> np.ndarray | None:
        if VOTES not in self.weights.settings:
            return None
        doubtful = levelling(self.teams, self._team_inputs) < 1
        if (unlearned := self.weights.tensors.get(UNLEARNED)) is not None:
            doubtful |= unlearned.cpu().numpy()
        return credence(self.teams, doubtful)

    @cached_property
    def _terms(self) -> Terms | None:
        settings = self.weights.settings.get(TERMS)
        return Terms.of(self.teams, TermSettings(**settings)) if settings else None

    @cached_property
    def _vectors(self) -> dict[str, Tensor]:
        tensors = self.weights.tensors
        names = {"skills", "experts", "prior", "places"} & set(tensors)
        vectors = {name: tensors[name].to(self.device).float() for name in names}
        if self._credence is not None:
            lengths = torch.tensor(self._credence, device=self.device)
            vectors["experts"] = vectors["experts"] * lengths[:, None]
        return vectors

    @cached_property
    def _input_vectors(self) -> Tensor:
        if self._terms is None:
            return self._vectors["skills"]
        table = self.weights.tensors[TERMS].to(self.device).float()
        terms = Csr.from_scipy(self._terms.table_rows, self.device) @ table
        return torch.cat([self._vectors["skills"], terms])

    @cached_property
    def _asking_vectors(self) -> Tensor:
        """The inputs' vectors in a request. A term that training never met points at its teams.

        Its rows of the table were trained for other words, and would lead to those words' teams.
        """
        vectors, unlearned = self._input_vectors, self.weights.tensors.get(UNLEARNED)
        if unlearned is None or self._terms is None or not self.voters:
            return vectors
        new, their_teams = self._terms.only_of(unlearned.cpu().numpy())
        if not len(new):
            return vectors
        rows, directions = (
            torch.tensor(new, device=self.device),
            self.voters.pointing_at(their_teams),
        )
        pointing = directions * vectors[rows].norm(dim=1, keepdim=True)
        return vectors.index_copy(0, rows, pointing.where(directions.any(1, True), vectors[rows]))

    @cached_property
    def _cold_start(self) -> ColdStart:
        return ColdStart(self.weights, self._vectors["skills"], self._vectors["experts"])

    @cached_property
    def _head(self) -> nn.Module:
        with torch.random.fork_rng([]), torch.device("cpu"):
            head = HEADS.load(self.weights.settings["head"])(self._vectors["experts"].shape[1])
        head.load_state_dict({n: self.weights.tensors[f"head.{n}"] for n in head.state_dict()})
        return head.to(self.device).eval()

    def combine_inputs(self, inputs: Csr) -> Tensor:
        """A vector for each row of ``inputs``, of any length."""
        return inputs @ self._asking_vectors

    def request_vectors(self, requests: Requests) -> tuple[Tensor, Tensor]:
        """Unit vectors, and a mark for each request of which the model knows nothing."""
        given = self._terms.of_requests(requests) if self._terms else requests.skills
        inputs = Csr.from_scipy(given, self.device)
        says_nothing = ~(inputs @ self._input_vectors).any(dim=1)
        vectors = self.combine_inputs(inputs)
        vectors[says_nothing] = self._vectors.get("prior", 0)  # Only format 1 stores one.
        vectors = functional.normalize(vectors, dim=1)
        if not self.uses_place:
            return vectors, says_nothing
        places = torch.tensor(requests.places, device=self.device)
        return located(vectors, places, self._vectors["places"]), says_nothing & (places < 0)

    def logits(self, vectors: Tensor, says_nothing: Tensor) -> Tensor:
        """``[requests, experts]`` scores before any votes."""
        return self._cold_start.correct(self._head(vectors, self._vectors["experts"]), says_nothing)

    def encode(self, requests: Requests) -> tuple[Tensor, ...]:
        vectors, says_nothing = self.request_vectors(requests)
        if self.voters is None:
            return vectors, says_nothing
        gaps, near = self.voters.nearest(vectors)
        return vectors, says_nothing, gaps, near.masked_fill(says_nothing[:, None], -1)

    def score_all(self, encoding: tuple[Tensor, ...]) -> Tensor:
        vectors, says_nothing, *nearest = encoding
        if self.voters is None:
            return self.logits(vectors, says_nothing)
        votes = self.voters.add_votes(vectors @ self._vectors["experts"].T, *nearest)
        return self._cold_start.correct(votes, says_nothing)

    def chances(self, scores: Tensor, requests: Requests) -> Tensor:
        chances = self.membership(scores)
        if BOLDNESS not in self.weights.settings:
            return chances
        kinds = kinds_for_boldness(self, requests)
        return scaled(chances, chances.new_tensor(self.weights.settings[BOLDNESS])[kinds, None])

    def embeddings(self) -> Embeddings:
        stored = self._vectors.get("prior")
        prior = self._cold_start.prior if stored is None else functional.normalize(stored, dim=0)

        def encode(requests: Requests) -> Tensor:
            vectors, says_nothing = self.request_vectors(requests)
            return torch.where(says_nothing[:, None], prior, vectors)

        settings = self.weights.settings
        experts, skills = self._vectors["experts"], self._vectors["skills"]
        recipe = {
            "request": f"{TERMS_RECIPE if TERMS in settings else SKILLS_RECIPE} {PRIOR_RECIPE}",
            **self._cold_start.recipe(self.teams),
            "reproduces_model": settings["head"] == "dot",
            "prior": prior.tolist(),
        }
        if TERMS in settings:
            recipe |= {key: settings[TERMS][key] for key in ("text_length", "context")}
        if VOTES in settings:
            numbers = {key: settings[VOTES][key] for key in ("neighbours", "sharpness", "own_vote")}
            recipe |= {"score": VOTES_RECIPE, "votes": numbers}
        return Embeddings(experts, skills, encode, recipe, self._term_vectors, lambda: self.voters)

    def _term_vectors(self) -> tuple[list[str], Tensor] | None:
        if self._terms is None:
            return None
        return self._terms.ids, self._asking_vectors[self.teams.num_skills :]
