"""From teams and a config to a finished run."""

import logging
import shutil
import time
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from gnnteam import __version__
from gnnteam.data.loading import load
from gnnteam.data.teams import Teams
from gnnteam.devices import choose_device, describe_device, within_memory
from gnnteam.files import atomic_path, write_json, write_text
from gnnteam.models.registry import BASELINES, make_scorer
from gnnteam.models.scorer import Scorer
from gnnteam.runs import folder
from gnnteam.runs.export import export_embeddings
from gnnteam.runs.held_out import counted
from gnnteam.runs.report import write_report
from gnnteam.runs.results import evaluate, untested_results
from gnnteam.runs.run import Run, open_run
from gnnteam.runs.state import PARAMETERS, WEIGHTS, save_state
from gnnteam.training.config import Config
from gnnteam.training.config_files import dump_config, load_config
from gnnteam.training.destination import check_destination, claimed, new_run_folder, publish
from gnnteam.training.fitted import Fitted
from gnnteam.training.fitting import Workshop
from gnnteam.training.parts import Parts
from gnnteam.training.tracking import Tracker

logger = logging.getLogger(__name__)


def train(
    data: Teams | str | Path | None = None,
    config: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Run:
    """Train a model, measure it beside the baselines, and write its run.

    Args:
        data: teams, or what ``load`` takes; by default the config's.
        config: a YAML file.
        out: the run folder; by default a new one under ``runs``. An interrupted run resumes if
            it is given the same folder, data and settings.
        overwrite: replace the run that ``out`` holds.
        settings: overrides with dotted keys, such as ``{"train.epochs": 5}``.
        options: top-level settings, such as ``model``, ``split``, ``seed`` and ``gpu``.
    """
    options["data"] = data.name if isinstance(data, Teams) else data
    resolved = load_config(config, given_options(options), settings or {})
    destination = None if out is None else Path(out).expanduser()
    return train_config(resolved, data if isinstance(data, Teams) else None, destination, overwrite)


def train_config(
    config: Config, teams: Teams | None = None, out: Path | None = None, overwrite: bool = False
) -> Run:
    started = time.perf_counter()
    if out is not None:
        check_destination(out, overwrite)
    device = choose_device(config.gpu)
    teams = load_data(config) if teams is None else teams
    parts = Parts.of(teams, config)
    logger.info(f"{teams.name}: {teams!r}. {teams.credit}".strip())
    logger.info(f"{parts}. Device: {describe_device(device)}.")
    config = _applicable(config, parts)
    out = out or new_run_folder(config.model.name, teams.name)
    with claimed(out, with_full_paths(config), teams, overwrite) as work:
        tracker = Tracker(config, out)
        try:
            draft = work.resolve() / "draft"  # Arrow takes a relative "a:b/c" for a URI.
            shutil.rmtree(draft, ignore_errors=True)
            workshop = Workshop(device, config.seed, tracker, work / "checkpoints")
            with within_memory(device):
                manifest, results = _write_run(draft, config, parts, workshop)
            write_json(
                draft / folder.MANIFEST, manifest | {"seconds": time.perf_counter() - started}
            )
            publish(draft, out)
            tracker.log_results(results)
        except (KeyboardInterrupt, SystemExit):
            logger.info("Interrupted. To go on: %s", folder.resume_command(out))
            raise
        finally:
            tracker.close(failed=not (out / folder.MANIFEST).exists())
    return open_run(out)


def _applicable(config: Config, parts: Parts) -> Config:
    if not config.success and config.train and (parts.teams.outcomes < 0).any():
        logger.info("Failed teams count as examples here; configs/success.yaml counts them against")
    if config.stream and not parts.split.dated:
        logger.warning(
            f"stream is ignored, and all teams train at once: snapshots need years and a split "
            f"that keeps to time, which {parts.split.name} does not"
        )
        return config.model_copy(update={"stream": None})
    return config


def _write_run(
    draft: Path, config: Config, parts: Parts, workshop: Workshop
) -> tuple[dict[str, Any], dict[str, Any]]:
    fitted = parts.fit(config, workshop)
    manifest = _describe(config, parts, workshop, fitted)
    write_text(draft / folder.CONFIG, dump_config(config))

    fitted = parts.join_validation(config, workshop, fitted)
    save_state(draft / "tested", parts.history, {WEIGHTS: fitted.weights}, fitted.snapshots)
    results = untested_results(manifest)
    if len(parts.split.test):
        logger.info("Ranking all experts for the test teams")
        test, scorer = (
            parts.test(config),
            make_scorer(fitted.weights, parts.history, workshop.device),
        )
        evaluation = evaluate(scorer, counted(test, manifest), manifest)
        results = evaluation.results
        save_state(draft / folder.TEST_TEAMS, test, {})
        pq.write_table(evaluation.predictions, draft / folder.PREDICTIONS)
        pq.write_table(evaluation.per_team, draft / folder.PER_TEAM)
    write_json(draft / folder.METRICS, results)

    teams, fitted = parts.join_rest(config, workshop, fitted)
    manifest["snapshots"] = fitted.snapshots
    serving = write_serving(draft, teams, fitted, workshop)
    write_report(draft / folder.REPORT, manifest, results, dump_config(config), serving)
    return manifest, results


def write_serving(run: Path, teams: Teams, fitted: Fitted, workshop: Workshop) -> Scorer:
    """The serving state, the snapshots that led to it, and the embeddings that follow from it."""
    if workshop.checkpoints:
        for path in (workshop.checkpoints / folder.SNAPSHOTS).glob("*.safetensors"):
            with atomic_path(run / folder.SNAPSHOTS / path.name) as copy:
                shutil.copyfile(path, copy)
    halved = fitted.parameters.in_half_precision()
    save_state(
        run / "serving", teams, {WEIGHTS: fitted.weights, PARAMETERS: halved}, fitted.snapshots
    )
    scorer = make_scorer(fitted.weights, teams, choose_device("cpu"))
    if scorer.embeddings() is not None:
        about = {"model": fitted.parameters.scorer, "state": "serving"}
        export_embeddings(scorer, run / folder.EMBEDDINGS, ["parquet"], about, overwrite=True)
    return scorer


def _describe(config: Config, parts: Parts, workshop: Workshop, fitted: Fitted) -> dict[str, Any]:
    """The manifest, for which the baselines are tuned on the model's validation teams."""
    split, validate = parts.split, partial(parts.validate, workshop=workshop)
    others = [name for name in BASELINES if name != config.model.name]
    baselines = parts.tune_baselines(others, workshop)
    return {
        "format": folder.FORMAT_VERSION,
        "model": config.model.name,
        "data": parts.teams.name,
        "credit": parts.teams.credit,
        "split": split.name,
        "fold": split.fold,
        "dated": split.dated,
        "uses_place": getattr(config.model, "place", False),
        "successful_only": config.evaluation.teams == "successful",
        "seed": config.seed,
        "teams": parts.counts,
        "valid": {"ndcg@10": validate(fitted.weights)},
        "valid_baselines": {name: {"ndcg@10": validate(each)} for name, each in baselines.items()},
        "baselines": {name: weights.flatten()[0] for name, weights in baselines.items()},
        "device": describe_device(workshop.device),
        "versions": {"gnnteam": __version__, "torch": version("torch")},
        "curve": fitted.curve,
    }


def with_full_paths(config: Config) -> Config:
    """So that a run can be resumed from any working folder."""
    paths = {key: getattr(config, key) for key in ("data", "experts")}
    found = {
        key: Path(path).resolve() for key, path in paths.items() if path and Path(path).exists()
    }
    return config.model_copy(update={key: str(path) for key, path in found.items()})


def load_data(config: Config) -> Teams:
    return load(config.data, experts=config.experts, list_separator=config.list_separator)


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments as overrides of a config, in which None leaves a setting as it is."""
    given = {key: value for key, value in options.items() if value is not None}
    return {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}
