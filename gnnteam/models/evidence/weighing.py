"""How much text and context should count beside skills. It differs widely between data sets."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from scipy.sparse import csr_array

from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import heaviest, scale_rows, shares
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
IMPLIED_SHARES = (0.3, 0.6)
# So many values are implied, each by its share of the near teams' votes to this power.
IMPLIED_VALUES, IMPLIED_POWER = 4, 2


class JointWeights(NamedTuple):
    """The weights of context and text, where skills have 1, and the power of a team's vote.

    A request with nothing but a text takes ``text_power``, if there is one. Where a text
    comes without a value in the context column number ``implied_column``, ``path`` gives up to
    ``implied_share`` of the votes to the people of the values that its near teams have.
    """

    context: float
    text: float
    power: float
    text_power: float | None = None
    implied_column: int = 0
    implied_share: Annotated[float, Field(ge=0, le=1)] = 0.0


def weigh_fields(teams: Teams, text: bool, context: tuple[str, ...]) -> JointWeights:
    """The weights with which the newest teams' members are best found by the votes of others."""
    ages, words = team_ages(teams.years), TeamWords(teams)
    shuffled = np.random.default_rng(0).permutation(len(teams))
    voting = shuffled[np.argsort(ages[shuffled], kind="stable")[:VOTING_TEAMS]]
    asking, ages = voting[:ASKING_TEAMS], ages[voting]
    values = ContextValues(teams, context)
    fields = Fields(
        with_implied_skills(teams.skills, words) if text else teams.skills,
        values.of_teams,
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
    vote, members = partial(_ballots, weights=1 / (1 + ages)), teams.members[voting]
    scores: dict[JointWeights, float] = {}
    for weights in product(
        CONTEXT_WEIGHTS[: 4 if context else 1], TEXT_WEIGHTS[: 4 if text else 1]
    ):
        similarities = (skills + weights[0] * contexts + weights[1] * texts) * hears
        for power, ballots in vote(similarities, POWERS).items():
            scores[JointWeights(*weights, power)] = _ndcg(ballots @ members, members)
    best = max(scores, key=scores.__getitem__)
    if not text:
        return best
    if len(voting) < len(teams):
        # A sample lacks most of the nearest texts, and so would choose too low a power.
        return best._replace(text_power=LARGE_TEXT_POWER)
    by_text = vote(texts * hears, TEXT_POWERS)
    power = max(by_text, key=lambda each: _ndcg(by_text[each] @ members, members))
    ballots, doubts = shares(by_text[power]), 1 - (texts * hears).max(1).clip(max=1)
    votes = ballots @ members
    ndcgs = {(0, 0.0): _ndcg(votes, members)}
    for column in range(len(context)):
        of_teams = values.of_teams[voting][:, values.columns == column]
        implied = _implied_votes(ballots @ of_teams, of_teams, hears / (1 + ages), members)
        for share in IMPLIED_SHARES:
            mixed = scale_rows(votes, 1 - share * doubts) + scale_rows(implied, share * doubts)
            ndcgs[column, share] = _ndcg(mixed, members)
    column, share = max(ndcgs, key=ndcgs.__getitem__)
    return best._replace(text_power=power, implied_column=column, implied_share=share)


def _ballots(
    similarities: np.ndarray, powers: Sequence[float], weights: np.ndarray
) -> dict[float, csr_array]:
    """By power, the votes of the nearest teams. Like ``similarities``, asking x voting teams."""
    count, depth = len(similarities), min(NEIGHBOURS, similarities.shape[1])
    nearest = top_k(torch.from_numpy(similarities), depth)[1].numpy()
    relative = np.take_along_axis(similarities, nearest, 1)
    relative /= relative.max(1, keepdims=True).clip(min=1e-9)
    layout = nearest.ravel(), np.arange(count + 1) * depth
    return {
        power: csr_array(
            ((relative**power * weights[nearest]).ravel(), *layout), similarities.shape, copy=True
        )
        for power in powers
    }


def _implied_votes(
    value_votes: csr_array, of_teams: csr_array, heard: np.ndarray, members: csr_array
) -> csr_array:
    """Asking teams x experts: their shares of the ``heard`` teams with the likeliest values."""
    likely = shares(heaviest(value_votes, IMPLIED_VALUES).power(IMPLIED_POWER)).toarray()
    of_values = likely / (heard @ of_teams).clip(min=1e-9)
    return heaviest(csr_array(heard * (of_values @ of_teams.T)) @ members, NEIGHBOURS)


def _ndcg(votes: csr_array, members: csr_array) -> float:
    """The first of the teams with these ``members`` have asked."""
    answers = members[: votes.shape[0]]
    hits = find_hits(Csr.from_scipy(votes).sorted_by_value().padded(10, -1).numpy(), answers)
    return ranking_metrics(hits, np.diff(answers.indptr).clip(min=1))["ndcg@10"].mean()
