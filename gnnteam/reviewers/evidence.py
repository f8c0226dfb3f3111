"""From affinities, topics, citations and bids to one score for each pair.

A score is the cost of leaving a pair out less the cost of assigning it, up to a constant, so the
assignment of greatest score is the one of least cost.
"""

from dataclasses import dataclass

import numpy as np

from gnnteam.errors import ConfigError
from gnnteam.reviewers.affinity import ExpertModel, affinity
from gnnteam.reviewers.conference import Conference, shared_items
from gnnteam.reviewers.config import AssignmentConfig, Weights
from gnnteam.reviewers.pairs import PairMatrix, PairValues


@dataclass(frozen=True)
class Evidence:
    """Features under the names of their weights.

    Attributes:
        plain: whether ready scores are all there is. They are then used as they are.
    """

    affinity: PairMatrix | None
    features: dict[str, PairMatrix]
    plain: bool

    def scores(self, weights: Weights) -> PairMatrix:
        if self.plain and self.affinity:
            return self.affinity
        terms = [(getattr(weights, name), feature) for name, feature in self.features.items()]
        return PairMatrix.weighted_sum(terms)


def gather_evidence(
    conference: Conference, config: AssignmentConfig, model: ExpertModel | None = None
) -> Evidence:
    features = {}
    if affinities := affinity(conference, config, model):
        # On a scale such as 0 to 100, the exponential would make all good pairs look alike.
        scale = max(1, *map(abs, affinities.finite_range()))
        features["affinity"] = affinities.map(lambda block: _saturate(block / np.float64(scale)))
    if topics := _topic_match(conference, config.graded_topics):
        features["topics"] = topics
    if citations := conference.citations:
        saturated = PairValues(citations.pairs, _saturate(citations.values))
        features["citations"] = conference.matrix(saturated)
    if bids := conference.bids:
        for name, side in ("disappointment", bids.values > 0), ("irritation", bids.values < 0):
            if side.any():
                features[name] = conference.matrix(PairValues(bids.pairs[side], bids.values[side]))
    if not features:
        raise ConfigError(
            "nothing tells who suits which paper; give --scores, --bids, --profiles, --citations "
            "or --run, or a topics column in both --papers and --reviewers"
        )
    plain = list(features) == ["affinity"] and affinities is conference.scores
    return Evidence(affinities, features, plain)


def _saturate(values: np.ndarray) -> np.ndarray:
    return -np.expm1(-values)


def _topic_match(conference: Conference, graded: bool) -> PairMatrix | None:
    if "topics" not in conference.papers or "topics" not in conference.reviewers:
        return None
    needed, known = shared_items(
        conference.papers.lists("topics"), conference.reviewers.lists("topics")
    )
    sizes = np.maximum(needed.sum(axis=1, dtype=float), 1)

    def read(papers: slice) -> np.ndarray:
        shared = (needed[papers] @ known).toarray()
        return shared / sizes[papers, None] if graded else np.minimum(shared, 1)

    return PairMatrix(conference.shape, read).cached()
