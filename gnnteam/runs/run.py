"""A finished run, as its users see it."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import torch
import yaml

from gnnteam.data.limits import Limits
from gnnteam.data.queries import read_queries
from gnnteam.data.teams import Teams
from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.devices import checked_device, within_memory
from gnnteam.errors import ConfigError, RunError
from gnnteam.fairness.reranking import FairShares, Reranking
from gnnteam.fairness.seating import FAIR_STAR
from gnnteam.models.ranking import score_blocks, summarise
from gnnteam.models.registry import make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.runs import folder
from gnnteam.runs.asking import ask_one, unheeded, unknown
from gnnteam.runs.audit import audit_scorer, audit_without_answers, default_groupings
from gnnteam.runs.descriptions import SkillFinder
from gnnteam.runs.export import WRITERS, export_embeddings
from gnnteam.runs.held_out import HeldOut, counted
from gnnteam.runs.query import Answer, Query, Recommendation, before_and_after
from gnnteam.runs.recommender import Recommender
from gnnteam.runs.results import Evaluation, evaluate
from gnnteam.runs.snapshots import snapshot_state
from gnnteam.runs.state import State, load_teams
from gnnteam.runs.team_chances import TeamChance, TeamChances
from gnnteam.settings import validated

logger = logging.getLogger(__name__)


Standard = TypeVar("Standard", bound=FairShares)


class Run:
    """One state of a run folder: ``serving`` has seen all teams, ``tested`` no test team.

    ``text_model`` is a sentence-transformers model for descriptions, in place of TF-IDF.
    ``snapshot`` takes a stream back to the end of that period, such as ``"2020"``.
    """

    def __init__(
        self,
        path: Path,
        state: str,
        device: torch.device,
        text_model: str | None = None,
        snapshot: str | None = None,
    ) -> None:
        if state not in folder.STATES:
            raise ConfigError(f"no state {state!r}; a run has {' and '.join(folder.STATES)}")
        self.path, self.state, self.device, self.text_model = path, state, device, text_model
        self.snapshot = snapshot
        self.manifest = folder.read_manifest(path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, model={self.manifest['model']!r}, state={self.state!r})"

    @cached_property
    def scorer(self) -> Scorer:
        state = State.load(self.path / self.state)
        if self.snapshot is not None:
            state = snapshot_state(self.path, state, str(self.snapshot))
        with folder.reading(self.path / self.state), within_memory(self.device):
            return make_scorer(state.weights, state.teams, self.device)

    @property
    def teams(self) -> Teams:
        """The teams that this state has seen."""
        return self.scorer.teams

    @property
    def finder(self) -> SkillFinder:
        """Turns descriptions into this state's skills."""
        return self._recommender.finder

    @cached_property
    def kept_teams(self) -> Teams:
        """The teams that were kept from the tested state, whatever their outcome."""
        if not self.manifest["teams"]["test"]:
            raise RunError(f"{self.path} kept no test teams; train with another --split to measure")
        return load_teams(self.path / folder.TEST_TEAMS)

    @cached_property
    def test_teams(self) -> Teams:
        """Those of them on which rankings are measured."""
        return counted(self.kept_teams, self.manifest)

    @property
    def held_out(self) -> HeldOut:
        """The test teams, as requests to the tested state."""
        return HeldOut.of(self.test_teams, self._tested.teams, self.manifest["dated"])

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of ``metrics.json``."""
        return folder.read_json(self.path / folder.METRICS)

    def answer(self, queries: Sequence[Query]) -> list[Answer]:
        """Each request on its own terms, in one scoring pass. A bad one spoils no other."""
        return self._recommender.answer([self.with_defaults(query) for query in queries])

    def recommend(
        self,
        skills: Sequence[str] = (),
        k: int = 10,
        *,
        text: str | None = None,
        year: int | None = None,
        location: str | None = None,
        with_members: Sequence[str] = (),
        without: Sequence[str] = (),
        limits: Limits | Mapping[str, Any] | None = None,
        fairness: Reranking | Mapping[str, Any] | str | None = None,
        explain: bool = False,
    ) -> list[Recommendation]:
        """The best ``k`` available experts for some ``skills``, a ``text`` about the work, or both.

        The arguments are the fields of a ``Query``. The notes of its answer are logged.
        """
        query = validated(
            Query,
            skills=skills,
            text=text,
            k=k,
            year=year,
            location=location,
            with_members=with_members,
            without=without,
            limits=limits,
            fairness=fairness,
            explain=explain,
        )
        [answer] = self.answer([query])
        return answer.reported().recommendations

    def recommend_file(
        self,
        queries: str | Path,
        k: int = 10,
        *,
        limits: Limits | Mapping[str, Any] | None = None,
        fairness: Reranking | Mapping[str, Any] | str | None = None,
        list_separator: str | None = None,
    ) -> pa.Table:
        """``id``, ``rank``, ``expert`` and ``score`` for each request in a table file."""
        shared = validated(Query, k=k, fairness=fairness)
        reranking = shared.fairness and self.with_own_fairness(shared.fairness)
        table = read_queries(queries, list_separator)
        return self._recommender.answer_table(table, shared.k, dict(limits or {}), reranking)

    def score(self, skills: Sequence[str], location: str | None = None) -> np.ndarray:
        """Every expert's chance of being on the team, in the order of ``teams.expert_vocabulary``.

        Unknown skills are ignored. Only the path model's chances are calibrated.
        """
        requests = ask_one(self.teams, _as_list(skills), location=location).requests
        for note in unheeded(self.scorer, [location], has_members=False):
            logger.warning(note)
        [(_, scores)] = score_blocks(self.scorer, summarise(self.scorer, requests))
        return self.scorer.membership(scores)[0].cpu().numpy()

    def score_team(self, members: Sequence[str], skills: Sequence[str] = ()) -> TeamChance:
        """The chance that a proposed team succeeds, and what pushes it up or down."""
        return self.chances.score(_as_list(members), _as_list(skills))

    @cached_property
    def chances(self) -> TeamChances:
        return TeamChances(self)

    def unknown_skills(self, skills: Sequence[str]) -> list[str]:
        return unknown(self.teams.skill_vocabulary, skills)

    def evaluate(self) -> Evaluation:
        """Measure the tested state afresh, which reproduces ``metrics.json``."""
        test = self.test_teams
        return evaluate(self._tested.scorer, test, self.manifest)

    def audit(
        self, groups: Sequence[str] = (), *, methods: Sequence[str] = (), k: int = 10, **shares: Any
    ) -> dict[str, Any]:
        """How fairly the first ``k`` places are shared, as ranked and after each of ``methods``.

        ``shares`` are further fields of a ``Reranking``, such as ``notion``.
        """
        held_out, own = bool(self.manifest["teams"]["test"]), self._own_fairness["groups"]
        scorer = self._tested.scorer if held_out else self.scorer
        if shares.get("shares") or shares.get("protected"):  # These name groups of one grouping.
            groups = groups or [own or "popularity"]
        standards = [
            self.with_own_fairness(standard)
            for by in _as_list(groups) or default_groupings(scorer.teams, own)
            for standard in before_and_after(_as_list(methods), groups=by, **shares)
        ]
        if held_out:
            audits = audit_scorer(scorer, self.held_out, standards, k)
            requests = len(self.test_teams)
        else:
            requests, audits = audit_without_answers(scorer, standards, k, self.manifest["seed"])
        about = {key: self.manifest[key] for key in ("model", "data", "split")}
        k = min(k, scorer.teams.num_experts)
        return {**about, "held_out": held_out, "requests": requests, "k": k, "audits": audits}

    def with_defaults(self, query: Query) -> Query:
        """The request as it will be answered."""
        if query.fairness is None:
            return query
        return query.model_copy(update={"fairness": self.with_own_fairness(query.fairness)})

    def with_own_fairness(self, standard: Standard) -> Standard:
        """What ``standard`` leaves open, as in this run's training: groups, notion, protected."""
        own, key = dict(self._own_fairness), FoldedVocabulary.key
        alike = not standard.groups or key(standard.groups) == key(own["groups"] or "")
        if not (alike and isinstance(standard, Reranking) and standard.method == FAIR_STAR):
            del own["protected"]
        return standard.model_copy(update={n: getattr(standard, n) or own[n] for n in own})

    def export(
        self, out: str | Path, formats: Sequence[str] = tuple(WRITERS), *, overwrite: bool = False
    ) -> dict[str, Any]:
        """Write expert, skill and team vectors into the folder ``out``, and return the recipe."""
        about = {"model": self.manifest["model"], "state": self.state}
        about |= {} if self.snapshot is None else {"snapshot": str(self.snapshot)}
        out = Path(out).expanduser()
        return export_embeddings(self.scorer, out, _as_list(formats), about, overwrite)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self.scorer, self.text_model)

    @property
    def _tested(self) -> "Run":
        return self if (self.state, self.snapshot) == ("tested", None) else self._reopened_as_tested

    @cached_property
    def _reopened_as_tested(self) -> "Run":
        return Run(self.path, "tested", self.device)

    @cached_property
    def _own_fairness(self) -> dict[str, Any]:
        with folder.reading(self.path / folder.CONFIG):
            section = yaml.safe_load((self.path / folder.CONFIG).read_bytes()).get("fairness") or {}
            return {name: section.get(name) for name in ("groups", "notion", "protected")}


def open_run(
    path: str | Path,
    state: str = "serving",
    device: str | torch.device = "cpu",
    *,
    text_model: str | None = None,
    snapshot: str | None = None,
) -> Run:
    """Open a run folder. Nothing in it is executed."""
    return Run(Path(path).expanduser(), state, checked_device(device), text_model, snapshot)


def _as_list(items: Sequence[str]) -> list[str]:
    """A lone string is one item, not a sequence of letters."""
    return [items] if isinstance(items, str) else list(items)
