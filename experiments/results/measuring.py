"""Fit a cell by the steps of ``gnnteam train``, and measure only what the page shows."""

import platform
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from experiments.peers.peer import PEERS
from experiments.results.plan import Cell
from gnnteam.devices import describe_device
from gnnteam.errors import ConfigError
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.evaluation.rankings import top_metrics
from gnnteam.evaluation.results import by_novelty
from gnnteam.files import atomic_path
from gnnteam.metrics.bootstrap import intervals, means
from gnnteam.models.registry import make_scorer
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.source import load_data
from gnnteam.training.split_data import SplitData

# Where a fitter looks, among its checkpoints, for an encoder that needs no more training.
FINISHED_ENCODER = Path("encoder", "finished.safetensors")


def measure_cell(cell: Cell, device: torch.device, encoder: Path | None) -> dict[str, Any]:
    config, fitter, parts = cell.config, Fitter(device, cell.config.seed), _split(cell)
    started, cpu_started = time.perf_counter(), time.process_time()
    chosen = _fit(cell, parts, fitter, encoder)
    tested = parts.join_validation(config, fitter, chosen) if cell.tested else None
    result = _about(cell, parts) | {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu_started,
        "threads": torch.get_num_threads(),
        "device": _processor() if device.type == "cpu" else describe_device(device),
    }
    scorer = make_scorer(chosen.weights, parts.visible(parts.train), device)
    result["valid_per_team"] = top_metrics(scorer, parts.valid)["ndcg@10"].round(4).tolist()
    if tested is None:
        return result
    held_out = parts.held_out_test
    per_team = top_metrics(make_scorer(tested.weights, parts.history, device), held_out)
    return result | _on_test_teams(parts, held_out, per_team)


def measure_peer(cell: Cell, environments: Path) -> dict[str, Any]:
    """A peer learns from the training and validation teams at once, on one thread."""
    parts = _split(cell)
    held_out = parts.held_out_test
    attempt = PEERS[cell.model].attempt(held_out, environments)
    cost = dict.fromkeys(("seconds", "cpu_seconds"), attempt.train_seconds)
    cost |= {"threads": 1, "device": _processor()}
    return _about(cell, parts) | cost | _on_test_teams(parts, held_out, attempt.per_team)


def _split(cell: Cell) -> SplitData:
    parts = SplitData.of(load_data(cell.config), cell.config)
    if cell.tested and not len(parts.split.test):
        raise ConfigError(f"the split {cell.config.split} keeps no test teams; choose another")
    return parts


def _about(cell: Cell, parts: SplitData) -> dict[str, Any]:
    return {
        "cell": str(cell),
        "split": parts.split.name,
        "credit": parts.teams.credit,
        "experts": parts.teams.num_experts,
        "teams": len(parts.teams),
    }


def _on_test_teams(
    parts: SplitData, held_out: HeldOut, per_team: dict[str, np.ndarray]
) -> dict[str, Any]:
    new = per_team["ndcg@10"][~held_out.repeated]
    return {
        "new_interval": intervals({"new": new}, parts.seed)["new"] if len(new) else None,
        "test_teams": len(parts.split.test),
        "evaluated": len(held_out),
        "test": means(per_team),
        "intervals": intervals(per_team, parts.seed),
        "slices": by_novelty(per_team, held_out.repeated),
    }


def _fit(cell: Cell, parts: SplitData, fitter: Fitter, encoder: Path | None) -> Fitted:
    """A study borrows the stored ``encoder``. A tested cell trains its own, as it is timed."""
    if encoder is None:
        return parts.fit(cell.config, fitter)
    with tempfile.TemporaryDirectory() as scratch:
        trained = scratch / FINISHED_ENCODER
        if encoder.exists() and not cell.tested:
            trained.parent.mkdir()
            shutil.copy(encoder, trained)
        fitted = parts.fit(cell.config, replace(fitter, checkpoints=Path(scratch)))
        with atomic_path(encoder) as draft:
            shutil.move(trained, draft)
    return fitted


def _processor() -> str:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or "cpu")
