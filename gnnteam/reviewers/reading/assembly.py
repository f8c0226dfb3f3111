"""Joining the files on their paper and reviewer ids."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gnnteam.data.tables import Column, Table, read_table
from gnnteam.errors import DataError
from gnnteam.reviewers.conference import Conference, Roster
from gnnteam.reviewers.pairs import PairValues, pair_set
from gnnteam.reviewers.reading import pair_files, rosters
from gnnteam.reviewers.reading.bids import CONFLICT, read_bids
from gnnteam.reviewers.reading.numbering import Numbering
from gnnteam.reviewers.reading.publications import (
    Publications,
    author_conflicts,
    colleague_conflicts,
    read_publications,
)
from gnnteam.reviewers.reading.scores import ScoreFiles

File = str | Path


def read_conference(
    *,
    papers: File | None = None,
    reviewers: File | None = None,
    scores: File | Sequence[File] = (),
    score_weights: Sequence[float] = (),
    bids: File | None = None,
    profiles: File | None = None,
    citations: File | None = None,
    conflicts: File | Sequence[File] = (),
    pinned: File | None = None,
    previous: File | None = None,
    confidences: File | None = None,
    learn_from: File | None = None,
    institution_conflicts: bool = False,
    coauthors_since: int | None = None,
    list_separator: str | None = None,
) -> Conference:
    """Read whichever files there are; ``docs/reviewers.md`` gives their columns.

    Without ``papers`` or ``reviewers``, they are those that the scores, bids and profiles name.

    Args:
        institution_conflicts: whether sharing an institution is a conflict.
        coauthors_since: writing with one of a paper's authors in or after this year is a conflict.
    """
    score_files = ScoreFiles(_paths(scores), score_weights)
    bid_table = read_bids(Path(bids)) if bids else None
    works = read_publications(Path(profiles), list_separator) if profiles else None

    naming = [*score_files.tables, *filter(None, [bid_table])]

    def roster(path: File, columns: Sequence[Column]) -> Roster:
        return Roster(read_table(path, columns, list_separator=list_separator).arrow)

    listed = (
        roster(papers, rosters.PAPER_COLUMNS)
        if papers
        else score_files.numbered(0) or rosters.roster_from(naming, "paper"),
        roster(reviewers, rosters.REVIEWER_COLUMNS)
        if reviewers
        else score_files.numbered(1)
        or rosters.roster_from([*naming, *filter(None, [works])], "reviewer"),
    )
    orders = [rosters.id_order(roster) for roster in listed]
    paper_roster, reviewer_roster = (
        Roster(roster.table.take(order)) for roster, order in zip(listed, orders, strict=True)
    )
    numbering = Numbering(paper_roster, reviewer_roster)
    publications = Publications(works, reviewer_roster)

    constraints = [pair_files.read_constraints(path) for path in _paths(conflicts)]
    closed = [numbering.pairs(table) for table, _ in constraints]
    closed.append(author_conflicts(paper_roster, reviewer_roster))
    if institution_conflicts:
        closed.append(colleague_conflicts(paper_roster, reviewer_roster))
    if coauthors_since is not None:
        closed.append(publications.coauthor_conflicts(paper_roster, coauthors_since))
    forced = [table for _, table in constraints]
    forced += map(pair_files.read_assignment, _paths(pinned))

    conference = Conference(
        paper_roster,
        reviewer_roster,
        scores=score_files.combined(numbering, orders),
        profiles=publications.profiles(),
        citations=numbering.values(pair_files.read_citations(Path(citations)), "citations")
        if citations
        else publications.citations(paper_roster),
        conflicts=pair_set(*closed),
        pinned=pair_set(*(numbering.pairs(table, strict=True) for table in forced)),
        confidences=numbering.values(pair_files.read_confidences(Path(confidences)), "confidence")
        if confidences
        else None,
        past=_read_past(Path(learn_from), numbering) if learn_from else None,
    )
    if bid_table:
        conference = _with_bids(conference, bid_table, numbering)
    if previous:
        conference = _with_previous(
            conference, pair_files.read_assignment(Path(previous)), numbering
        )
    return conference


def _paths(files: File | Sequence[File] | None) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else [*map(Path, files or ())]


def _read_past(path: Path, numbering: Numbering) -> np.ndarray:
    pairs = numbering.pairs(pair_files.read_assignment(path))
    if not len(pairs):
        raise DataError(f"{path}: it assigns none of these papers to any of these reviewers")
    return pairs


def _with_bids(conference: Conference, table: Table, numbering: Numbering) -> Conference:
    bids = numbering.values(table, "bid")
    closed = bids.values == CONFLICT
    stated = ~closed & (bids.values != 0)
    return replace(
        conference,
        bids=PairValues(bids.pairs[stated], bids.values[stated]),
        conflicts=pair_set(conference.conflicts, bids.pairs[closed]),
    )


def _with_previous(conference: Conference, table: Table, numbering: Numbering) -> Conference:
    pairs = numbering.of_rows(table)
    gone = table.arrow.filter(pairs < 0).to_pylist()
    departed = tuple(sorted({(row["paper"], row["reviewer"]) for row in gone}))
    return replace(conference, previous=pair_set(pairs[pairs >= 0]), departed=departed)
