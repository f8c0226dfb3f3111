"""The skills of people who declare none, inferred from the teams that they were on."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from gnnteam.data.incidence import row_indexes
from gnnteam.data.seat_weights import weighted_members
from gnnteam.data.teams import Teams
from gnnteam.data.text.weighting import only, with_values
from gnnteam.formation.pool import Pool

# One team with a skill may be chance. It takes this many, unless nobody has had them.
ENOUGH_TEAMS = 2
# A holder has this share of the most teams that anybody had with the skill, or of the best rate.
LEAST_SHARE = 0.25
# Added to a person's teams in their rate, so that one team of one is no certainty.
PRIOR_TEAMS = 2
# Skills are topics if fewer than this share of recent teams' skills were known to a member.
KNOWN_SHARE = 0.9
RECENT_TEAMS = 2000


def with_inferred_skills(pool: Pool, teams: Teams, min_skill_teams: int | None = None) -> Pool:
    """The pool in which those who declare no skills hold the ones that their past teams show.

    A skill that nobody declares is inferred for everybody, since the list from which people chose
    may have lacked it. A team that had a declared holder of a skill says nothing of its other
    members. A seat of very few hours counts little. Inferred skills have the level 0.

    Args:
        teams: their experts and skills are the first of the pool's.
        min_skill_teams: exactly this many teams with a skill make a holder, whatever others have.
    """
    declared = pool.declared
    members, skills = weighted_members(teams), teams.skills
    if min_skill_teams is not None:
        members = teams.members
    elif declared.nnz:
        holders = with_values(declared, np.ones(declared.nnz))[: teams.num_skills]
        skills = skills - skills.multiply(teams.members @ holders[:, : teams.num_experts].T > 0)
    counts = csr_array(skills.T @ members, dtype=float)
    rates = counts.data / (members.sum(axis=0)[counts.indices] + PRIOR_TEAMS)
    confidence, most = rates / _row_maxima(counts, rates), _row_maxima(counts, counts.data)
    if min_skill_teams is None:
        shown = counts.data >= np.minimum(ENOUGH_TEAMS, most)
        shown &= np.maximum(confidence, counts.data / most) >= LEAST_SHARE
    else:
        shown = counts.data >= min_skill_teams
    declares = np.bincount(declared.indices, minlength=len(pool)) > 0
    is_declared = np.diff(declared.indptr) > 0
    shown &= ~(declares[counts.indices] & is_declared[row_indexes(counts)])
    inferred = only(with_values(counts, confidence), shown)
    inferred.resize(declared.shape)
    return replace(
        pool.with_skills(declared, inferred),
        skills_are_topics=min_skill_teams is None and _are_topics(teams),
    )


def _are_topics(teams: Teams) -> bool:
    """Whether teams often took on skills that none of their members had on any other team."""
    recent = np.argsort(np.nan_to_num(teams.years), kind="stable")[-RECENT_TEAMS:]
    members, skills = teams.members[recent], teams.skills[recent]
    people = np.unique(members.indices)
    repeated = teams.members[:, people].T @ teams.skills > 1
    return bool(
        skills.multiply(members[:, people] @ repeated).count_nonzero() < KNOWN_SHARE * skills.nnz
    )


def _row_maxima(matrix: csr_array, values: np.ndarray) -> np.ndarray:
    """For each entry, the highest of ``values`` in its row."""
    rows, highest = row_indexes(matrix), np.zeros(matrix.shape[0])
    np.maximum.at(highest, rows, values)
    return highest[rows]
