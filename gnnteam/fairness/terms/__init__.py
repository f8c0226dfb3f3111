"""Fairness terms of the loss, by name."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gnnteam.fairness.terms.base import FairnessTerm

TERMS = {
    "exposure": "exposure:Exposure",
    "vivafemme": "vivafemme:VivaFemme",
    "vivafemme_missed": "vivafemme:MissedMembers",
    "vivafemme_promote": "vivafemme:Promotion",
}


def term_class(name: str) -> "type[FairnessTerm]":
    return resolve_name(f"{__name__}.{TERMS[name]}")
