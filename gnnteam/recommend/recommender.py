"""The recommending pipeline. One query, a list of them and a file all take the same steps."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np
import pyarrow as pa

from gnnteam.data.incidence import column_counts
from gnnteam.data.limits import Whereabouts
from gnnteam.data.paths import holds_paths, with_folders
from gnnteam.errors import GnnteamError
from gnnteam.fairness.reranking import Reranker, check_places
from gnnteam.models.ranking import encode_requests, score_blocks
from gnnteam.models.requests import Requests
from gnnteam.models.scorer import Scorer
from gnnteam.progress import progress
from gnnteam.recommend import checks
from gnnteam.recommend.batch import IDS, ListSettings, QueryBatch
from gnnteam.recommend.context import ContextCheck
from gnnteam.recommend.descriptions import SkillFinder, with_skills
from gnnteam.recommend.encoding import EncodedQueries, encode
from gnnteam.recommend.listing import Listing, ListOptions, list_experts
from gnnteam.recommend.query import Query
from gnnteam.recommend.roles import Replacements, check_roles
from gnnteam.recommend.seat_chances import SeatChances

logger = logging.getLogger(__name__)

RERANKERS_REMEMBERED = 8


@dataclass(frozen=True)
class Ranked:
    """The lists of a batch's accepted requests. The fields after ``batch`` have a row for each.

    Attributes:
        uncertainty: the model's measures of doubt, by name.
        newcomers: marks the experts, not the requests: those who have been on no team.
    """

    batch: QueryBatch
    requests: Requests
    options: list[ListOptions]
    listing: Listing
    uncertainty: dict[str, np.ndarray]
    newcomers: np.ndarray


class Recommender:
    """Ranks experts with one scorer, and keeps what requests share: groups, places and texts.

    Args:
        text_model: a sentence-transformers model, with which descriptions match by meaning too.
    """

    def __init__(self, scorer: Scorer, text_model: str | None = None) -> None:
        self.scorer, self.teams, self._text_model = scorer, scorer.teams, text_model
        self._whereabouts = Whereabouts(self.teams.experts)
        self._rerankers = lru_cache(RERANKERS_REMEMBERED)(partial(Reranker.of, teams=self.teams))
        self._replacements, self._context = Replacements(scorer), ContextCheck(scorer)
        self._seats = SeatChances(scorer)
        self._newcomers = column_counts(self.teams.members) == 0
        self._has_paths = holds_paths(self.teams.skill_vocabulary)

    @cached_property
    def finder(self) -> SkillFinder:
        """Chooses the teams' skills for a description."""
        return SkillFinder.of(self.teams, self._text_model)

    def rank(self, batch: QueryBatch) -> Ranked:
        """Complete, check and encode the requests, and list experts for all in one scoring pass."""
        encoded = self._encode(batch)
        checks.refuse_contradictions(self.teams, batch, encoded)
        checks.refuse_empty(self.finder, batch, encoded)
        if self.scorer.completes_teams:
            checks.note_unknown_partners(batch, encoded.requests, self._newcomers)
        options = self._list_options(batch)
        if batch.errors:
            encoded = encoded[batch.accepted]
        if not options:
            return Ranked(batch, encoded.requests, [], Listing.blank(0, 0), {}, self._newcomers)
        listing = list_experts(self.scorer, encoded, options, self._seats)
        measures = self.scorer.uncertainty(encoded.requests)
        uncertainty = {name: values.cpu().numpy() for name, values in measures.items()}
        return Ranked(batch, encoded.requests, options, listing, uncertainty, self._newcomers)

    def chances(self, query: Query) -> np.ndarray:
        """Every expert's chance of being on the team. Notes on the query are logged."""
        scorer, requests = self.scorer, self.requests([query])
        [(_, scores)] = score_blocks(scorer, encode_requests(scorer, requests))
        return self._seats.in_role(scores, requests)[0].cpu().numpy()

    def requests(self, queries: Sequence[Query]) -> Requests:
        """The queries as the model takes them. The first error is raised, and notes are logged."""
        batch = QueryBatch.of_queries(queries)
        requests = self._encode(batch).requests
        if batch.errors:
            raise batch.errors[min(batch.errors)]
        notes = [note for row in sorted(batch.notes) for note in batch.notes[row]]
        notes += checks.ignored_parts(self.scorer, batch.values("location"), False)
        for note in dict.fromkeys(notes):
            logger.warning(note)
        return requests

    def _encode(self, batch: QueryBatch) -> EncodedQueries:
        """Check and complete each part of the requests, and number them for the model."""
        checks.refuse_unknown_experts(self.teams, batch)
        self._replacements(batch)
        check_roles(self.teams, batch)
        self._context(batch)
        self._read_texts(batch)
        self._add_folders(batch)
        return encode(self.teams, batch)

    def _read_texts(self, batch: QueryBatch) -> None:
        """A model that reads text gets it, with the skills that it names.

        Any other model gets all the skills that fit the text, as does one that knows none of its
        words.
        """
        if "text" not in batch.columns:
            return
        skills, texts = batch.values("skills"), batch.values("text")
        rows = batch.rows_with(batch.columns["text"]).tolist()
        reads_profiles = self.scorer.uses_declarations
        reads_words = self.scorer.uses_text or reads_profiles
        readings = self.finder.read([texts[row] for row in rows], keywords=batch.file is None)
        for row in rows if batch.file is None else progress(rows, "Reading descriptions"):
            reading = batch.readings[row] = next(readings)
            batch.note([row], *reading.notes)
            knows_words = reads_profiles if reading.only_in_profiles else reading.has_known_words
            added = reading.named if self.scorer.uses_text and knows_words else reading.skills
            if added or (knows_words and reads_words):
                batch.informed[row] = True
            elif reading.only_in_profiles:
                batch.note([row], checks.describe_unread_profiles(texts[row]))
            else:
                batch.note([row], self.finder.describe_miss(texts[row]))
            skills[row], texts[row] = with_skills(skills[row], added), reading.text
        if self.scorer.needs_known_spellings:
            respelt = self.finder.past.with_known_spellings([texts[row] for row in rows])
            for row, text in zip(rows, respelt, strict=True):
                texts[row] = text
        batch.columns["skills"] = pa.array(skills, IDS)
        batch.columns["text"] = pa.array(texts, pa.string())

    def _add_folders(self, batch: QueryBatch) -> None:
        """Where skills are a repository's paths, a file brings the folders that hold it."""
        if not self._has_paths:
            return
        skills = batch.values("skills")
        for row, given in enumerate(skills):
            skills[row], notes = with_folders(given, self.teams.skill_vocabulary)
            batch.note([row], *notes)
        batch.columns["skills"] = pa.array(skills, IDS)

    def _list_options(self, batch: QueryBatch) -> list[ListOptions]:
        """Those of each request that is still accepted afterwards."""
        resolved: dict[ListSettings, ListOptions] = {}
        for row, settings in enumerate(batch.settings):
            if settings not in resolved and row not in batch.errors:
                try:
                    resolved[settings] = self._resolve(settings)
                except GnnteamError as error:
                    batch.refuse(row, error)
        return [resolved[batch.settings[row]] for row in batch.accepted.tolist()]

    def _resolve(self, settings: ListSettings) -> ListOptions:
        selection = self._whereabouts.select(settings.where) if settings.where else None
        if settings.fairness is None:
            return ListOptions(settings.k, selection)
        return ListOptions(check_places(settings.k), selection, self._rerankers(settings.fairness))
