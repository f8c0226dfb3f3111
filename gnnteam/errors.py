"""Errors that a user can act on. The command line prints them without a traceback."""

import difflib
import importlib
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

# Those of a whole number, and not those of 3.01 or H01M1/044.
LEADING_ZEROS = re.compile(r"(^|[^\d./])0+(\d)")


class GnnteamError(Exception):
    """Base of every error caused by input or surroundings rather than by a bug."""

    def to_dict(self) -> dict[str, Any]:
        """The body of an HTTP refusal. A subclass may add its cause and remedies as data."""
        return {"detail": str(self)}


class DataError(GnnteamError):
    """A data file, a split or a request cannot be used as given."""


class ConfigError(GnnteamError):
    """A setting is unknown, out of range or at odds with another."""


class DeviceError(GnnteamError):
    """The requested GPU cannot be used."""


class RunError(GnnteamError):
    """A run folder is missing, damaged or in the way."""


class RunReplacedError(RunError):
    """An open run's folder was trained again or updated, and the part asked for is gone."""


class OverwriteError(GnnteamError):
    """An output would destroy an input, another output, or part of a run or data set."""


class UntrustedError(GnnteamError):
    """A run names a class from a module that neither the user nor an entry point has named."""

    def __init__(self, kind: str, reference: str) -> None:
        super().__init__(kind, reference)

    def __str__(self) -> str:
        kind, reference = self.args
        module = reference.partition(":")[0]
        return (
            f"the run needs the {kind} {reference!r}, and importing that runs its code. If you "
            f"trust it, begin the command with `gnnteam --trust {shlex.quote(module)}`, or call "
            f"gnnteam.trust({module!r})"
        )


class InfeasibleError(GnnteamError):
    """No answer meets the stated constraints."""


def close_matches(word: str, options: Iterable[str]) -> list[str]:
    """Up to three options that are spelt much like ``word``, the closest first."""
    spellings = {option.casefold(): option for option in options}
    close = difflib.get_close_matches(typed := word.casefold(), spellings, n=3)
    if any(map(str.isdigit, typed)):  # By letters alone, "client 3" is as near to 30 as to 03.
        bare = without_leading_zeros(typed)
        close = [key for key in spellings if without_leading_zeros(key) == bare] + close
    return [spellings[key] for key in dict.fromkeys(close)][:3]


def without_leading_zeros(text: str) -> str:
    return LEADING_ZEROS.sub(r"\1\2", text)


def did_you_mean(word: str, options: Iterable[str]) -> str:
    """A suffix such as `` (did you mean 'epochs'?)``, empty when nothing is close."""
    close = close_matches(word, options)
    return f" (did you mean {' or '.join(map(repr, close))}?)" if close else ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise GnnteamError(f"this needs {module} ({error}); {_remedy(extra)}") from error


def _remedy(extra: str) -> str:
    """It names the extra's own packages, and so works wherever gnnteam itself came from."""
    from importlib import metadata, util

    from packaging.requirements import Requirement

    try:
        declared = [Requirement(line) for line in metadata.requires("gnnteam") or []]
    except metadata.PackageNotFoundError:  # It runs from a checkout.
        wanted = ["-e", f"{Path(__file__).parents[1]}[{extra}]"]
    else:
        wanted = [
            f"{each.name}{each.specifier}"
            for each in declared
            if each.marker and each.marker.evaluate({"extra": extra})
        ]
    if not wanted:
        return f"the extra '{extra}' is not available for this version of Python"
    pip = [sys.executable, "-m", "pip", "install"]
    if not util.find_spec("pip"):  # As in the environments that uv makes.
        pip = ["uv", "pip", "install", "--python", sys.executable]
    return f"to install the extra '{extra}', run: {shlex.join([*pip, *wanted])}"
