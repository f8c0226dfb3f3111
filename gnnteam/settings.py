"""The base of every typed config section."""

from collections.abc import Collection
from typing import Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from gnnteam.errors import ConfigError, did_you_mean


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


AnySettings = TypeVar("AnySettings", bound=Settings)


def validated(kind: type[AnySettings], **fields: Any) -> AnySettings:
    """A request or a part of one, with any mistake in it as one plain error."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        name, cause = ".".join(map(str, problem["loc"])), problem["msg"]
        cause = cause.removeprefix("Value error, ")
        raise ConfigError(f"{name}: {cause}" if name else cause) from None


def one_of(names: Collection[str]) -> AfterValidator:
    """Restricts a text setting to the names in a registry."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"must be one of {', '.join(names)}{did_you_mean(name, names)}")
        return name

    return AfterValidator(check)
