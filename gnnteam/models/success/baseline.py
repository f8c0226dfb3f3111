"""Plain logistic regression on who is on a team and what it needs."""

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from gnnteam.models.success.lineups import Lineups

# Values of scikit-learn's C. The first serves where there is nothing to choose by.
INVERSE_PENALTIES = (0.3, 0.003, 0.01, 0.03, 0.1, 1.0, 3.0, 10.0)


class LogisticBaseline:
    """Chooses its penalty by log loss on the teams marked ``validating``, then learns from all."""

    def __init__(self, past: Lineups, succeeded: np.ndarray, validating: np.ndarray) -> None:
        design = _one_hot(past)
        train, valid = np.flatnonzero(~validating), np.flatnonzero(validating)

        def validation_loss(inverse_penalty: float) -> float:
            model = _fit(design[train], succeeded[train], inverse_penalty)
            chances = model.predict_proba(design[valid])[:, 1]
            return log_loss(succeeded[valid], chances, labels=[False, True])

        self.inverse_penalty = INVERSE_PENALTIES[0]
        if len(valid) and len(np.unique(succeeded[train])) == 2:
            self.inverse_penalty = min(INVERSE_PENALTIES, key=validation_loss)
        self._model = _fit(design, succeeded, self.inverse_penalty)

    def chances(self, lineups: Lineups) -> np.ndarray:
        return self._model.predict_proba(_one_hot(lineups))[:, 1]


def _one_hot(lineups: Lineups) -> csr_array:
    return hstack([lineups.members, lineups.skills], "csr", np.float64)


def _fit(design: csr_array, succeeded: np.ndarray, inverse_penalty: float) -> LogisticRegression:
    return LogisticRegression(C=inverse_penalty, max_iter=1000).fit(design, succeeded)
