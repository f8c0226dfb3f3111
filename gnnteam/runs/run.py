"""``Run``: a finished run, and everything that can be asked of it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import torch

from gnnteam.data.limits import Limits
from gnnteam.data.queries import read_queries
from gnnteam.data.teams import Teams
from gnnteam.devices import checked_device, within_memory
from gnnteam.errors import ConfigError, RunError
from gnnteam.evaluation.held_out import HeldOut, counted
from gnnteam.evaluation.measured import EvaluationResult, Fairness, fairness_standard
from gnnteam.fairness.reranking import Reranking
from gnnteam.guard import declare_output, spares_inputs, traced
from gnnteam.models.registry import make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.recommend.answer import Answer, Recommendation
from gnnteam.recommend.batch import QueryBatch
from gnnteam.recommend.checks import unknown
from gnnteam.recommend.descriptions import SkillFinder
from gnnteam.recommend.presenting import as_answers, as_table
from gnnteam.recommend.query import Query
from gnnteam.recommend.recommender import Recommender
from gnnteam.runs.auditing import audit_run
from gnnteam.runs.evaluating import evaluate_against_run, evaluate_run
from gnnteam.runs.exporting import export_run
from gnnteam.runs.pinning import PinnedFolder
from gnnteam.runs.query import QueryDefaults
from gnnteam.runs.team_chances import TeamChance, TeamChances, evaluate_chances
from gnnteam.settings import validated
from gnnteam.store import folder
from gnnteam.store.export import WRITERS
from gnnteam.store.manifest import Manifest
from gnnteam.store.snapshots import snapshot_state
from gnnteam.store.sources import note_run
from gnnteam.store.state import State, load_test_teams

if TYPE_CHECKING:
    from gnnteam.data.tables import TableSource
    from gnnteam.formation.staffing.output.result import StaffingPlan
    from gnnteam.runs.composing import Composer
    from gnnteam.runs.search import Composition
    from gnnteam.runs.staffing import Tables

Given = Mapping[str, str | Sequence[str]]


class Run:
    """A trained model with the teams that it has seen. ``open_run`` and ``train`` give one.

    A ``Run`` is always one run. It keeps its config and metrics, and whatever it has loaded, when
    its folder is trained again or updated. Asking it then for a part that it has not loaded and
    that has changed raises a ``RunReplacedError``. It can stand for its folder's path.

    Attributes:
        path: the run folder.
        state: ``serving``, which has seen all teams, or ``tested``, which has seen no test team.
        manifest: what was trained, on which split, and how the training went.
    """

    @spares_inputs
    def __init__(
        self,
        path: Path,
        state: str,
        device: torch.device,
        text_model: str | None = None,
        snapshot: str | None = None,
        *,
        pinned: PinnedFolder | None = None,
    ) -> None:
        if state not in folder.STATES:
            raise ConfigError(f"no state {state!r}; a run has {' and '.join(folder.STATES)}")
        self.path, self.state, self.device, self.text_model = path, state, device, text_model
        self.snapshot = snapshot
        note_run(path)
        traced(self)
        self._folder = pinned or PinnedFolder(path)
        self.manifest = self._folder.read(lambda: Manifest.read(path))
        # These are small, and so read now. Damage to one is reported only if it is needed.
        for name in ("_metrics", "defaults"):
            with suppress(RunError):
                getattr(self, name)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, model={self.manifest.model!r}, state={self.state!r})"

    def __fspath__(self) -> str:
        return str(self.path)

    # Ranking experts

    def recommend(
        self,
        skills: Sequence[str] = (),
        k: int = 10,
        *,
        text: str | None = None,
        given: Given | None = None,
        role: str | None = None,
        year: int | None = None,
        location: str | None = None,
        with_members: Sequence[str] = (),
        without: Sequence[str] = (),
        replace: str | None = None,
        where: Limits | Mapping[str, Any] | None = None,
        fairness: Reranking | Mapping[str, Any] | str | None = None,
        explain: bool = False,
    ) -> list[Recommendation]:
        """The best ``k`` available experts for a request, of which any one part is enough.

        The arguments are the fields of a ``Query``, such as ``given={"client": "Acme"}``. The notes
        of its answer are logged.

        Raises:
            DataError: an expert, a role or a context column is unknown, or the model can use no
                part of the request.
        """
        query = validated(
            Query,
            skills=skills,
            text=text,
            given=given or {},
            role=role,
            k=k,
            year=year,
            location=location,
            with_members=with_members,
            without=without,
            replace=replace,
            where=where,
            fairness=fairness,
            explain=explain,
        )
        [answer] = self.answer([query])
        return answer.reported().recommendations

    @spares_inputs
    def answer(self, queries: Sequence[Query]) -> list[Answer]:
        """Answer many queries in one scoring pass. One that fails carries its own ``error``."""
        batch = QueryBatch.of_queries([self.defaults.fill_query(query) for query in queries])
        return as_answers(self.scorer, self.recommender.rank(batch))

    def recommend_file(
        self,
        queries: str | Path,
        k: int = 10,
        *,
        where: Limits | Mapping[str, Any] | None = None,
        fairness: Reranking | Mapping[str, Any] | str | None = None,
        list_separator: str | None = None,
    ) -> pa.Table:
        """``id``, ``rank``, ``expert`` and ``score`` for each request in a table file.

        Args:
            queries: a table with any of the fields of a ``Query``, and of the teams' ``title``
                and context columns.
            where: limits on place for every row. A row's own cells overrule them.
            fairness: how to share each list's places among groups.
            list_separator: what separates the items of a list in a text cell.
        """
        shared = self.defaults.fill_query(validated(Query, k=k, fairness=fairness))
        context = self.teams.context
        table = read_queries(queries, list_separator, context)
        batch = QueryBatch.of_file(table, context, shared.k, dict(where or {}), shared.fairness)
        return as_table(self.scorer, self.recommender.rank(batch))

    def score(
        self,
        skills: Sequence[str] = (),
        location: str | None = None,
        *,
        text: str | None = None,
        given: Given | None = None,
        role: str | None = None,
    ) -> np.ndarray:
        """Every expert's chance of being on the team, in the order of ``teams.expert_vocabulary``.

        Unknown skills are ignored. The chances of ``path`` and the encoders are calibrated.
        """
        parts = {"location": location, "text": text, "given": given or {}, "role": role}
        return self.recommender.chances(validated(Query, skills=_as_list(skills), **parts))

    def unknown_skills(self, skills: Sequence[str]) -> list[str]:
        """Those of ``skills`` that this state has never seen."""
        return unknown(self.teams.skill_vocabulary, skills)

    # Whole teams

    @spares_inputs
    def form(
        self, skills: Sequence[str] = (), text: str | None = None, **fields: Any
    ) -> "Composition":
        """The best few teams that cover some ``skills``, or those that a ``text`` describes.

        ``fields`` are the rules and options of ``Composer.form``, such as ``budget``, ``max_size``,
        ``given`` and ``top``. To add tables of prices or ties, use ``Composer.open``.
        """
        return self.composer.form(skills, text, **fields)

    @spares_inputs
    def staff(
        self,
        projects: "TableSource",
        bookings: "Tables" = None,
        previous: "TableSource | None" = None,
        **settings: Any,
    ) -> "StaffingPlan":
        """Fill the seats of many ``projects`` together, around existing ``bookings``.

        Given the ``previous`` plan, it changes as little as it can. ``gnnteam.staff`` explains
        the tables and the ``settings``, such as ``weights``, ``seconds`` and ``without``.
        """
        from gnnteam.runs.staffing import staff  # The solvers are slow to load.

        return staff(self, projects, bookings, previous, **settings)

    def score_team(self, members: Sequence[str], skills: Sequence[str] = ()) -> TeamChance:
        """The chance that a proposed team succeeds, and what pushes it up or down."""
        return self.chances.score(members, skills)

    def score_teams(self, teams: str | Path, *, list_separator: str | None = None) -> pa.Table:
        """``id`` and ``chance`` for each row of a table of ``members`` and perhaps ``skills``."""
        return self.chances.score_file(teams, list_separator)

    # Measuring

    @spares_inputs
    def evaluate(
        self,
        predictions: str | Path | None = None,
        *,
        fairness: Fairness = None,
        k: int = 10,
        data: Teams | str | Path | None = None,
    ) -> EvaluationResult:
        """Measure on the test teams afresh. Without arguments this reproduces ``metrics``.

        Args:
            predictions: another tool's table of ``id``, ``expert``, and ``rank`` or ``score``, to
                measure beside the run's model and baselines.
            fairness: groups by which to audit the lists, such as ``{"groups": "gender"}``. With a
                ``method`` the lists are re-ranked, and measured beside the original ones.
            k: the places to audit and re-rank, 10 or more.
            data: teams that have formed since, on which to measure this state in place of the test
                teams. Those that it holds are left out.
        """
        if data is not None:
            if predictions or fairness:
                raise ConfigError(
                    "predictions and fairness are measured on the test teams; leave out data"
                )
            # Serving does without the importers.
            from gnnteam.data.corrections.sources import Sources
            from gnnteam.evaluation.fresh import evaluate_fresh

            return evaluate_fresh(self.scorer, self.manifest, self.path, Sources(data))
        standard = fairness_standard(fairness, k)
        standard = standard and self.defaults.fill_fairness(standard)
        if predictions:
            return evaluate_against_run(predictions, self.tested, standard, k)
        return evaluate_run(self.tested, standard, k)

    def evaluate_chances(self) -> dict[str, Any]:
        """Measure the estimates of ``score_team`` on the test teams, beside two baselines."""
        return evaluate_chances(self)

    def audit(
        self, groups: Sequence[str] = (), *, methods: Sequence[str] = (), k: int = 10, **shares: Any
    ) -> dict[str, Any]:
        """How fairly the first ``k`` places are shared, as ranked and after re-ranking.

        Args:
            groups: the groupings to audit. By default the run's own, popularity and gender.
            methods: the re-ranking methods to try.
            shares: further fields of a ``Reranking``, such as ``notion``.
        """
        return audit_run(self, _as_list(groups), _as_list(methods), k, shares)

    @spares_inputs
    def export(
        self, out: str | Path, formats: Sequence[str] = tuple(WRITERS), *, overwrite: bool = False
    ) -> dict[str, Any]:
        """Write expert, skill and team vectors into the folder ``out``, and return the recipe."""
        out = Path(out).expanduser()
        declare_output(out)
        return export_run(self, out, _as_list(formats), overwrite)

    # The parts, each loaded at its first use

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of ``metrics.json``."""
        return deepcopy(self._metrics)

    @property
    @spares_inputs
    def teams(self) -> Teams:
        """The teams that this state has seen."""
        return self._stored.teams

    @cached_property
    def scorer(self) -> Scorer:
        """The model, ready to score requests on this run's device."""
        with folder.reading(self.path / self.state), within_memory(self.device):
            return make_scorer(self._stored.weights, self.teams, self.device)

    @cached_property
    def composer(self) -> "Composer":
        """Composes whole teams, and streams of them, from this state's experts."""
        from gnnteam.runs.composing import Composer  # The solvers are slow to load.

        return Composer.of(self)

    @cached_property
    def chances(self) -> TeamChances:
        """Estimates proposed teams' success from this state's teams."""
        return TeamChances(self)

    @property
    def finder(self) -> SkillFinder:
        """Chooses this state's skills for a description."""
        return self.recommender.finder

    @cached_property
    def defaults(self) -> QueryDefaults:
        """What a query leaves open, taken from the run's config."""
        return self._folder.read(lambda: QueryDefaults.read(self.path))

    @property
    def tested(self) -> "Run":
        """The same run in its tested state."""
        return self if (self.state, self.snapshot) == ("tested", None) else self._reopened_as_tested

    @cached_property
    def kept_teams(self) -> Teams:
        """The teams that were kept from the tested state, whatever their outcome."""
        return self._folder.read(
            lambda: load_test_teams(self.path, self.manifest), folder.TEST_TEAMS
        )

    @cached_property
    def test_teams(self) -> Teams:
        """Those of the ``kept_teams`` on which rankings are measured."""
        return counted(self.kept_teams, self.manifest)

    @property
    def held_out(self) -> HeldOut:
        """The test teams, as requests to the tested state."""
        return HeldOut.of(self.test_teams, self.tested.teams, self.manifest.dated)

    @cached_property
    def _metrics(self) -> dict[str, Any]:
        return self._folder.read(lambda: folder.read_json(self.path / folder.METRICS))

    @cached_property
    def _stored(self) -> State:
        def load() -> State:
            state = State.load(self.path / self.state)
            if self.snapshot is None:
                return state
            return snapshot_state(self.path, state, str(self.snapshot))

        return self._folder.read(load, self.state)

    @cached_property
    def recommender(self) -> Recommender:
        """Ranks batches of requests. ``answer`` is the usual way to it."""
        return Recommender(self.scorer, self.text_model)

    @cached_property
    def _reopened_as_tested(self) -> "Run":
        return Run(self.path, "tested", self.device, pinned=self._folder)


def open_run(
    path: str | Path,
    state: str = "serving",
    device: str | torch.device = "cpu",
    *,
    text_model: str | None = None,
    snapshot: str | None = None,
) -> Run:
    """Open a run folder. Nothing in it is executed.

    Args:
        state: ``serving`` has seen all teams, and ``tested`` no test team.
        device: where to score, such as ``"cuda:0"``.
        text_model: a sentence-transformers model for descriptions, in place of TF-IDF.
        snapshot: take a stream back to the end of this period, such as ``"2020"``.

    Raises:
        RunError: the folder is missing, unfinished, damaged or of a newer format.
    """
    return Run(Path(path).expanduser(), state, checked_device(device), text_model, snapshot)


def _as_list(items: Sequence[str]) -> list[str]:
    """A lone string is one item, not a sequence of letters."""
    return [items] if isinstance(items, str) else list(items)
