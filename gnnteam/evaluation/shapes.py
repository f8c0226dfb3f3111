"""Held-out teams asked for in each of the ways that people ask."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from gnnteam.data.incidence import row_indexes
from gnnteam.data.splits import sample_rows
from gnnteam.data.text.weighting import only
from gnnteam.evaluation.held_out import MAX_VALID_TEAMS, HeldOut
from gnnteam.metrics.ranking import CUTOFFS, find_hits, ranking_metrics
from gnnteam.models.evidence.newcomers import draw_newcomers, hide_histories
from gnnteam.models.evidence.texts import has_text
from gnnteam.models.model import TopTens
from gnnteam.models.ranking import rank
from gnnteam.models.recency import team_ages
from gnnteam.models.registry import make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.models.shapes import has_context, with_few_skills, with_one_column, with_parts
from gnnteam.models.weights import Weights
from gnnteam.ranks import this_rank

SHAPES = {
    "everything": "everything",
    "skills": "skills alone",
    "one_skill": "one skill",
    "two_skills": "two skills",
    "three_skills": "three skills",
    "text": "text alone",
    "context": "context alone",
    "members": "one member alone",
    "newcomers": "a team with a newcomer",
    "held": "a team of the history",
}
FEW_SKILLS = {"one_skill": 1, "two_skills": 2, "three_skills": 3}
NEWCOMER_SHARE = 0.1
TEAMS_PER_SHAPE = 400
# This share of validation requests has parts left out. Of many teams, each is asked only once.
RESHAPED_SHARE, ASKED_ONCE_FROM = 0.3, 1000


def reshaped(held_out: HeldOut, most: int, seed: int) -> dict[str, HeldOut]:
    """Up to ``most`` of the teams in each shape that leaves parts out, if they have those parts."""
    rng = np.random.default_rng(seed)
    whole = held_out[sample_rows(len(held_out), most, seed)]
    requests, shapes = whole.requests, {"everything": whole}
    bare = replace(whole, requests=with_parts(requests, skills=True, text=False, context=False))
    bare = bare[np.flatnonzero(np.diff(requests.skills.indptr))]
    with_text = np.flatnonzero(has_text(requests.texts))
    if len(with_text) or requests.context:
        shapes["skills"] = bare
    for name, count in FEW_SKILLS.items():
        shapes[name] = replace(bare, requests=with_few_skills(bare.requests, count, rng))
    told = replace(whole, requests=with_parts(requests, skills=False, text=True, context=False))
    shapes |= {"text": told[with_text], "members": _one_member_alone(whole, rng)}
    named = with_one_column(with_parts(requests, skills=False, text=False, context=True), 1, rng)
    shapes["context"] = replace(whole, requests=named)[np.flatnonzero(has_context(named))]
    return {name: shape for name, shape in shapes.items() if len(shape)}


def mixed(valid: HeldOut) -> list[HeldOut]:
    """A fixed mix of requests for these teams: mostly whole ones, and the other shapes alike."""
    count = max(min(len(valid), ASKED_ONCE_FROM), round((1 - RESHAPED_SHARE) * len(valid)))
    order, rng = np.random.default_rng(0).permutation(len(valid)), np.random.default_rng(1)
    _, *others = reshaped(valid[order[::-1][: len(valid) - count or None]], len(valid), 0).values()
    each = round(count * RESHAPED_SHARE / (1 - RESHAPED_SHARE) / max(1, len(others)))
    parts = [valid[np.sort(order[:count])], *(o[rng.permutation(len(o))[:each]] for o in others)]
    return [part for part in parts if len(part)]


def in_every_shape(valid: HeldOut) -> list[HeldOut]:
    """Enough requests of each shape to tell within about 5% how many members a top ten finds.

    A few skills find the fewest members, and so need the most requests.
    """
    most = dict.fromkeys(FEW_SKILLS, MAX_VALID_TEAMS) | {"everything": 2 * TEAMS_PER_SHAPE}
    parts = [
        shape[sample_rows(len(shape), most.get(name, TEAMS_PER_SHAPE), 0)]
        for name, shape in reshaped(valid, MAX_VALID_TEAMS, 0).items()
    ]
    hidden = valid.with_one_member_hidden(TEAMS_PER_SHAPE, 0)
    return [*parts, hidden] if len(hidden) else parts


def by_shape(scorer: Scorer, held_out: HeldOut, seed: int) -> dict[str, Any]:
    """The figures on a sample of the teams in each of ``SHAPES`` but ``newcomers``."""
    shapes = reshaped(held_out, TEAMS_PER_SHAPE, seed)
    shapes["held"] = of_the_history(held_out, TEAMS_PER_SHAPE, seed)
    return {name: measure_shape(scorer, shape) for name, shape in shapes.items()}


def among_newcomers(
    weights: Weights, device: torch.device, held_out: HeldOut, seed: int
) -> dict[str, Any]:
    """The shape ``newcomers``, if a team has one. The model has to take them in untrained."""
    hidden, newcomers = with_newcomers(held_out, seed)
    joined = np.flatnonzero(hidden.members @ newcomers)
    if not len(joined):
        return {}
    sample = hidden[joined[sample_rows(len(joined), TEAMS_PER_SHAPE, seed)]]
    scorer = make_scorer(weights, hidden.history, device)
    return {"newcomers": measure_shape(scorer, sample, newcomers)}


def _one_member_alone(held_out: HeldOut, rng: np.random.Generator) -> HeldOut:
    """One known member is chosen, nothing else is said, and the others are to be found."""
    some = held_out[np.flatnonzero((np.diff(held_out.members.indptr) > 0) & (held_out.sizes > 1))]
    members = some.members
    seats = members.indptr[:-1] + rng.integers(np.diff(members.indptr))
    is_chosen = np.arange(members.nnz) == seats[row_indexes(members)]
    silent = with_parts(some.requests, skills=False, text=False, context=False)
    requests = replace(silent, chosen=only(members, is_chosen))
    return replace(some, requests=requests, members=only(members, ~is_chosen), sizes=some.sizes - 1)


def of_the_history(held_out: HeldOut, most: int, seed: int) -> HeldOut:
    """The newest teams that the model has seen, asked for again."""
    history, dated = held_out.history, not np.isnan(held_out.requests.years).all()
    shuffled = np.random.default_rng(seed).permutation(len(history))
    ages = team_ages(history.years) * dated
    newest = shuffled[ages[shuffled] == ages.min()][:most]
    return HeldOut.of(history.take(newest), history, dated=False)


def with_newcomers(held_out: HeldOut, seed: int) -> tuple[HeldOut, np.ndarray]:
    """The same teams, after a history in which a tenth of the active experts have no team.

    The mask marks these newcomers. Each has declared skills or a profile.
    """
    newcomers = draw_newcomers(held_out.history, NEWCOMER_SHARE, np.random.default_rng(seed))
    return replace(held_out, history=hide_histories(held_out.history, newcomers)), newcomers


def top_tens(scorer: Scorer, held_out: HeldOut) -> tuple[TopTens, np.ndarray]:
    """Each request's figures, and the members who were found in all of them."""
    process = this_rank(len(held_out))
    requests = held_out.requests[process.share(len(held_out))]
    ranked = rank(scorer, requests, max(CUTOFFS), as_chances=True)
    experts, chances = map(process.concatenate, ranked)
    hits = find_hits(experts, held_out.members)
    ndcgs = ranking_metrics(hits, held_out.sizes)["ndcg@10"]
    return TopTens(ndcgs, chances.clip(min=0).sum(1, float), hits.sum(1)), experts[hits]


def measure_shape(
    scorer: Scorer, held_out: HeldOut, newcomers: np.ndarray | None = None
) -> dict[str, Any]:
    """The accuracy of the top ten, and the members that its chances promise beside those found."""
    per_team, found = top_tens(scorer, held_out)
    means = (float(values.mean()) for values in per_team)
    figures = {
        "teams": len(held_out),
        **dict(zip(("ndcg@10", "promised", "found"), means, strict=True)),
    }
    if newcomers is not None:
        seats = newcomers[held_out.members.indices].sum()
        figures["newcomer_recall@10"] = float(newcomers[found].sum() / max(seats, 1))
    return figures
