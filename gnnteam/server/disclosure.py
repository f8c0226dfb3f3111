"""Which of the experts' attributes may leave the server, and which requests would reveal them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

from gnnteam.data.groups import POPULARITY_RULES, groupings
from gnnteam.data.limits import Limits
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import ConfigError, GnnteamError, did_you_mean
from gnnteam.fairness.reranking import USUAL_ALPHA, FairShares
from gnnteam.formation import Pool, Quota
from gnnteam.recommend.answer import Answer
from gnnteam.recommend.query import Query
from gnnteam.runs.run import Run
from gnnteam.settings import validated

SHOWN = ("role", "location", "timezone", "price", "available")
PROTECTED = ("gender",)
# Objectives and limits read these, and report sums over a team.
_FOR_SOLVERS = ("id", "name", "level", "load", "lat", "lon", "popularity")
# Without these, people would be staffed who have no time.
_WORKING_TIME = ("capacity", "since", "until")
_key = FoldedVocabulary.key


class WithheldError(GnnteamError):
    """The answer to a request would reveal an attribute that is not served."""


@dataclass(frozen=True)
class Disclosure:
    """An allow-list of the experts' columns. One that it does not name cannot be used at all.

    Attributes:
        shown: columns that profiles show, and that any rule may use.
        protected: columns by which lists may be re-ranked, and which are never shown.
        allow_quotas: let quotas and hand-set shares use protected columns too. A request for a
            team of women then tells who is a woman.
        bookings: let plans say what a person's time is booked for, and when.
        shown_context: the teams' context columns whose values may be listed, such as all clients.
        learned: the protected column for whose groups the run was trained, if any.
    """

    shown: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    allow_quotas: bool = False
    bookings: bool = False
    shown_context: tuple[str, ...] = ()
    learned: str | None = None

    def check_names(self, run: Run) -> None:
        """Refuse a column that the run lacks, or that is to be both shown and protected."""
        columns, protected = groupings(run.teams), self.completed(run).protected
        of_experts = [name for name in self.shown if not _among(name, run.teams.context)]
        for name in (*of_experts, *self.protected):
            if not _among(name, columns):
                hint = did_you_mean(name, columns)
                raise ConfigError(f"the experts of {run.path} have no column {name!r}{hint}")
        for name in self.shown:
            if _among(name, protected):
                raise ConfigError(f"{name!r} is used for grouping, and so cannot be shown")

    def completed(self, run: Run) -> Self:
        """A copy with the usual columns and the run's own grouping, as the run spells them."""
        columns = [name for name in groupings(run.teams) if name not in POPULARITY_RULES]
        own = run.defaults.fill_fairness(validated(FairShares)).groups or ""
        protected = [name for name in columns if _among(name, (*PROTECTED, own, *self.protected))]
        shown = [n for n in columns if _among(n, (*SHOWN, *self.shown)) and n not in protected]
        learned = own if _among(own, protected) else None
        context = tuple(name for name in run.teams.context if _among(name, self.shown))
        return replace(
            self,
            shown=tuple(shown),
            protected=tuple(protected),
            shown_context=context,
            learned=learned,
        )

    @property
    def hides_vectors(self) -> bool:
        """Whether vectors are withheld, since training for fairness writes groups into them."""
        return self.learned is not None and not self.allow_quotas

    @property
    def for_quotas(self) -> tuple[str, ...]:
        """The columns that a quota may use."""
        return ("popularity", *self.shown, *(self.protected if self.allow_quotas else ()))

    def pool(self, pool: Pool) -> Pool:
        """The pool without the columns that no request may use."""
        usable = [name for name in _FOR_SOLVERS if name not in self.protected] + [*self.for_quotas]
        usable += ["available", *_WORKING_TIME]
        kept = [name for name in pool.attributes.column_names if name in usable]
        roles = None if self.hides_roles else pool.roles
        return replace(pool, attributes=pool.attributes.select(kept), roles=roles)

    def check_query(self, query: Query) -> None:
        """Refuse a query that would reveal a column. Its fairness must be filled in already."""
        self.check_limits(query.where)
        self.check_role(query.role or query.replace)
        if not (query.fairness and (by := query.fairness.groups)):
            return
        if not _among(by, allowed := (*POPULARITY_RULES, *self.shown, *self.protected)):
            raise WithheldError(
                f"this server groups experts by {', '.join(allowed)}, not by {by!r}; "
                "`gnnteam serve --groups` adds a column"
            )
        if not _among(by, self.protected) or self.allow_quotas:
            return
        if query.fairness.shares:
            raise WithheldError(_would_reveal("shares set by hand", by))
        if query.fairness.alpha > USUAL_ALPHA:  # Near 1, FA*IR lists the protected group alone.
            raise WithheldError(_would_reveal(f"an alpha above {USUAL_ALPHA}", by))

    @property
    def hides_roles(self) -> bool:
        """Whether the experts' role is protected. Asking for one would list those who have it."""
        return _among("role", self.protected) and not self.allow_quotas

    def check_role(self, asked: str | None) -> None:
        """Refuse a request for a role, or for a leaver's, if that column is protected."""
        if asked and self.hides_roles:
            raise WithheldError(_would_reveal("asking for a role or a replacement", "role"))

    @property
    def hides_time(self) -> bool:
        """Whether a column is protected from which people's free time follows."""
        return any(name in self.protected for name in _WORKING_TIME)

    def check_period(self, start: date | None) -> None:
        """Refuse a request for a period, whose answer has each person's free time, if so."""
        if start and self.hides_time:
            raise WithheldError("the experts' working time is protected, so no period can be given")

    def check_vectors(self) -> None:
        """Refuse to hand out vectors that hold their experts' groups."""
        if self.hides_vectors:
            raise WithheldError(
                f"this run was trained for fairness by {self.learned}, so its vectors would reveal "
                "single people's; have the server started with --allow-quotas"
            )

    def check_quotas(self, quotas: Iterable[Quota]) -> None:
        """Refuse a quota on a column that is protected or not served."""
        for name in (quota.attribute for quota in quotas):
            if _among(name, self.for_quotas):
                continue
            if _among(name, self.protected):
                raise WithheldError(_would_reveal("such a rule", name))
            raise WithheldError(
                f"this server takes rules on {', '.join(self.for_quotas)}, not on {name!r}; "
                "`gnnteam serve --show` adds a column"
            )

    def check_limits(self, limits: Limits | None) -> None:
        """Refuse limits on place that read a protected column."""
        if limits is None:
            return
        reads = {"location": limits.regions, "timezone": limits.timezone}
        for name, given in (reads | dict.fromkeys(("lat", "lon"), limits.near)).items():
            if given and name in self.protected:
                raise WithheldError(f"the experts' {name} is protected, and no limit may use it")

    def answer(self, query: Query, answer: Answer) -> Answer:
        """The answer without what shows a protected group: labels, own scores and counts."""
        if not (query.fairness and _among(query.fairness.groups or "", self.protected)):
            return answer
        hidden: dict[str, Any] = {"group": None, "model_score": None}
        notes = [note for note in answer.notes if note not in answer.shortfalls]
        vague = ["not every group could be given its share"] if answer.shortfalls else []
        return replace(
            answer,
            recommendations=[replace(each, **hidden) for each in answer.recommendations],
            notes=notes + vague,
            shortfalls=vague,
        )


def _among(name: str, names: tuple[str, ...] | list[str]) -> bool:
    return _key(name) in map(_key, names)


def _would_reveal(what: str, column: str) -> str:
    return (
        f"{what} would reveal single people's {column}; re-rank by it instead, or have the "
        "server started with --allow-quotas"
    )
