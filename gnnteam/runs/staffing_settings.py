"""What ``staff`` takes beside its tables, the same in Python, in the command and over HTTP."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from gnnteam.data.vocabulary import FoldedVocabulary
from gnnteam.errors import ConfigError, did_you_mean
from gnnteam.formation import Pool, Request
from gnnteam.formation.request import EVERY_SKILL
from gnnteam.formation.staffing import StaffingOptions
from gnnteam.formation.staffing.problem import MOST_WEIGHT
from gnnteam.formation.staffing.reading.people import Directory
from gnnteam.runs.team_request import team_request
from gnnteam.settings import Settings, validate

# The fields of a ``Request`` that can hold for every project.
SHARED_RULES = ("without", "apart", "holders", "min_level", "quotas", "where", "max_load")


class Weights(Settings):
    """What decides between plans that fill the same seats."""

    fit: float = Field(default=1, ge=0, le=MOST_WEIGHT, description="Of learned fit.")
    price: float = Field(default=0, ge=0, le=MOST_WEIGHT, description="Of low prices.")
    load: float = Field(default=0, ge=0, le=MOST_WEIGHT, description="Of an even load.")


class StaffingSettings(Settings):
    """How to search for a plan."""

    weights: Weights = Field(Weights(), description="What decides between equally full plans.")
    seconds: float = Field(60, gt=0, description="The longest that the search may take.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seed of every random choice.")
    ignore_leave: int = Field(
        0, ge=0, le=366, description="Leave of up to this many days keeps nobody from a seat."
    )

    @property
    def for_solver(self) -> StaffingOptions:
        weights = self.weights
        return StaffingOptions(weights.fit, weights.price, weights.load, self.seconds, self.seed)


def split_settings(given: dict[str, Any], pool: Pool) -> tuple[StaffingSettings, Request]:
    """Check plain values, and tell the settings from the rules. People may be given by name."""
    rest = {name: value for name, value in given.items() if name not in SHARED_RULES}
    known = [*StaffingSettings.model_fields, *SHARED_RULES]
    settings = validate(StaffingSettings, rest, known=known)
    rules = team_request(**{name: given[name] for name in SHARED_RULES if name in given})
    directory = Directory(pool)

    def ids(people: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(pool.experts.names(map(directory.find, people)))

    return settings, replace(rules, without=ids(rules.without), apart=tuple(map(ids, rules.apart)))


def check_skills_of_rules(rules: Request, needed: set[str]) -> None:
    """A rule on a skill that no project needs is a slip, and would do nothing."""
    keys = {EVERY_SKILL, *map(FoldedVocabulary.key, needed)}
    for skill in (*rules.min_level, *rules.holders):
        if FoldedVocabulary.key(skill) not in keys:
            hint = did_you_mean(skill, needed)
            raise ConfigError(f"{skill!r} has a rule, but no project needs it{hint}")
