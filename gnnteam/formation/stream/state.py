"""What a stream remembers between runs."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from gnnteam.errors import DataError
from gnnteam.files import write_json

FORMAT_VERSION = 1


@dataclass
class StreamState:
    """Stored as JSON. Experts may come and go between runs.

    Attributes:
        loads: the teams that each expert has been put on, beyond the pool's own ``load``.
        placed: the ids of the tasks that have a team.
        guess: ExpLoad's estimate of the best possible maximum load.
    """

    loads: dict[str, Annotated[int, msgspec.Meta(ge=0, lt=2**53)]] = field(default_factory=dict)
    placed: list[str] = field(default_factory=list)
    guess: Annotated[int, msgspec.Meta(ge=1, le=2**53)] = 1

    def save(self, path: str | Path) -> None:
        write_json(Path(path), {"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            content = msgspec.json.decode(Path(path).read_bytes(), type=dict[str, Any])
            if (version := content["format_version"]) != FORMAT_VERSION:
                raise DataError(
                    f"{path}: the state has format {version!r}, but this gnnteam reads format "
                    f"{FORMAT_VERSION}; use the version that wrote it"
                )
            return msgspec.convert({each.name: content[each.name] for each in fields(cls)}, cls)
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError, RecursionError) as error:
            raise DataError(
                f"{path}: not a stream's state; restore it, or name a new file"
            ) from error
