"""The settings of scoring, of solving, and of a whole plan."""

from datetime import date
from typing import Annotated

from pydantic import Field

from gnnteam.settings import Settings, one_of

SCORES = ("auto", "given", "popularity", "category", "text", "time", "hybrid", "tuned", "logistic")
SOLVERS = ("auto", "search", "exact", "ils", "ils-tp")
STRATEGIES = ("once", "daily", "observed")
MAX_TRAVEL_MINUTES = 7 * 24 * 60


class SolverConfig(Settings):
    """How to solve one day or one instance."""

    solver: Annotated[str, one_of(SOLVERS)] = Field(
        default="auto", description="auto is exact where it can be, and searches otherwise."
    )
    seconds: float = Field(
        default=1.0,
        ge=0.001,
        le=86_400,
        description="The time for the search, not counting compilation.",
    )
    iterations: int | None = Field(
        default=None, ge=1, description="Search for this many steps instead, which is reproducible."
    )
    seed: int = Field(default=0, ge=0, description="Seed of the search.")


class ScoreConfig(Settings):
    """How to score activities."""

    score: Annotated[str, one_of(SCORES)] = Field(
        default="auto", description="auto is the programme's own score column, or else hybrid."
    )
    decay: float = Field(
        default=0.1, ge=0, description="An activity attended d days ago weighs 1 / (1 + decay)^d."
    )
    other_categories_weight: float = Field(
        default=0.5,
        ge=0,
        description="Shared by the categories after the main one, which weighs 1.",
    )
    skipped_weight: float = Field(
        default=0.5,
        ge=0,
        description="How much resembling what was passed over lowers the text score.",
    )
    category_weight: float = Field(default=1.0, ge=0, description="Its part in the hybrid score.")
    text_weight: float = Field(
        default=1.0, ge=0, description="Likewise. tuned keeps the sum of the two."
    )


class PlanConfig(ScoreConfig, SolverConfig):
    """All the settings of a plan."""

    strategy: Annotated[str, one_of(STRATEGIES)] = Field(
        default="once",
        description="once scores all days from the history. daily adds each day's plan to it "
        "before scoring the next day, and observed what the log says was really attended.",
    )
    first_day: date | None = Field(
        default=None, description="By default, the day after the history."
    )
    last_day: date | None = Field(
        default=None, description="By default, the last of the programme."
    )
    hours: str | None = Field(
        default=None, description="Such as 09:00-23:30: when each day's trip fits."
    )
    start_place: str | None = Field(
        default=None, description="Where days begin; by default anywhere."
    )
    end_place: str | None = Field(default=None, description="Where they end.")
    travel_minutes: float | None = Field(
        default=None,
        ge=0,
        le=MAX_TRAVEL_MINUTES,
        description="For legs that the travel table lacks.",
    )
    include: tuple[str, ...] = Field(default=(), description="Ids or titles of activities to pin.")
    exclude: tuple[str, ...] = Field(default=(), description="Those that must not be planned.")
    min_score: float = Field(
        default=0, ge=0, description="Leave out what scores less, rather than fill every free hour."
    )
    max_gap_minutes: float = Field(
        default=120, ge=0, description="A longer pause between two activities is not a transition."
    )
    smoothing: float = Field(
        default=0.5, ge=0, description="Added to the count of every transition between categories."
    )
