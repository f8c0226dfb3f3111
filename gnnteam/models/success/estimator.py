"""A logistic model of success, on signals from the graph of past teams."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from gnnteam.models.success.lineups import Lineups, Ties, take_rows
from gnnteam.models.success.signals import RECORDS, SIGNALS, Signals

FOLDS = 10
PENALTY = 10.0  # On the squared weights of the standardised signals.


class SuccessEstimator:
    """Fitted on construction, to past teams among which are both outcomes."""

    def __init__(self, past: Lineups, succeeded: np.ndarray) -> None:
        self._ties = Ties(past)
        self._signals = Signals(self._ties.layers(past), succeeded)
        values = cross_fitted(self._ties, past, succeeded, deal_folds(succeeded))
        known = np.ma.masked_invalid(values)
        self._range = known.min(axis=0).filled(0), known.max(axis=0).filled(0)
        self._means = known.mean(axis=0).filled(0)
        self._scales = known.std(axis=0).filled(0).clip(1e-6)
        self._weights, self._intercept = _fit_logistic(self._standardised(values), succeeded)

    @property
    def typical(self) -> float:
        """The chance of a team whose every signal is average."""
        return float(expit(self._intercept))

    def chances(self, lineups: Lineups) -> np.ndarray:
        return expit(self._intercept + self._effects(lineups).sum(axis=1))

    def factors(self, team: Lineups) -> dict[str, float]:
        """What each factor multiplies the typical odds by for one team, the weightiest first."""
        [effects] = self._effects(team)
        totals = dict.fromkeys(SIGNALS.values(), 0.0)
        for factor, effect in zip(SIGNALS.values(), effects, strict=True):
            totals[factor] += effect
        ranked = sorted(totals, key=lambda factor: -abs(totals[factor]))
        return {factor: float(np.exp(totals[factor])) for factor in ranked}

    def _effects(self, lineups: Lineups) -> np.ndarray:
        """Teams x ``SIGNALS``: what each adds to the log odds of a typical team."""
        values = self._signals.of(self._ties.layers(lineups), lineups.sizes)
        return self._standardised(values) * self._weights

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        """A trend is not followed beyond the past teams, and an unknown value is average."""
        return np.nan_to_num((values.clip(*self._range) - self._means) / self._scales)


def deal_folds(succeeded: np.ndarray) -> np.ndarray:
    """Folds with equal shares of success, so that the others' share gives nothing away."""
    count = len(succeeded)
    order = np.lexsort((np.random.default_rng(0).permutation(count), succeeded))
    return order.argsort() % FOLDS


def cross_fitted(ties: Ties, past: Lineups, succeeded: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each past team's signals from the other folds alone, as if it were only proposed."""
    layers = ties.layers(past)
    values = np.empty((len(past), len(SIGNALS)))
    for fold in np.unique(folds):
        hidden, seen = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        signals = Signals(take_rows(layers, seen), succeeded[seen])
        values[hidden] = signals.of(take_rows(layers, hidden), past.sizes[hidden])
    return values


def _fit_logistic(values: np.ndarray, succeeded: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and intercept. A good record may count for nothing, but never against a team."""

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:-1]
        logits = values @ weights + parameters[-1]
        errors = expit(logits) - succeeded
        misfit = -log_expit(np.where(succeeded, logits, -logits)).sum()
        slopes = np.append(errors @ values + PENALTY * weights, errors.sum())
        return misfit + PENALTY * (weights @ weights) / 2, slopes

    bounds = [(0 if name in RECORDS else None, None) for name in (*SIGNALS, "intercept")]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:-1], float(best[-1])
