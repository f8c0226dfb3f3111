"""The typed settings of a run."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, SerializeAsAny

from gnnteam.data.features import NodeType
from gnnteam.data.periods import Period
from gnnteam.data.teams import Teams
from gnnteam.evaluation.held_out import MAX_TEST_TEAMS, MAX_VALID_TEAMS
from gnnteam.fairness.config import FairnessConfig
from gnnteam.models.model import ModelConfig
from gnnteam.settings import Settings
from gnnteam.store.folder import DATA
from gnnteam.training.losses.base import LossConfig

# As the setting `data`: the copy of the teams that lies beside the config file.
OWN_DATA = f"./{DATA}"


class TrainConfig(Settings):
    epochs: int = Field(4, gt=0, description="Most epochs. The learning rate ends at zero.")
    batch_size: int = Field(
        1024, gt=0, description="Teams per step; fewer if an epoch would have under 20 steps."
    )
    gpu_batch_factor: int = Field(
        1, gt=0, description="The most that a batch grows on a GPU; 1 if `batch_size` is given."
    )
    max_epoch_teams: int | None = Field(
        400_000, gt=0, description="Ends an epoch after this many teams; null takes them all."
    )
    learning_rate: float = Field(0.01, gt=0, description="Peak learning rate.")
    weight_decay: float = Field(0.0, ge=0, description="Decoupled weight decay.")
    optimizer: Literal["adamw", "muon"] = Field(
        "adamw", description="muon suits small dense layers, and leaves the rest to AdamW."
    )
    patience: int = Field(4, gt=0, description="Epochs without a better validation nDCG@10.")
    min_gain: float = Field(
        0, ge=0, description="The share by which that score must rise to count as better."
    )
    min_steps: int = Field(
        0, ge=0, description="Steps within which no score ends training or keeps an earlier epoch."
    )
    refit_passes: int = Field(
        3, ge=0, description="Passes over teams that join after validation, among older ones."
    )
    refit_rate: float = Field(0.3, gt=0, description="A refit's share of the learning rate.")
    replay: float = Field(2, ge=0, description="Older teams in a refit for each new one.")
    precision: Literal["auto", "32-true", "bf16-mixed", "16-mixed"] = Field(
        "auto", description="auto is mixed on a GPU, and on a CPU with bfloat16 instructions."
    )
    compile: bool = Field(False, description="Compile the step with torch.compile.")
    cuda_graph: bool = Field(False, description="On one GPU, replay the step as a CUDA graph.")
    checkpoint_seconds: float = Field(
        20, ge=0, description="Least time between checkpoints, which are taken between epochs."
    )


class StreamConfig(Settings):
    period: Period = Field("year", description="year, or with a date column quarter or month.")
    snapshots: int = Field(
        6, gt=0, description="Most snapshots of the training teams. The first takes all older ones."
    )
    half_life: float | None = Field(
        2, gt=0, description="Years in which a team's weight halves, in the graph and in replay."
    )
    passes: int = Field(4, gt=0, description="Passes over a snapshot's teams.")
    replay: float = Field(
        0.5, ge=0, description="Older teams for each new one; at most train.replay."
    )
    rate: float = Field(1.5, gt=0, description="A warm start's multiple of the learning rate.")
    test_teams: int = Field(2000, gt=0, description="Most teams of a snapshot that test the model.")
    retrain: bool = Field(
        False, description="Also train from scratch at each snapshot, to compare."
    )


class SuccessConfig(Settings):
    failure_weight: float = Field(
        0.3, ge=0, description="How much a failed team counts against its members."
    )


class EvaluationConfig(Settings):
    teams: Literal["all", "successful"] = Field(
        "all", description="The validation and test teams that count."
    )
    max_valid_teams: int = Field(
        MAX_VALID_TEAMS, gt=0, description="Size of the early-stopping sample."
    )
    max_test_teams: int = Field(
        MAX_TEST_TEAMS, gt=0, description="More test teams than this are sampled."
    )


class WandbConfig(Settings):
    mode: Literal["offline", "online", "disabled"] | None = Field(
        None, description="null follows WANDB_MODE or a wandb agent, and is otherwise offline."
    )
    project: str | None = Field(None, description="null is WANDB_PROJECT, or else gnnteam.")
    entity: str | None = Field(None, description="The wandb user or team.")
    group: str | None = Field(None, description="Groups related runs in wandb.")
    with_teams: bool = Field(
        False, description="Add the teams and experts to the model's artifact, so that it serves."
    )


class Recipe(Settings):
    """A model and how to train it. A section that the model does not use is None."""

    model: SerializeAsAny[ModelConfig]
    train: TrainConfig | None = None
    loss: SerializeAsAny[LossConfig] | None = None
    encoder: "Recipe | None" = Field(None, description="A model trained first, to build on.")
    stream: StreamConfig | None = None
    fairness: SerializeAsAny[FairnessConfig] | None = None
    success: SuccessConfig | None = None

    @property
    def inner(self) -> "Recipe | None":
        """The encoder's recipe. It goes through the same snapshots and outcomes."""
        shared = {"stream": self.stream, "success": self.success}
        return self.encoder and self.encoder.model_copy(update=shared)

    def model_for(self, teams: Teams) -> ModelConfig:
        """The model's settings, with those of its own that the other sections imply."""
        implied: dict[str, Any] = {
            "half_life": self.stream and self.stream.half_life,
            "outcomes": self.success is not None,
            # With no term against it, a model that sees groups would only learn their bias.
            "groups": self.fairness and self.fairness.term and self.fairness.groups,
        }
        unset = {k: v for k, v in implied.items() if v and not getattr(self.model, k, True)}
        # Votes would undo what training did for fairness, unless offsets then hold a target gap.
        if self.fairness and self.fairness.target_gap is None:
            unset |= {"votes": False} if getattr(self.model, "votes", False) is None else {}
        self.model.check(teams)
        return self.model.model_copy(update=unset).suited_to(teams)

    def sized_for(self, teams: Teams) -> Self:
        """For a stream: a model that sees groups gets room for those of all ``teams``."""
        if not hasattr(self.model, "group_names"):
            return self
        return self.model_copy(update={"model": self.model_for(teams)})

    def for_refit(self) -> Self:
        """The settings under which a trained model learns from further teams."""
        assert self.train is not None
        train, stream = self.train, self.stream
        changes = {
            "learning_rate": train.learning_rate * (stream.rate if stream else train.refit_rate)
        }
        if stream:
            changes |= {"refit_passes": stream.passes, "replay": min(stream.replay, train.replay)}
        return self.model_copy(update={"train": train.model_copy(update=changes)})


def _as_names(given: Any) -> Any:
    """``client; department`` is as good as a list."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(";") if name.strip()]
    return given


class Config(Recipe):
    """All settings of a run: the recipe, and the data, split and device."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    data: str = Field("patents", description="A file, a folder, patents or synthetic.")
    experts: str | None = Field(None, description="A table of experts' attributes.")
    skill_table: str | None = Field(None, description="A table of experts' levels in skills.")
    list_separator: str | None = Field(None, description="What separates list items in a cell.")
    vectors: dict[NodeType, str] = Field(
        {}, description="Files of vectors, by node type: skill, expert, team or location."
    )
    context: Annotated[tuple[str, ...], BeforeValidator(_as_names)] | None = Field(
        None, description="Columns that a requester knows in advance; null is the data set's own."
    )
    split: str = Field("auto", description="auto, published, random, temporal[:YEAR] or none.")
    fold: int | None = Field(None, ge=0, description="Train on this published fold only.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seed of the split and of training.")
    gpu: str | None = Field(
        None, description="A CUDA index or cpu, or several as 0,1; null picks the best device."
    )
    memory_gib: float | None = Field(
        None, gt=0, description="Data that needs more is refused; null is the machine's memory."
    )
    evaluation: EvaluationConfig = Field(default_factory=EvaluationConfig.model_construct)
    wandb: WandbConfig = Field(default_factory=WandbConfig.model_construct)
