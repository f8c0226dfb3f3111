"""The errors for a request without a team. They carry its cause and its remedies as data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from typing import Any

from gnnteam.errors import GnnteamError, InfeasibleError
from gnnteam.formation.request import Quota, Request

# A request can spell one limit in several of these, so a change to any of them states them all.
_LIMIT_FIELDS = ("budget", "size", "min_size", "max_size", "limits")


@dataclass(frozen=True)
class Cause:
    """Why there is no team, with the ids of the experts, the skills and the roles concerned."""

    kind: str
    text: str
    experts: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Remedy:
    """A change to a request, with which a team has been found.

    Attributes:
        kind: the rule that changes, such as ``budget`` or ``readmit``.
        text: the change in words, to follow "It would work to".
        changes: keywords of ``form``, each with its whole new value.
        subject: the objective of a limit, or the group of a quota.
        value: the rule's new value, or None if it is dropped.
        parts: the single changes of a remedy of the kind ``several``.
    """

    kind: str
    text: str
    changes: dict[str, Any] = field(default_factory=dict)
    experts: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    subject: str | None = None
    value: float | str | None = None
    parts: list["Remedy"] = field(default_factory=list)


class NoTeamError(GnnteamError):
    """A request has no team. ``cause`` says why, and each of ``remedies`` gives it one."""

    def __init__(
        self, message: str, cause: Cause | None = None, remedies: Sequence[Remedy] = ()
    ) -> None:
        super().__init__(message)
        self.cause, self.remedies = cause, list(remedies)

    def to_dict(self) -> dict[str, Any]:
        """The message as ``detail``, with the cause and the remedies as plain values."""
        return {
            "detail": str(self),
            "cause": self.cause and asdict(self.cause),
            "remedies": [asdict(remedy) for remedy in self.remedies],
        }


class ImpossibleTeamError(NoTeamError, InfeasibleError):
    """It is proven that no team keeps the rules."""


class NotFoundError(NoTeamError):
    """A search ended without an answer. One may exist all the same."""


def changed_fields(old: Request, new: Request) -> dict[str, Any]:
    """The keywords of ``form`` that turn one request into another, as plain values."""
    before, after = _keywords(old), _keywords(new)
    names = {name for name in after if after[name] != before[name]}
    if names.intersection(_LIMIT_FIELDS):
        names.update(_LIMIT_FIELDS)
    return {name: value for name, value in after.items() if name in names}


def _keywords(request: Request) -> dict[str, Any]:
    keywords = {each.name: _plain(getattr(request, each.name)) for each in fields(request)}
    keywords["budget"] = keywords["limits"].pop("price", None)
    most = keywords["limits"].pop("size", None)
    if most is not None and int(most) == request.min_size:
        return keywords | {"size": request.min_size, "min_size": None}
    return keywords | {"max_size": None if most is None else int(most)}


def _plain(value: Any) -> Any:
    """Tuples as lists, quotas as dicts and dates as text, as JSON has them."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return dict(value)
    return asdict(value) if isinstance(value, Quota) else value
