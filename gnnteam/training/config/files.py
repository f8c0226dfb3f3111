"""From YAML files and overrides to a checked ``Config``."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel

from gnnteam.data.tables.text import read_text
from gnnteam.errors import ConfigError, did_you_mean
from gnnteam.evaluation.folds import has_folds
from gnnteam.fairness.terms import TERMS
from gnnteam.models.model import NeuralModel
from gnnteam.models.registry import DEFAULT_MODEL, HEADS, MODELS
from gnnteam.name_value import parse_pair
from gnnteam.plugins import Registry, name_of
from gnnteam.settings import Location, dotted, validate
from gnnteam.store.folder import CONFIG, UNFINISHED, check_config, is_run
from gnnteam.training.config.schema import OWN_DATA, Config, Recipe
from gnnteam.training.losses import LOSSES, SAMPLERS

logger = logging.getLogger(__name__)

AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)
AnySettings = TypeVar("AnySettings", bound=BaseModel)
OPTIONAL_SECTIONS = ("train", "loss", "encoder")
# These apply to the training of any network, and are off unless given.
TRAINING_OPTIONS = ("stream", "fairness", "success")
# The settings that name a class, also within `encoder`.
CLASS_KEYS: dict[str, Registry[Any]] = {
    "model.name": MODELS,
    "model.head": HEADS,
    "loss.name": LOSSES,
    "loss.sampler": SAMPLERS,
    "fairness.term": TERMS,
}
# Sections whose settings are those of the class that one of them names.
CHOSEN_BY = {"loss": "name", "fairness": "term"}


def load_config(
    path: str | Path | None = None, *overrides: Mapping[str, Any], without: str | None = None
) -> Config:
    """The model's defaults, then the file, then each of ``overrides``. Keys may be dotted.

    Classes that the user names are imported. Those that only a run's own config names are not.

    Args:
        without: a section of the file that is meant for another reader.
    """
    if path and Path(path).name == CONFIG and is_run(Path(path).parent):
        check_config(Path(path))
    stored = read_settings(Path(path)) if path else {}
    stored = {k: v for k, v in stored.items() if str(k).partition(".")[0] != without}
    if path and not _is_part_of_run(Path(path)):
        _accept_classes(stored)
    for layer in overrides:
        _accept_classes(layer)
    if path and stored.get("data") == OWN_DATA:
        stored["data"] = str(Path(path).parent / OWN_DATA)
    try:
        return resolve(reduce(_merge, map(_nest, (stored, *overrides))))
    except ConfigError as error:
        raise ConfigError(f"{path} with its overrides: {error}" if path else str(error)) from None


def resolve(settings: Mapping[str, Any]) -> Config:
    """Nested ``settings`` over the model's defaults, checked. It trusts no module."""
    return _resolve(Config, _merge({"model": {"name": DEFAULT_MODEL}}, settings), "")


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments as overrides of a config, in which None leaves a setting as it is."""
    given = {key: value for key, value in options.items() if value is not None}
    return {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}


def _accept_classes(named_by_user: Mapping[str, Any]) -> None:
    for key, value in flatten(named_by_user).items():
        registry = CLASS_KEYS.get(key.replace("encoder.", ""))
        if registry and isinstance(value, str):
            registry.accept(value)


def _is_part_of_run(path: Path) -> bool:
    home = path.resolve().parent
    return is_run(home) or home.name == UNFINISHED or has_folds(home)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """``section.key=value`` texts, whose values are read as YAML."""
    pairs = (parse_pair(text, "--set section.key=value") for text in assignments)
    return {key: _parse(value, f"--set {key}={value}") for key, value in pairs}


def dump_config(config: Config) -> str:
    settings = config.model_dump(mode="json")
    general = {key: settings.pop(key) for key in list(settings) if key not in Recipe.model_fields}
    return yaml.safe_dump(general | settings, sort_keys=False, allow_unicode=True)


def flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each single setting under its dotted key, whichever way it was written."""

    def leaves(section: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in section.items():
            if isinstance(value, Mapping):
                yield from leaves(value, f"{prefix}{key}.")
            else:
                yield prefix + key, value

    return dict(leaves(_nest(settings), ""))


def check_settings(kind: type[AnySettings], settings: Any, place: str | Path) -> AnySettings:
    """Check settings other than a run's, with the same messages."""
    try:
        return _validate(kind, settings, "", "", list(_keys(kind)))
    except ConfigError as error:
        raise ConfigError(f"{place}: {error}") from None


def packaged_configs() -> dict[str, Path]:
    """By name. A wheel has them inside the package, and a checkout beside it."""
    package = Path(__file__).parents[2]
    home = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(home.glob("*.yaml"))}


def find_config(path: Path) -> Path:
    """The user's file if there is one, else the packaged one: ``gat`` or ``configs/gat.yaml``."""
    if path.is_file():
        return path
    packaged = packaged_configs()
    for name, file in packaged.items():
        if path in (Path(name), Path("configs", file.name)):
            return file
    if path.is_dir():
        raise ConfigError(f"{path} is a folder, not a config file; for data, use --data {path}")
    hint = did_you_mean(path.stem, packaged) or f"; the packaged ones are {', '.join(packaged)}"
    raise ConfigError(f"{path}: no such config file{hint}")


def read_settings(path: Path) -> dict[str, Any]:
    path = find_config(path)
    content = _parse(read_text(path), str(path)) or {}
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: a config holds 'key: value' lines; for data, use --data {path}")
    return content


def _parse(text: str, place: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"{place} is not valid YAML: {error}") from None


def _nest(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Expand dotted keys, classes, and the shorthands ``model: gat`` and ``encoder: gat``."""
    nested: dict[str, Any] = {}
    for path, value in settings.items():
        key, dot, rest = str(path).partition(".")
        value = name_of(value) if isinstance(value, type) else value
        if dot:
            value = {rest: value}
        elif isinstance(value, str) and key in ("model", "loss", "encoder"):
            value = {"model" if key == "encoder" else "name": value}
        nested = _merge(nested, {key: _nest(value) if isinstance(value, Mapping) else value})
    return nested


def _merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if both else value
    return merged


def _resolve(kind: type[AnyRecipe], given: Any, prefix: str) -> AnyRecipe:
    section = given.get("model") if isinstance(given, dict) else None
    if not isinstance(section, dict) or not isinstance(section.get("name"), str):
        raise ConfigError(f"{prefix}model must be a name, module:Class or a class")
    model = MODELS.load(section["name"])
    if prefix and not issubclass(model, NeuralModel):
        raise ConfigError(f"{prefix}model: {section['name']} has no vectors to build on")
    # An empty or null section asks for the defaults.
    given = {k: v for k, v in given.items() if v is not None or k not in OPTIONAL_SECTIONS}
    if isinstance(given.get("train"), dict) and "batch_size" in given["train"]:
        given["train"] = {"gpu_batch_factor": 1} | given["train"]
    settings = _merge(_fitting_encoder(_nest(model.defaults), given), given)
    known = [*_keys(kind), *_keys(model.Config, "model.")]
    if settings.get("encoder") and "encoder" in model.defaults:
        settings["encoder"] = _resolve(Recipe, settings["encoder"], f"{prefix}encoder.")
    settings["model"] = _validate(model.Config, settings["model"], prefix, "model.", known)
    for name, key in CHOSEN_BY.items():
        registry = CLASS_KEYS[f"{name}.{key}"]
        chosen = settings[name].get(key) if isinstance(settings.get(name), dict) else None
        if isinstance(chosen, str) and chosen not in registry:
            own = registry.load(chosen).Config
            known += _keys(own, f"{name}.")
            settings[name] = _validate(own, settings[name], prefix, f"{name}.", known)
    unused = [name for name in OPTIONAL_SECTIONS if name in given and name not in model.defaults]
    if not issubclass(model, NeuralModel):
        unused += [name for name in TRAINING_OPTIONS if given.get(name) is not None]
    if "encoder" in unused:
        settings["encoder"] = None
    recipe = _validate(kind, settings, prefix, "", known)
    for name in unused:
        logger.warning("%s%s is ignored: the %s model has none", prefix, name, recipe.model.name)
    return recipe.model_copy(update=dict.fromkeys(unused))


def _fitting_encoder(defaults: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """``defaults`` without those settings of the usual encoder that the ``given`` one lacks."""
    name, usual = flatten(given).get("encoder.model.name"), defaults.get("encoder") or {}
    if not (isinstance(name, str) and "model" in usual):
        return defaults
    fields = MODELS.load(name).Config.model_fields
    model = {key: value for key, value in usual["model"].items() if key in fields}
    return defaults | {"encoder": usual | {"model": model}}


def _validate(kind: Any, settings: Any, prefix: str, section: str, known: list[str]) -> Any:
    def name(location: Location) -> str:
        return f"{prefix}{section}{dotted(location)}".rstrip(".")

    return validate(kind, settings, name, [prefix + key for key in known])


def _keys(kind: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in kind.model_fields.items():
        yield prefix + name
        for option in get_args(field.annotation) or (field.annotation,):
            if isinstance(option, type) and issubclass(option, BaseModel) and name != "encoder":
                yield from _keys(option, f"{prefix}{name}.")
