"""From teams and a config to a finished run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback

from gnnteam.data.features import types_with_vectors
from gnnteam.data.teams import Teams
from gnnteam.devices import describe_device, within_memory
from gnnteam.errors import ConfigError, RunError
from gnnteam.guard import declare_output, note_input, spares_inputs
from gnnteam.memory import release_memory
from gnnteam.ranks import on_first_rank, this_rank
from gnnteam.runs.run import Run, open_run
from gnnteam.store import folder
from gnnteam.store.publishing import check_destination
from gnnteam.training.config.schema import Config
from gnnteam.training.destination import is_begun
from gnnteam.training.distributed.launch import run_on_devices
from gnnteam.training.fitting.fitted import Fitted
from gnnteam.training.fitting.fitter import Fitter
from gnnteam.training.fitting.logs import Logs
from gnnteam.training.lightning.tracking import Loggers, log_run, tracked
from gnnteam.training.measuring import describe_run, evaluate_tested
from gnnteam.training.size_limits import check_size
from gnnteam.training.source import configure, load_data
from gnnteam.training.split_data import SplitData
from gnnteam.training.updating.retraining import hand_over, keeping_updates
from gnnteam.training.writer import RunWriter

log = logging.getLogger(__name__)


@spares_inputs
def train(
    data: Teams | str | Path | None = None,
    config: str | Path | None = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    discard_updates: bool = False,
    stop_early: bool = False,
    settings: Mapping[str, Any] | None = None,
    callbacks: Callback | Sequence[Callback] = (),
    logger: Loggers = None,
    **options: Any,
) -> Run:
    """Train a model, measure it beside the baselines, and write its run.

    Args:
        data: teams, a run, or what ``load`` takes; by default the config's.
        config: a YAML file, or the name of a packaged one, such as ``"streaming"``.
        out: the run folder; by default a new one under ``runs``. An interrupted run resumes if
            it is given the same folder, data and settings.
        overwrite: replace the run that ``out`` holds. Its updates are kept, or else it is refused.
        discard_updates: train without the updates of that run, or of the run whose config this is.
        stop_early: finish an interrupted run from its checkpoint, without further epochs.
        settings: overrides with dotted keys, such as ``{"train.epochs": 5}``.
        callbacks: Lightning callbacks for the model's own training, not its encoder's or refits.
        logger: Lightning loggers to use in place of wandb, or False for none.
        options: top-level settings, such as ``model`` (a name or a class), ``split`` and ``gpu``.
    """
    resolved, teams = configure(data, config, settings, options)
    if teams is None and not discard_updates:
        if out and overwrite:
            resolved = keeping_updates(resolved, Path(out).expanduser())
        if config and ((origin := Path(config).expanduser().parent) / folder.UPDATES).exists():
            resolved = keeping_updates(resolved, origin)
    callbacks = [callbacks] if isinstance(callbacks, Callback) else callbacks
    return TrainingJob(
        resolved, teams, out, overwrite, discard_updates, stop_early, callbacks, logger
    ).run()


@dataclass(frozen=True)
class TrainingJob:
    """The arguments of ``train``, which each process gets.

    Attributes:
        teams: the config's data, if it is loaded already.
        fitted: the model, if it is trained already.
    """

    config: Config
    teams: Teams | None = None
    out: str | Path | None = None
    overwrite: bool = False
    discard_updates: bool = False
    stop_early: bool = False
    callbacks: Sequence[Callback] = ()
    logger: Loggers = None
    fitted: Fitted | None = None

    def run(self) -> Run:
        """On the config's devices."""
        self._check()
        return open_run(run_on_devices(self.train_and_write, self.config.gpu))

    @spares_inputs
    def train_and_write(self, device: torch.device) -> Path:
        """Split, fit, refit, evaluate and write. Each process does all of it but the writing."""
        if self._destination:
            declare_output(self._destination)
        teams = load_data(self.config) if self.teams is None else self.teams
        note_input(*teams.read_from)
        release_memory(len(teams))
        check_size(teams, self.config.memory_gib)
        data = SplitData.of(teams, self.config)
        config = self._config_for(data, device)
        _announce(data, config, device)

        with RunWriter(self._destination, config, teams, self.overwrite, self.stop_early) as writer:
            keeps_updates = self.overwrite and not self.discard_updates
            on_first_rank(hand_over)(config.data, teams, writer.out, keeps_updates)
            if writer.is_drafted():
                return writer.publish()
            with within_memory(device), tracked(config, writer.out, self.logger) as loggers:
                refitter = Fitter(device, config.seed, writer.checkpoints, Logs(loggers))
                fitter = replace(refitter, callbacks=self.callbacks, stop_early=writer.stops_early)

                fitted = data.fit(config, fitter, self.fitted)
                manifest = describe_run(config, data, fitter, fitted)

                fitted = data.join_validation(config, refitter, fitted)
                data.forget_training_part()
                results, evaluation = evaluate_tested(fitted, data, manifest, device)
                writer.write_tested(data, fitted, evaluation)
                release_memory(len(teams))

                everything, fitted = data.join_rest(config, refitter, fitted)
                writer.write_serving(everything, fitted, manifest, results)
                writer.publish()
                log_run(loggers, results)
        return writer.out

    @property
    def _destination(self) -> Path | None:
        return None if self.out is None else Path(self.out).expanduser()

    def _config_for(self, data: SplitData, device: torch.device) -> Config:
        """An interrupted run keeps its batches, though it began on the other kind of device."""
        config, out = data.applicable(self.config, device), self._destination
        other = torch.device("cpu" if device.type == "cuda" else "cuda")
        elsewhere = data.applicable(config.model_copy(update={"train": self.config.train}), other)
        if out and elsewhere != config and on_first_rank(is_begun)(out, elsewhere, data.teams):
            return elsewhere
        return config

    def _check(self) -> None:
        """Refuse what cannot work before any data is loaded."""
        out, config = self._destination, self.config
        if self.stop_early and not (out and (out / folder.UNFINISHED).exists()):
            raise RunError("--stop-early finishes an interrupted run; name one with --resume RUN")
        if out is not None:
            check_destination(out, self.overwrite)
        if self.callbacks and config.train is None:
            log.warning("the callbacks are ignored: the %s model has no epochs", config.model.name)
        monitored = [str(getattr(each, "monitor", None)) for each in self.callbacks]
        if config.stream and any(key.startswith("valid/") for key in monitored):
            raise ConfigError("a stream does not validate its epochs; monitor train/loss instead")


def _announce(data: SplitData, config: Config, device: torch.device) -> None:
    teams, processes = data.teams, this_rank().count
    hardware = describe_device(device) + (f", one of {processes}" if processes > 1 else "")
    log.info(f"{teams.name}: {teams!r}. {teams.credit}".strip())
    log.info(f"{data}. Device: {hardware}.")
    if not config.success and config.train and (teams.outcomes < 0).any():
        log.info("Failed teams count as examples here; configs/success.yaml counts them against")
    stages = [recipe.model for recipe in (config, config.encoder) if recipe]
    if types_with_vectors(teams) and not any(hasattr(model, "vectors") for model in stages):
        log.warning(f"{config.model.name} reads no vectors; the graph encoders, such as sage, do")
