"""What is wrong with a request or cannot be used, in words that help the user."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow.compute as pc

from gnnteam.data.teams import Teams
from gnnteam.data.text.spelling import suggest, suggest_expert
from gnnteam.data.vocabulary import Vocabulary
from gnnteam.errors import DataError
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.recommend.batch import QueryBatch
from gnnteam.recommend.descriptions import SkillFinder
from gnnteam.recommend.encoding import EncodedQueries

# Finding near matches takes a moment for each, and a long list helps nobody.
UNKNOWN_NAMED = 5


def refuse_unknown_experts(teams: Teams, batch: QueryBatch) -> None:
    """Refuse each request that names somebody who is not among the experts."""
    for name in ("with_members", "without", "replace"):
        if (column := batch.columns.get(name)) is None:
            continue
        if name == "replace":
            rows = batch.rows_with(column)
            listed = column.take(rows).to_pylist()
        else:
            rows = pc.list_parent_indices(column).to_numpy()
            listed = pc.list_flatten(column).to_pylist()
        for place in np.flatnonzero(teams.expert_vocabulary.find(listed) < 0):
            if (row := int(rows[place])) not in batch.errors:
                batch.refuse(row, no_such_expert(teams, listed[place]))


def refuse_contradictions(teams: Teams, batch: QueryBatch, encoded: EncodedQueries) -> None:
    """Refuse each request that has somebody both on the team and left out of it."""
    if not (encoded.requests.chosen.nnz and encoded.excluded.nnz):
        return
    rows, experts = encoded.requests.chosen.multiply(encoded.excluded).nonzero()
    for row, both in zip(rows.tolist(), teams.expert_vocabulary.names(experts), strict=True):
        problem = f"{both!r} is both on the team and left out of it; name them once"
        batch.refuse(row, DataError(problem))


def refuse_empty(finder: SkillFinder, batch: QueryBatch, encoded: EncodedQueries) -> None:
    """Refuse each query of which the model can use nothing, or only members beside a mistake.

    Such a row of a file gets the model's prior ranking instead.
    """
    if batch.file is not None:
        return
    has_members = np.diff(encoded.requests.chosen.indptr) > 0
    for row in np.flatnonzero(uninformed(batch.informed, encoded.requests)).tolist():
        skills, is_read = batch.columns["skills"][row].as_py(), row in batch.readings
        if row in batch.errors or (has_members[row] and not (skills or is_read)):
            continue
        unknown_skills = describe_unknown("skill", finder.skills, skills)
        causes = "; ".join(filter(None, [unknown_skills, *batch.notes[row]])) or "no skill given"
        needs = "a text with words of past teams"
        if finder.examples:
            needs = f"a skill that the run knows, such as: {finder.examples}"
        problem = f"{causes}. The request needs {needs}"
        if batch.notes[row]:
            problem = f"{causes}. That leaves nothing to go on; use other words, or give {needs}"
        batch.refuse(row, DataError(problem))


def note_unknown_partners(batch: QueryBatch, requests: Requests, newcomers: np.ndarray) -> None:
    """Note each request that names only members, all of whom are among the marked ``newcomers``."""
    if not requests.chosen.nnz:
        return
    all_new = (np.diff(requests.chosen.indptr) > 0) & (requests.chosen @ ~newcomers == 0)
    batch.note(
        np.flatnonzero(all_new & uninformed(batch.informed, requests)).tolist(),
        "no chosen member has a past team, so the ranking says little; add skills or a text",
    )


def uninformed(informed: np.ndarray, requests: Requests) -> np.ndarray:
    """Marks the requests without a known skill, and with no other usable part but members."""
    return ~informed & (np.diff(requests.skills.indptr) == 0)


def check_experts(teams: Teams, experts: Sequence[str]) -> None:
    """Raise a ``DataError`` for the first id that is no expert's."""
    if strangers := unknown(teams.expert_vocabulary, experts):
        raise no_such_expert(teams, strangers[0])


def no_such_expert(teams: Teams, expert: str) -> DataError:
    """The error for an unknown id, with the id of an expert of that name, or else near ones."""
    names = []
    if "name" in teams.experts.column_names:
        names = teams.experts["name"].cast("string").to_pylist()
        named = teams.experts.filter(pc.equal(pc.utf8_lower(teams.experts["name"]), expert.lower()))
        if len(named):
            ids = " or ".join(map(repr, named["id"][:3].to_pylist()))
            return DataError(f"{expert!r} is a name; give the expert's id, {ids}")
    hint = suggest_expert(expert, teams.expert_vocabulary, names)
    return DataError(f"no expert has the id {expert!r}{hint}")


def ignored_parts(scorer: Scorer, locations: Iterable[str | None], has_members: bool) -> list[str]:
    """Notes on the parts of requests that the model cannot use."""
    notes = []
    if has_members and not scorer.completes_teams:
        notes.append(
            "this model only leaves the chosen members out; path also ranks by who fits them"
        )
    if named := [location for location in locations if location]:
        if not scorer.uses_place:
            notes.append(
                "ignored the location, since the run was trained without places; train with "
                "configs/place.yaml, or limit the experts to a region"
            )
        elif missing := describe_unknown("location", scorer.teams.places[0], named):
            notes.append(f"ignored {missing}")
    return notes


def describe_unread_profiles(text: str) -> str:
    """Why a model that reads no profiles can make nothing of a description."""
    return f"only experts' profiles match {text[:80]!r}, and only path and knn read those"


def unknown(vocabulary: Vocabulary, ids: Iterable[str]) -> list[str]:
    """Those of ``ids`` that the vocabulary lacks, each once."""
    distinct = list(dict.fromkeys(ids))
    return [
        id_ for id_, index in zip(distinct, vocabulary.find(distinct), strict=True) if index < 0
    ]


def describe_unknown_skills(teams: Teams, skills: Iterable[str]) -> str:
    """``describe_unknown`` for skills."""
    return describe_unknown("skill", teams.skill_vocabulary, skills)


def describe_unknown(kind: str, vocabulary: Vocabulary, ids: Iterable[str]) -> str:
    """Those of ``ids`` that the vocabulary lacks, with near matches. Empty if it has them all."""
    if not (missing := unknown(vocabulary, ids)):
        return ""
    named, rest = missing[:UNKNOWN_NAMED], len(missing) - UNKNOWN_NAMED
    listed = ", ".join(f"{id_!r}{suggest(id_, vocabulary)}" for id_ in named)
    noun = kind if len(missing) == 1 else f"{kind}s"
    return f"unknown {noun} {listed}" + (f" and {rest:,} more" if rest > 0 else "")
