"""Another tool's predictions on a data set for which there is no run, beside tuned baselines."""

from pathlib import Path

from gnnteam.devices import choose_device
from gnnteam.errors import ConfigError
from gnnteam.fairness.reranking import FairShares
from gnnteam.models.registry import BASELINES, make_scorer
from gnnteam.runs.appraisal import Appraisal, appraise_predictions
from gnnteam.runs.evaluation import measure
from gnnteam.runs.held_out import HeldOut
from gnnteam.runs.outside import Predictions
from gnnteam.runs.results import count_tested, summarise_outcome
from gnnteam.training.config import Config
from gnnteam.training.fitting import Workshop
from gnnteam.training.parts import Parts
from gnnteam.training.pipeline import load_data


def evaluate_against_data(
    path: str | Path, config: Config, standard: FairShares | None = None, k: int = 10
) -> Appraisal:
    """The file on the test teams that a run with ``config`` would have."""
    predictions, parts = Predictions.read(path), Parts.of(load_data(config), config)
    if not len(parts.split.test):
        raise ConfigError(
            f"the split {parts.split.name} keeps no test teams; choose another --split"
        )
    test, history, device = parts.test(config), parts.history, choose_device(config.gpu)
    appraisal = appraise_predictions(predictions, test, history, config.seed, standard, k)
    held_out = HeldOut.of(test, history, parts.split.dated)
    baselines = parts.tune_baselines(BASELINES, Workshop(device, config.seed))
    about = {
        "data": parts.teams.name,
        "split": parts.split.name,
        "fold": parts.split.fold,
        "teams": parts.counts | count_tested(held_out),
    }
    figures = {
        name: summarise_outcome(measure(make_scorer(each, history, device), held_out), config.seed)
        for name, each in baselines.items()
    }
    return appraisal.beside(figures, about)
