"""The figures of a run: the model beside its baselines, overall and by kind of team."""

from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from gnnteam.data.incidence import column_counts
from gnnteam.data.teams import Teams
from gnnteam.evaluation.fairness import measure_gap
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.rankings import Rankings, measure, top_metrics
from gnnteam.evaluation.shapes import SHAPES, among_newcomers, by_shape
from gnnteam.metrics.bootstrap import intervals, means
from gnnteam.metrics.classification import calibration_error, reliability
from gnnteam.models.registry import make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.models.weights import Weights
from gnnteam.recommend.predictions import predictions_table
from gnnteam.store.manifest import Manifest

MAX_COMPLETION_TEAMS = 2000
SHAPES_BASELINE = "knn"
POPULARITY_BOUNDS = (1, 3, 10, 30, 100)
CAVEAT_NOTES = {
    "uses_place": "The model was given each team's place. The baselines were not.",
    "successful_only": "Only successful teams are measured. The baselines ignore success.",
}
DECLARATIONS_NOTE = (
    "The figures rest partly on declared skills and profiles. These are from today, and may "
    "reflect the test teams."
)


@dataclass(frozen=True)
class Evaluation:
    """``results`` is the content of ``metrics.json``."""

    results: dict[str, Any]
    predictions: pa.Table
    per_team: pa.Table


def untested_results(manifest: Manifest) -> dict[str, Any]:
    """The part of ``metrics.json`` that needs no test team."""
    return {"test": {}, **manifest.summary()}


def evaluate(model: Scorer, test: Teams, manifest: Manifest) -> Evaluation:
    held_out = HeldOut.of(test, model.teams, manifest.dated)
    rankings, figures = _figures(model.weights, model.device, held_out, manifest)
    results: dict[str, Any] = untested_results(manifest) | figures | {"baselines": {}}
    if manifest.fairness:
        results["fairness"] = asdict(manifest.fairness)
    per_team = {"repeated": held_out.repeated, **rankings.per_team}
    for name, description in manifest.baselines.items():
        weights = Weights.unflatten(description, {})
        measured, figures = _figures(weights, model.device, held_out, manifest, baseline=name)
        results["baselines"][name] = figures
        per_team |= {baseline_column(name, key): v for key, v in measured.per_team.items()}
    results["reads"] = _columns_read(model)
    results["teams"] = manifest.teams.model_dump() | count_tested(held_out)
    ids = test.columns["id"]
    return Evaluation(
        results,
        predictions_table(ids, rankings.experts, rankings.scores, model.teams.expert_vocabulary),
        pa.table({"id": ids, **per_team}),
    )


def _figures(
    weights: Weights,
    device: torch.device,
    held_out: HeldOut,
    manifest: Manifest,
    baseline: str | None = None,
) -> tuple[Rankings, dict[str, Any]]:
    """Of one model. Its scorer lives only here, so that one index is in memory at a time."""
    scorer, seed = make_scorer(weights, held_out.history, device), manifest.seed
    rankings = measure(scorer, held_out, None if baseline else manifest.teams.experts)
    results = summarise_rankings(rankings, seed)
    if scorer.calibrated:
        bins = reliability(rankings.scores[:, : rankings.hits.shape[1]], rankings.hits)
        results["test"]["calibration_error"] = calibration_error(bins)
        results["reliability"] = bins
    if partial := held_out.with_one_member_hidden(MAX_COMPLETION_TEAMS, seed):
        results["completion"] = {"teams": len(partial), **means(top_metrics(scorer, partial))}
    if manifest.fairness:
        results["test"]["gap"] = measure_gap(scorer, held_out.requests, manifest.fairness)
    if baseline in (None, SHAPES_BASELINE):
        shapes = by_shape(scorer, held_out, seed)
        if scorer.uses_declarations:
            del scorer
            shapes |= among_newcomers(weights, device, held_out, seed)
        results["shapes"] = {name: shapes[name] for name in SHAPES if name in shapes}
    return rankings, results


def _columns_read(model: Scorer) -> dict[str, Any]:
    declared = model.uses_declarations and bool(model.teams.introduced.any())
    return {"text": model.uses_text, "context": list(model.uses_context), "declarations": declared}


def baseline_column(baseline: str, metric: str) -> str:
    """Where ``per_team`` has a baseline's figures."""
    return f"{baseline}/{metric}"


def count_tested(held_out: HeldOut) -> dict[str, int]:
    skill_less = int((np.diff(held_out.requests.skills.indptr) == 0).sum())
    return {"evaluated": len(held_out), "without_known_skill": skill_less}


def summarise_rankings(rankings: Rankings, seed: int) -> dict[str, Any]:
    per_team, repeated = rankings.per_team, rankings.held_out.repeated
    return {
        "test": means(per_team) | ({} if rankings.auc is None else {"auc": rankings.auc}),
        "intervals": intervals(per_team, seed),
        "slices": by_novelty(per_team, repeated),
        "by_popularity": _recall_by_popularity(rankings),
    }


def by_novelty(per_team: dict[str, np.ndarray], repeated: np.ndarray) -> dict[str, Any]:
    """The means over teams whose members were a team before, and over the others."""
    return {
        name: {"teams": int(rows.sum()), **means({k: v[rows] for k, v in per_team.items()})}
        for name, rows in (("repeated", repeated), ("new", ~repeated))
    }


def _recall_by_popularity(rankings: Rankings) -> list[dict[str, Any]]:
    """The share of memberships found in the top ten, by the member's number of past teams."""
    held_out = rankings.held_out
    counts = column_counts(held_out.history.members)
    wanted = counts[held_out.members.indices]
    found = counts[rankings.experts[:, : rankings.hits.shape[1]][rankings.hits]]
    wanted = np.pad(wanted, (0, held_out.sizes.sum() - len(wanted)))  # Strangers have no team.
    bands = []
    for low, high in pairwise((0, *POPULARITY_BOUNDS, np.inf)):
        total, hits = (int(((low <= each) & (each < high)).sum()) for each in (wanted, found))
        if total:
            label = "0" if low == 0 else f"{low}+" if high == np.inf else f"{low}-{high - 1}"
            bands.append({"past_teams": label, "memberships": total, "recall@10": hits / total})
    return bands


def by_model(results: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The test figures of the model and then of each baseline; nothing without test teams."""
    return {results["model"]: results, **results["baselines"]} if results["test"] else {}


def valid_scores(results: dict[str, Any]) -> dict[str, float]:
    scores = {results["model"]: results["valid"], **results["valid_baselines"]}
    return {name: figures["ndcg@10"] for name, figures in scores.items()}


def result_notes(results: dict[str, Any]) -> list[str]:
    """What a reader must know before trusting the figures."""
    if not results["test"]:
        return ["No test teams were kept. The validation teams chose the model, and so flatter it."]
    teams, match = results["teams"], results.get("predictions", {})
    sample = teams["evaluated"] if teams["evaluated"] < teams["test"] else 0
    unasked = teams["without_known_skill"]
    reads = results.get("reads", {})
    described = reads.get("text") or reads.get("context")
    fate = "were asked for by the rest" if described else "got the prior ranking"
    notes = {
        f"Teams in the seeded sample that stands for all {teams['test']:,} test teams": sample,
        f"Test teams with no known skill, which {fate}": 0 if match else unasked,
        "Teams that the run already holds, left out": teams.get("already_held"),
        "Test teams that the file lacks, counted as zero": match.get("missing_teams"),
        "Ids in the file that are not of these test teams, ignored": match.get("other_teams"),
        "Unknown experts in the file, counted as misses": match.get("unknown_experts"),
    }
    caveats = [note for key, note in CAVEAT_NOTES.items() if results.get(key)]
    if reads.get("declarations"):
        caveats.append(DECLARATIONS_NOTE)
    if goal := results.get("fairness"):
        caveats.append(_gap_note(results, goal))
    return caveats + [f"{note}: {count:,}." for note, count in notes.items() if count]


def _gap_note(results: dict[str, Any], goal: dict[str, Any]) -> str:
    gaps = ", ".join(
        f"{name} {each['test']['gap']:.3f}" for name, each in by_model(results).items()
    )
    target = "" if goal["target_gap"] is None else f" The target is {goal['target_gap']:g}."
    return f"Gap in the top {goal['k']} by {goal['groups']} ({goal['notion']}): {gaps}.{target}"


def shape_rows(results: dict[str, Any]) -> list[dict[str, Any]]:
    """For each shape of request, its label, its teams, and each measured model's figures or None.

    ``calibration`` is the members that the top ten's chances promise, over those found there.
    """
    tables = {name: each["shapes"] for name, each in by_model(results).items() if "shapes" in each}
    rows = []
    for shape, label in SHAPES.items():
        measured = {name: table[shape] for name, table in tables.items() if shape in table}
        models = dict.fromkeys(tables) | {
            name: each
            | {"calibration": each["promised"] / each["found"] if each["found"] else None}
            for name, each in measured.items()
        }
        if measured:
            teams = next(iter(measured.values()))["teams"]
            rows.append({"request": label, "teams": teams, "models": models})
    return rows


def result_rows(results: dict[str, Any]) -> list[dict[str, Any]]:
    """A row of headline test figures for the model and for each baseline."""
    return [
        {
            "model": name,
            "ndcg@10": figures["test"]["ndcg@10"],
            "low": figures["intervals"]["ndcg@10"][0],
            "high": figures["intervals"]["ndcg@10"][1],
            **{key: figures["test"].get(key) for key in ("recall@10", "map@10", "mrr")},
            **{key: part.get("ndcg@10") for key, part in figures["slices"].items()},
            "completion": figures.get("completion", {}).get("recall@10"),
        }
        for name, figures in by_model(results).items()
    ]
