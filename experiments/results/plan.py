"""What to run: the plan file, and the cells that follow from it."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from experiments.peers.peer import PEERS
from gnnteam.data.folder import SPLIT, TEAMS
from gnnteam.errors import DataError
from gnnteam.models.registry import MODELS
from gnnteam.settings import Settings
from gnnteam.training.config.files import check_settings, load_config, read_settings
from gnnteam.training.config.schema import Config, Recipe
from gnnteam.training.destination import INCIDENTAL

logger = logging.getLogger("gnnteam.experiments")

MODELS_PART = "models"


class Row(Settings):
    data: str = Field(description="The name of a data set's folder.")
    split: str = "auto"
    fold: int | None = None
    context: tuple[str, ...] | None = Field(default=None, description="Columns that requests give.")
    published: str | float | None = Field(
        default=None, description="Others' best nDCG@10, in percent."
    )
    studied: bool = Field(default=False, description="Whether the studies run on it.")

    @property
    def label(self) -> str:
        return f"{self.data}, {self.split if self.fold is None else f'fold {self.fold}'}"


class Study(Settings):
    title: str
    model: str
    variants: list[dict[str, Any]] = Field(description="Settings with dotted keys.")
    settings: dict[str, Any] = Field({}, description="What its default and variants all share.")


class Plan(Settings):
    rows: list[Row] = Field([], description="The data sets and their splits.")
    first: list[str] = Field([], description="The models and peers that matter most.")
    studies: dict[str, Study] = Field({}, description="By the name that --parts takes.")
    settings: dict[str, dict[str, Any]] = Field({}, description="Overrides, by model.")

    @classmethod
    def read(cls, path: Path, folder: Path) -> Self:
        """The plan, with a row for each data set in ``folder`` and for no other."""
        plan = check_settings(cls, read_settings(path), path)
        found = sorted(teams.parent.name for teams in folder.glob(f"*/{TEAMS}"))
        if not found:
            raise DataError(f"{folder} holds no data set; give a folder of folders with {TEAMS}")
        named = {row.data for row in plan.rows}
        if absent := named.difference(found):
            logger.warning("%s lacks %s, left out of the page", folder, ", ".join(sorted(absent)))
        rows = [row for row in plan.rows if row.data in found]
        rows += [Row(data=name) for name in found if name not in named]
        return plan.model_copy(update={"rows": rows})

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys([*self.first, *MODELS]))


@dataclass(frozen=True)
class Cell:
    """One fit. Only the cells of the part ``models`` go on to the test teams.

    A ``peer`` is another tool, which takes only the data and the split from ``config``.
    """

    part: str
    row: Row
    config: Config
    variant: str
    data_digest: str
    peer: str | None = None

    def __str__(self) -> str:
        return f"{self.model} on {self.row.label} ({self.variant})"

    @property
    def model(self) -> str:
        return self.peer or self.config.model.name

    @property
    def tested(self) -> bool:
        return self.part == MODELS_PART

    @property
    def key(self) -> str:
        """Equal for cells that have the same data and resolved config."""
        return self.key_with(self.config)

    def key_with(self, recipe: Recipe) -> str:
        """The key of ``recipe`` on this cell's data and split."""
        sections = {name: getattr(recipe, name) for name in Recipe.model_fields}
        settings = self.config.model_copy(update=sections).model_dump_json(exclude=INCIDENTAL)
        digest = hashlib.sha256((self.data_digest + settings).encode()).hexdigest()
        return f"{self.row.data}.{self.peer or recipe.model.name}.{digest[:16]}"


def list_cells(plan: Plan, folder: Path) -> list[Cell]:
    """All cells, the most important first. A study starts with the model's defaults."""
    digests = {name: _digest(folder / name) for name in {row.data for row in plan.rows}}

    def cell(part: str, row: Row, model: str, changes: Mapping[str, Any]) -> Cell:
        if model in PEERS:
            return replace(cell(part, row, "random", {}), peer=model)
        place = {"data": str(folder / row.data), "split": row.split, "fold": row.fold}
        place |= {"context": row.context and list(row.context)}
        shared = plan.studies[part].settings if part in plan.studies else {}
        own = plan.settings.get(model, {})
        config = load_config(None, place, {"model": model}, own, shared, changes)
        variant = ", ".join(f"{key}={value}" for key, value in changes.items()).lower()
        return Cell(part, row, config, variant or "default", digests[row.data])

    models = [cell(MODELS_PART, row, model, {}) for model in plan.models for row in plan.rows]
    studies = [
        cell(part, row, study.model, changes)
        for part, study in plan.studies.items()
        for row in plan.rows
        if row.studied
        for changes in ({}, *study.variants)
    ]
    first = len(set(plan.first)) * len(plan.rows)
    return [*models[:first], *studies, *models[first:]]


def _digest(data: Path) -> str:
    files = [data / name for name in (TEAMS, SPLIT) if (data / name).exists()]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
