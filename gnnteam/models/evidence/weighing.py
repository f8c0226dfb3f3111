"""How much text and context should count beside skills. It differs widely between data sets."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

from gnnteam.data.teams import Teams
from gnnteam.graph.csr import Csr
from gnnteam.graph.search.joint_sets import Fields, idf_of
from gnnteam.graph.search.top_k import top_k
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.evidence.context import ContextValues
from gnnteam.models.evidence.texts import TeamWords, with_implied_skills
from gnnteam.models.recency import team_ages

ASKING_TEAMS, VOTING_TEAMS, NEIGHBOURS = 500, 12_000, 64
# The usual value comes first, and wins a tie.
TEXT_WEIGHTS = (2, 1, 0.4, 0.1)
CONTEXT_WEIGHTS = (1, 2, 0.4, 0.1)
POWERS = (5.0, 8.0, 3.0)
# A text alone says less than a whole request, so more teams should have a say.
TEXT_POWERS, LARGE_TEXT_POWER = (3.0, 5.0, 2.0), 5.0


class JointWeights(NamedTuple):
    """The weights of context and text, where skills have 1, and the power of a team's vote.

    A request with nothing but a text takes ``text_power``, if there is one.
    """

    context: float
    text: float
    power: float
    text_power: float | None = None


def weigh_fields(teams: Teams, text: bool, context: tuple[str, ...]) -> JointWeights:
    """The weights with which the newest teams' members are best found by the votes of others."""
    ages, words = team_ages(teams.years), TeamWords(teams)
    shuffled = np.random.default_rng(0).permutation(len(teams))
    voting = shuffled[np.argsort(ages[shuffled], kind="stable")[:VOTING_TEAMS]]
    asking, ages = voting[:ASKING_TEAMS], ages[voting]
    fields = Fields(
        with_implied_skills(teams.skills, words) if text else teams.skills,
        ContextValues(teams, context).of_teams,
        words.rows if text else csr_array((len(teams), 0), dtype=np.float32),
    )
    idfs = idf_of(fields)
    asked = fields._replace(skills=teams.skills).vectors(idfs)
    skills, contexts, texts = (
        (left[asking] @ csr_array(right[voting].T)).toarray()
        for left, right in zip(asked, fields.vectors(idfs), strict=True)
    )
    # A team hears only earlier years, as a real request does, if there are enough of them.
    hears = ages > ages[: len(asking), None]
    if hears.mean() < 0.25:
        hears = asking[:, None] != voting
    scores: dict[JointWeights, float] = {}
    ndcgs_of = partial(_ndcgs, weights=1 / (1 + ages), members=teams.members[voting])
    for weights in product(
        CONTEXT_WEIGHTS[: 4 if context else 1], TEXT_WEIGHTS[: 4 if text else 1]
    ):
        similarities = (skills + weights[0] * contexts + weights[1] * texts) * hears
        ndcgs = ndcgs_of(similarities, POWERS)
        scores |= {JointWeights(*weights, power): ndcg for power, ndcg in ndcgs.items()}
    best = max(scores, key=scores.__getitem__)
    if not text:
        return best
    if len(voting) < len(teams):
        # A sample lacks most of the nearest texts, and so would choose too low a power.
        return best._replace(text_power=LARGE_TEXT_POWER)
    by_text = ndcgs_of(texts * hears, TEXT_POWERS)
    return best._replace(text_power=max(by_text, key=by_text.__getitem__))


def _ndcgs(
    similarities: np.ndarray, powers: Sequence[float], weights: np.ndarray, members: csr_array
) -> dict[float, float]:
    """By power. ``similarities`` is asking x voting teams, and the first voting teams ask."""
    count, depth = len(similarities), min(NEIGHBOURS, similarities.shape[1])
    nearest = top_k(torch.from_numpy(similarities), depth)[1].numpy()
    relative = np.take_along_axis(similarities, nearest, 1)
    relative /= relative.max(1, keepdims=True).clip(min=1e-9)
    answers, ndcgs = members[:count], {}
    for power in powers:
        strengths = (relative**power * weights[nearest]).ravel()
        ballots = strengths, nearest.ravel(), np.arange(count + 1) * depth
        votes = Csr.from_scipy(csr_array(ballots, similarities.shape) @ members)
        hits = find_hits(votes.sorted_by_value().padded(10, -1).numpy(), answers)
        sizes = np.diff(answers.indptr).clip(min=1)
        ndcgs[power] = ranking_metrics(hits, sizes)["ndcg@10"].mean()
    return ndcgs
