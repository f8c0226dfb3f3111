"""From past teams to a ranking of each skill's likely holders."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.incidence import column_counts
from gnnteam.data.loading import load
from gnnteam.data.tabular import Tabular
from gnnteam.data.teams import Teams
from gnnteam.errors import ConfigError, DataError, did_you_mean
from gnnteam.formation.attribution import counting
from gnnteam.formation.attribution.bridges import count_across_bridges
from gnnteam.formation.attribution.hitting_sets import (
    minimal_hitting_sets,
    random_minimal_sets,
    smallest_hitting_set,
)
from gnnteam.formation.attribution.parts import Part, parts_of
from gnnteam.formation.checker import check_hitting_set, vouch
from gnnteam.formation.choices import require_choice
from gnnteam.formation.remedies import NotFoundError
from gnnteam.guard import spares_inputs
from gnnteam.progress import progress

logger = logging.getLogger(__name__)

SOLVERS = ("auto", "minimum", "naive", "importance", "gibbs")
LARGEST_ENUMERATED_PART = 14
MIN_SHARE = 0.6

Quality = Literal["exact", "estimated", "heuristic", "biased"]
BEST_FIRST: tuple[Quality, ...] = ("exact", "estimated", "heuristic", "biased")


@dataclass(frozen=True)
class AttributionSettings:
    """How to attribute.

    Attributes:
        solver: ``minimum`` marks a smallest consistent set. The others estimate each person's
            share of all consistent sets; ``auto`` enumerates small parts and walks large ones.
        samples: the draws for each part.
        most_sets: the minimal hitting sets that ``importance`` lists. With more, it is biased.
        parts: solve independent parts apart, and nearly independent ones given who links them.
        merge: treat people who were on the same teams as one.
    """

    solver: str = "auto"
    samples: int = 2000
    most_sets: int = 1000
    parts: bool = True
    merge: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("solver", self.solver, SOLVERS)
        if min(self.samples, self.most_sets) < 1:
            raise ConfigError("the numbers of samples and of minimal sets must be 1 or more")


@dataclass(frozen=True)
class Holder:
    """Somebody who was on a team with the skill.

    Attributes:
        share: from 0.5, no evidence, to 1, certain. Under ``minimum`` it is 0 or 1.
        frequency_rank: the rank by ``teams`` alone, which equal counts share.
    """

    expert: str
    share: float
    rank: int
    teams: int
    frequency_rank: int


@dataclass(frozen=True)
class Attribution:
    """One skill's candidates, likeliest first, and the number of consistent sets if known."""

    skill: str
    teams: int
    quality: Quality
    log2_consistent_sets: float | None
    holders: list[Holder]


class Attributions(list[Attribution], Tabular):
    """An ``Attribution`` for each skill."""

    def __init__(self, attributions: Iterable[Attribution], min_share: float = MIN_SHARE) -> None:
        super().__init__(attributions)
        self.min_share = min_share

    def to_table(self) -> pa.Table:
        """A skill table for ``form``: who has ``min_share``, and each skill's likeliest."""
        rows = [
            {"skill": result.skill, **vars(holder)}
            for result in self
            for holder in result.holders
            if holder.share >= min(self.min_share, result.holders[0].share - 1e-12)
        ]
        names = ["skill", *(field.name for field in fields(Holder))]
        return pa.table({name: [row[name] for row in rows] for name in names})


@spares_inputs
def attribute_skills(
    data: Teams | str | Path,
    skills: Sequence[str] | None = None,
    *,
    min_share: float = MIN_SHARE,
    list_separator: str | None = None,
    **options: Any,
) -> Attributions:
    """Work out who holds which skill from past teams alone. A team that failed shows no skill.

    Args:
        data: teams, or what ``load`` takes.
        skills: the skills to attribute. By default, all.
        min_share: the share from which somebody is in the result's table.
        list_separator: what separates the items of a list in a text cell.
        options: the fields of ``AttributionSettings``, such as ``solver`` and ``samples``.
    """
    settings = AttributionSettings(**options)
    teams = data if isinstance(data, Teams) else load(data, list_separator=list_separator)
    vocabulary, skills = teams.skill_vocabulary, [skills] if isinstance(skills, str) else skills
    rows = np.arange(len(vocabulary)) if skills is None else vocabulary.find(skills)
    if skills and (rows < 0).any():
        unknown = skills[int(np.argmin(rows))]
        raise DataError(f"no team has the skill {unknown!r}{did_you_mean(unknown, vocabulary.ids)}")
    showed = csr_array(teams.skills.T * (teams.outcomes >= 0))
    showed.eliminate_zeros()
    results = []
    for skill in progress(dict.fromkeys(rows.tolist()), "attributing"):
        showing = showed.indices[showed.indptr[skill] : showed.indptr[skill + 1]]
        if skills is not None and not len(showing):
            logger.warning("no successful team has the skill %r", vocabulary.ids[skill])
        members = teams.members[showing]
        if empty := showing[np.diff(members.indptr) == 0].tolist():
            raise DataError(f"team {teams.columns['id'][empty[0]].as_py()!r} has no members")
        people = np.unique(members.indices)
        names = teams.expert_vocabulary.names(people)
        results.append(_attribute(vocabulary.ids[skill], members[:, people], names, settings))
    return Attributions(results, min_share)


def _attribute(
    skill: str, teams: csr_array, names: list[str], settings: AttributionSettings
) -> Attribution:
    rng = np.random.default_rng(settings.seed)
    shares, log_count = np.zeros(len(names)), float(len(names))
    qualities: list[Quality] = ["exact"]
    for part in parts_of(teams, settings.parts, settings.merge) if names else ():
        if settings.solver == "minimum":
            chosen, proven = smallest_hitting_set(part)
            shares[part.people[np.unique(part.classes, return_index=True)[1]]] = chosen
            qualities.append("exact" if proven else "heuristic")
            log_count = math.nan
            continue
        count, quality = _count(part, settings, rng)
        if count is None:
            raise NotFoundError(
                f"none of {settings.samples:,} random sets meets every team with {skill!r}; "
                "draw more, or use the solver importance or auto"
            )
        # Given that a class is present, each of its people is so by the same odds.
        shares[part.people] = (count.presence / 2 / part.chance)[part.classes].clip(0.5, 1)
        log_count += count.log_fraction
        qualities.append(quality)
    if settings.solver == "minimum":
        vouch(check_hitting_set(teams, shares > 0))

    counts = column_counts(teams)
    frequency_ranks = 1 + np.searchsorted(np.sort(-counts), -counts)
    holders = [
        Holder(names[i], float(shares[i]), rank, int(counts[i]), int(frequency_ranks[i]))
        for rank, i in enumerate(np.lexsort((-counts, -shares.round(12))), start=1)
    ]
    worst = max(qualities, key=BEST_FIRST.index)
    known_count = None if math.isnan(log_count) else log_count
    return Attribution(skill, teams.shape[0], worst, known_count, holders)


def _count(
    part: Part, settings: AttributionSettings, rng: np.random.Generator
) -> tuple[counting.Count | None, Quality]:
    if settings.solver == "auto" and part.width <= LARGEST_ENUMERATED_PART:
        return counting.enumerated(part), "exact"
    if settings.solver == "auto" and settings.parts and (count := count_across_bridges(part)):
        return count, "exact"
    if settings.solver == "naive":
        return counting.naive(part, settings.samples, rng), "estimated"
    if settings.solver != "importance":
        return counting.gibbs(part, settings.samples, rng), "estimated"
    if (minimal := minimal_hitting_sets(part, settings.most_sets)) is not None:
        return counting.importance(part, minimal, settings.samples, rng), "estimated"
    if settings.parts and (count := count_across_bridges(part)):
        return count, "exact"
    some = random_minimal_sets(part, settings.most_sets, rng)
    return counting.importance(part, some, settings.samples, rng), "biased"
