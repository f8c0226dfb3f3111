"""Why an expert was recommended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array

from gnnteam.data.incidence import incidence
from gnnteam.data.labels import label_matrix
from gnnteam.errors import ConfigError
from gnnteam.models.ranking import encode_requests, score_blocks
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.recommend.past_texts import PastTexts
from gnnteam.recommend.profiles import declared_skills, largest

TEAMS_SHOWN, WORDS_SHOWN = 3, 5
RESTS_ON_DECLARATION_FROM = 0.5


@dataclass(frozen=True)
class TeamEvidence:
    """A past team of the expert, and what it has in common with the request.

    Attributes:
        shared_context: by column, the request's values that the team had too.
        share: its part of what the expert's teams added to the score.
        meaning: with a text model, the cosine of its text and the request's, if they are near.
    """

    id: str
    title: str | None
    year: int | None
    shared_skills: list[str]
    shared_words: list[str]
    shared_context: dict[str, list[str]]
    share: float
    meaning: float | None = None


@dataclass(frozen=True)
class SkillEvidence:
    """A requested skill that the expert has used. ``effect`` is the score lost without it."""

    skill: str
    past_teams: int
    effect: float


@dataclass(frozen=True)
class Evidence:
    """The past teams, skills and declarations behind an expert's score, the weightiest first.

    Attributes:
        declared_skills: the skills of the request that the expert declares.
        declared_share: the part of the score that rests on their declared skills or profile.
        rests_on_declaration: whether that is half or more.
    """

    teams: list[TeamEvidence]
    skills: list[SkillEvidence]
    declared_skills: list[str]
    declared_share: float
    rests_on_declaration: bool


def explain(
    scorer: Scorer, request: Requests, experts: np.ndarray, implied: Sequence[str] = ()
) -> list[Evidence]:
    """The evidence for each of ``experts``. ``implied`` are the skills that fit its text."""
    listed = torch.tensor(experts, device=scorer.device)
    traced = scorer.credit_teams(request, listed)
    if traced is None:
        raise ConfigError(
            "this model's scores cannot be traced to past teams; to get explanations, "
            "train the default model, path, or knn"
        )
    rows, credits = (tensor.cpu().numpy() for tensor in traced)
    teams, skills = scorer.teams, request.skills.indices
    on_team = teams.members[rows][:, experts].toarray().T
    uses = (teams.members[:, experts].T @ teams.skills[:, skills]).toarray()
    effects = _skill_effects(scorer, request, experts)
    shown = [
        _weightiest(rows, own.clip(min=0) * on) for own, on in zip(credits, on_team, strict=True)
    ]
    described = _describe_teams(scorer, request, sorted({row for each in shown for row in each}))
    wanted = {*teams.skill_vocabulary.names(skills), *implied}
    declared_shares = scorer.credit_declarations(request, listed).tolist()
    return [
        Evidence(
            [replace(described[row], share=share) for row, share in shown[place].items()],
            [
                SkillEvidence(
                    teams.skill_vocabulary.ids[skills[s]],
                    int(uses[place, s]),
                    float(effects[s, place]),
                )
                for s in np.argsort(-effects[:, place], kind="stable")
                if uses[place, s]
            ],
            [skill for skill in declared_skills(teams, expert) if skill in wanted],
            declared_shares[place],
            declared_shares[place] >= RESTS_ON_DECLARATION_FROM,
        )
        for place, expert in enumerate(experts)
    ]


def _skill_effects(scorer: Scorer, request: Requests, experts: np.ndarray) -> np.ndarray:
    """``[skills, experts]``: the score with all skills, less the score with one left out."""
    skills = request.skills.indices
    variants, kept = np.nonzero(~np.eye(len(skills) + 1, len(skills), dtype=bool))
    reduced = incidence(variants, skills[kept], (len(skills) + 1, request.skills.shape[1]))
    requests = replace(request[np.zeros(len(skills) + 1, int)], skills=reduced)
    blocks = score_blocks(scorer, encode_requests(scorer, requests))
    scores = np.concatenate([block.cpu().numpy()[:, experts] for _, block in blocks])
    return scores[-1] - scores[:-1]


def _weightiest(rows: np.ndarray, credits: np.ndarray) -> dict[int, float]:
    """The few teams with the most credit, each with its share of all."""
    distinct, inverse = np.unique(rows, return_inverse=True)
    totals = np.bincount(inverse, credits, len(distinct))
    best = largest(totals, TEAMS_SHOWN)
    return {int(distinct[place]): float(totals[place] / totals.sum()) for place in best}


def _describe_teams(scorer: Scorer, request: Requests, rows: list[int]) -> dict[int, TeamEvidence]:
    """Some past teams, with the parts of the request that the model read and that they share."""
    teams, taken = scorer.teams, np.array(rows, int)
    columns, words = teams.columns.take(taken), [list[str]()] * len(rows)
    cosines = np.zeros(len(rows))
    if scorer.uses_text and request.texts and (text := request.texts[0].as_py()):
        words = PastTexts(teams).shared_words(text, taken)
        if request.related:
            [cosines] = request.related.teams[:, taken].toarray()
    context = {
        name: _shared_values(columns[name], asked) for name, asked in request.context.items()
    }
    skills = csr_array(teams.skills[taken] * request.skills).sorted_indices()
    return {
        row: TeamEvidence(
            team["id"],
            team.get("title"),
            team.get("year"),
            teams.skill_vocabulary.names(skills[[place]].indices),
            words[place][:WORDS_SHOWN],
            {name: shared[place] for name, shared in context.items() if shared[place]},
            share=0,
            meaning=round(float(cosines[place]), 2) or None,
        )
        for place, (row, team) in enumerate(zip(rows, columns.to_pylist(), strict=True))
    }


def _shared_values(column: pa.ChunkedArray, asked: pa.Array) -> list[list[str]]:
    """For each cell of a context column, its values that are also among those ``asked`` for."""
    values, of_teams = label_matrix(column)
    is_asked = label_matrix(asked)[0].find(values.ids) >= 0
    return [values.names(np.flatnonzero(row * is_asked)) for row in of_teams.toarray()]
