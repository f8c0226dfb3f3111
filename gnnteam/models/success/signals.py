"""What the outcomes of past teams say about other teams."""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr

from gnnteam.data.incidence import column_counts
from gnnteam.models.success.lineups import Layers

# Each signal, with the factor under which it is shown. Of a record, more can only be better.
RECORDS = {
    "members": "members' records",
    "own part of members": "members' records",
    "skills": "skills' records",
    "own part of skills": "skills' records",
    "pairs": "records together",
    "uses": "records with these skills",
    "circles": "past teammates' records",
}
SIGNALS = RECORDS | {
    "experience": "experience",
    "newcomers": "experience",
    "familiarity": "having worked together",
    "size": "team size",
    "breadth": "number of skills",
}
# A record starts from this many imaginary teams that did as well as the average.
PRIOR_TEAMS = {"members": 4.0, "skills": 8.0, "pairs": 2.0, "uses": 4.0}
# Penalties of the joint fit, in the same unit.
JOINT_PRIOR_TEAMS = {"members": 16.0, "skills": 32.0}


class Signals:
    """Track records in the graph of some past teams."""

    def __init__(self, layers: Layers, succeeded: np.ndarray) -> None:
        surprise = succeeded - succeeded.mean()
        self._counts = {name: column_counts(layer) for name, layer in layers.items()}
        self._records = {
            name: layer.T @ surprise / (self._counts[name] + PRIOR_TEAMS[name])
            for name, layer in layers.items()
        }
        self._effects = _joint_effects(layers, surprise)
        self._circles = self._collaborators_records(layers["members"])

    def of(self, layers: Layers, sizes: np.ndarray) -> np.ndarray:
        """Teams x ``SIGNALS``, NaN where a team gives nothing to go by."""
        members = layers["members"]
        known = {name: layer @ (self._counts[name] > 0) for name, layer in layers.items()}
        values = {
            name: layer @ self._records[name] / np.sqrt(1 + known[name])
            for name, layer in layers.items()
        }
        values |= {
            "own part of members": members @ self._effects["members"],
            "own part of skills": layers["skills"] @ self._effects["skills"],
            "circles": members @ self._circles / np.sqrt(sizes),
            "experience": members @ np.log1p(self._counts["members"]) / sizes,
            "newcomers": 1 - known["members"] / sizes,
            "familiarity": np.log1p(known["pairs"] / sizes),
            "size": np.log(sizes),
            "breadth": np.where(known["skills"] > 0, np.log1p(known["skills"]), np.nan),
        }
        return np.column_stack([values[name] for name in SIGNALS])

    def _collaborators_records(self, members: csr_array) -> np.ndarray:
        """For each expert, the records of their teammates, averaged over their teams."""
        records, shares = self._records["members"], 1 / np.diff(members.indptr).clip(2)
        others = members.T @ (members @ records * shares) - records * (members.T @ shares)
        return others / (self._counts["members"] + 1)


def _joint_effects(layers: Layers, surprise: np.ndarray) -> dict[str, np.ndarray]:
    """Ridge regression, which credits nobody with what their teammates or tasks account for."""
    scales = {name: prior**-0.5 for name, prior in JOINT_PRIOR_TEAMS.items()}
    design = hstack([layers[name] * scale for name, scale in scales.items()], "csr", np.float64)
    effects = lsqr(design, surprise, damp=1, atol=1e-4, btol=1e-4, iter_lim=100)[0]
    members, skills = np.split(effects, [layers["members"].shape[1]])
    return {"members": members * scales["members"], "skills": skills * scales["skills"]}
