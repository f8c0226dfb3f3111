"""One state of a run, ready to answer. A request keeps the state with which it began."""

import asyncio
import gc
import hashlib
import logging
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from gnnteam.data.groups import Groups
from gnnteam.data.labels import number_labels
from gnnteam.errors import ConfigError, GnnteamError, RunError
from gnnteam.fairness.rerank_methods import METHODS
from gnnteam.fairness.shares import can_share
from gnnteam.formation.objectives import OBJECTIVES
from gnnteam.formation.staffing.reading.bookings import BookingRows, read_bookings
from gnnteam.formation.staffing.reading.overbooking import describe_overbooking
from gnnteam.recommend.answer import Answer
from gnnteam.recommend.query import Query
from gnnteam.recommend.roles import known_roles
from gnnteam.runs.composing import Composer
from gnnteam.runs.pinning import fingerprint
from gnnteam.runs.run import open_run
from gnnteam.runs.search import Search
from gnnteam.server.disclosure import Disclosure
from gnnteam.server.lookups import Lookups
from gnnteam.server.merging import Merger
from gnnteam.server.schemas import About, FormRequest
from gnnteam.settings import validated

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
MERGED, MERGED_SLOW = 64, 8
LONGEST_QUICK_LIST = 100
MOST_QUOTA_VALUES = 12
EXAMPLES, LONGEST_EXAMPLE = 3, 70


class Served:
    """A run as the server uses it. All is loaded here, so that no request waits for the disk."""

    def __init__(
        self, path: Path, disclosure: Disclosure, text_model: str | None, bookings: Sequence[Path]
    ) -> None:
        self.state = state_of(path, bookings)
        self.run = open_run(path, text_model=text_model)
        self.teams, self.disclosure = self.run.teams, disclosure.completed(self.run)
        self.lookups = Lookups(self.run, self.disclosure)
        self._bookings = bookings
        if bookings:
            for warning in describe_overbooking(self.booking_rows, self._whole_composer.pool):
                logger.warning(warning)
        if state_of(path, bookings) != self.state:
            raise RunError(f"{path} or its bookings changed while they were being read; try again")
        self._quick, self._slow = Merger(self._answer, MERGED), Merger(self._answer, MERGED_SLOW)
        self.about = self._describe()
        self.lookups.profiles.search(self.teams.expert_vocabulary.ids[0])

    async def answer(self, queries: Sequence[Query]) -> list[Answer]:
        """Answer queries. Those that may take ten times as long as a plain one queue apart."""
        return await (self._slow if any(map(_may_be_slow, queries)) else self._quick)(queries)

    @cached_property
    def composer(self) -> Composer:
        """The run's composer, with the bookings and without the columns that no request may use."""
        composer = self._whole_composer
        pool = replace(composer.pool, bookings=self.booking_rows.to_bookings(composer.pool))
        return replace(composer, pool=self.disclosure.pool(pool))

    @cached_property
    def booking_rows(self) -> BookingRows:
        """The bookings with which the server was started, if any."""
        return read_bookings(self._bookings, self._whole_composer.pool)

    @cached_property
    def _whole_composer(self) -> Composer:
        return Composer.of(self.run)

    def free_time(self, start: date | None, end: date | None) -> np.ndarray | None:
        """The share of full time that each expert has free in a period, if one is given."""
        if not (start or end):
            return None
        if not (start and end):
            raise ConfigError("a period needs both a start and an end")
        self.disclosure.check_period(start)
        return self.composer.pool.free_capacity(start, end)

    def search(self, body: FormRequest) -> Search:
        """Check a request for teams, and do the model's part of it."""
        self.disclosure.check_quotas(body.quotas)
        self.disclosure.check_limits(body.where)
        self.disclosure.check_role(body.role or next(iter(body.roles), None))
        self.disclosure.check_period(body.start)
        return self.composer.prepare(**dict(body))

    def _answer(self, queries: list[Query]) -> list[Answer]:
        refused, allowed = {}, []
        for number, query in enumerate(map(self.run.defaults.fill_query, queries)):
            try:
                self.disclosure.check_query(query)
                allowed.append(query)
            except GnnteamError as error:
                refused[number] = Answer(error=error)
        answers = map(self.disclosure.answer, allowed, self.run.answer(allowed))
        return [refused.get(number) or next(answers) for number in range(len(queries))]

    def _describe(self) -> About:
        teams, scorer, disclosure = self.teams, self.run.scorer, self.disclosure
        examples, skills = self._examples(), teams.skill_vocabulary.ids[:1]
        # This also builds the indexes of skills and texts, for which no request should wait.
        trial = validated(Query, skills=skills, text=" ".join(examples), k=1, explain=True)
        usable = set(teams.experts.column_names) - set(disclosure.protected)
        has_calendars = bool(self._bookings or usable & {"capacity", "since", "until"})
        features = {
            "explain": self.run.answer([trial])[0].error is None,
            "text": scorer.uses_text,
            "location": scorer.uses_place,
            "regions": "location" in usable,
            "near": {"lat", "lon"} <= usable,
            "timezone": "timezone" in usable,
            "plans": not disclosure.hides_time,
            "period": has_calendars and not disclosure.hides_time,
        }
        objectives, seats, quotas, hidden = [], [], {}, disclosure.hides_roles
        with suppress(GnnteamError):  # Teams too large to compose from can still be ranked.
            pool = self.composer.pool
            objectives = [n for n, entry in OBJECTIVES.items() if not entry.missing(pool, True)]
            seats = list(pool.roles.names.ids) if pool.roles else []
            for name in set(disclosure.for_quotas) - {"available", "price", "timezone"}:
                values = number_labels(pool.attributes[name])[0].ids
                if 2 <= len(values) <= MOST_QUOTA_VALUES:
                    quotas[name] = sorted(values)
        return About(
            data=teams.name,
            credit=teams.credit,
            model=self.run.manifest.model,
            teams=len(teams),
            skills=teams.num_skills,
            experts=teams.num_experts,
            calibrated=scorer.calibrated,
            features=[name for name, present in features.items() if present],
            context=list(scorer.uses_context),
            roles=list(known_roles(teams).ids) if not hidden else [],
            seats=seats,
            objectives=objectives,
            groups=[
                by
                for by in ("popularity", *disclosure.protected)
                if can_share(Groups.of(teams, by))
            ],
            methods=list(METHODS),
            quotas=dict(sorted(quotas.items())),
            examples=examples,
        )

    def _examples(self) -> list[str]:
        """Short titles of recent teams, or else some teams' skills, or how their texts begin."""
        teams = self.teams
        newest = np.argsort(np.nan_to_num(teams.years), kind="stable")[::-1][:100]
        lines = [text.partition("\n")[0] for text in teams.take(newest).texts.to_pylist() if text]
        short = [line for line in lines if 0 < len(line) <= LONGEST_EXAMPLE]
        skills = (teams.skill_vocabulary.names(teams.skills[[row]].indices[:3]) for row in newest)
        listed = [", ".join(names).replace("_", " ") for names in skills if names]
        openings = [textwrap.shorten(line, LONGEST_EXAMPLE, placeholder="") for line in lines]
        return list(dict.fromkeys(filter(None, short or listed or openings)))[:EXAMPLES]


class Watched:
    """The newest state of a run and its bookings that could be read."""

    def __init__(
        self,
        path: Path,
        disclosure: Disclosure,
        text_model: str | None,
        bookings: Sequence[Path] = (),
    ) -> None:
        self._load = lambda: Served(path, disclosure, text_model, bookings)
        self._state = lambda: state_of(path, bookings)
        self.current = self._load()
        disclosure.check_names(self.current.run)
        self._failed = ""

    async def follow(self) -> None:
        """Look for a changed run every ``POLL_SECONDS``, until cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(self.refresh)

    def refresh(self) -> None:
        """Take up a changed run. If it cannot be read, the old state goes on answering."""
        state = self._state()
        if not state or state in (self.current.state, self._failed):
            return
        gc.collect()  # The state before the present one may still be in memory.
        try:
            self.current = self._load()
        except Exception as error:  # Whatever it is, following must go on.
            self._failed = state
            logger.warning("still serving the earlier state, since: %s", error)
        else:
            logger.info("Now serving the updated run: %r", self.current.teams)


def state_of(run: Path, bookings: Sequence[Path]) -> str:
    """A text that changes with the run and with its bookings. Empty without a whole run."""
    state = fingerprint(run)
    if not (state and bookings):
        return state
    stamps = []
    for path in bookings:
        with suppress(OSError):  # Reading it will say what is wrong.
            stamps.append((path.stat().st_mtime_ns, path.stat().st_size))
    return hashlib.sha256(repr([state, stamps]).encode()).hexdigest()[: len(state)]


def _may_be_slow(query: Query) -> bool:
    """Limits and fairness read every expert's score, and a year may need an index of its own."""
    extras = query.explain, query.text, query.given, query.where, query.fairness
    return any(extras) or query.year is not None or query.k > LONGEST_QUICK_LIST
