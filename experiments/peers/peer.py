"""Train another tool on past teams, and have it rank experts for held-out ones.

A peer is a program that takes a folder. It learns from ``features.npz`` and ``members.npz``, each
with a row per past team, writes the ten best experts for each row of ``requests.npz`` to
``top.npy``, and prints its CPU seconds as JSON.
"""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from scipy.sparse import csr_array, hstack, save_npz
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import normalize

from experiments.processes import measure_process
from gnnteam.evaluation.held_out import HeldOut
from gnnteam.metrics.ranking import find_hits, ranking_metrics
from gnnteam.models.requests import Requests

HERE = Path(__file__).parent
ENVIRONMENTS = HERE.parents[1] / "runs/peers"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Attempt:
    """The CPU seconds of one training and of answering, and each held-out team's measures."""

    train_seconds: float
    answer_seconds: float
    per_team: dict[str, np.ndarray]

    @classmethod
    def of(cls, top, held_out, train_seconds, answer_seconds):
        measures = ranking_metrics(find_hits(top, held_out.members), held_out.sizes)
        return cls(train_seconds, answer_seconds, measures)

    @property
    def ndcg(self):
        return float(self.per_team["ndcg@10"].mean())

    @property
    def requests_per_second(self):
        return len(self.per_team["ndcg@10"]) / self.answer_seconds


@dataclass(frozen=True)
class Peer:
    environment: str
    program: str

    def attempt(self, held_out, environments, arguments=()):
        python = environments / self.environment / "bin/python"
        if not python.exists():
            raise click.ClickException(
                f"{python} does not exist; make it with: {HERE / 'install.sh'} {environments}"
            )
        features, requests = tf_idf(held_out)
        matrices = {"features": features, "members": held_out.history.members, "requests": requests}
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for stem, matrix in matrices.items():
                save_npz(folder / f"{stem}.npz", matrix, compressed=False)
            command = [python, HERE / "programs" / self.program, folder, *arguments]
            done = measure_process(command, env=os.environ | ONE_THREAD | {"PYTHONPATH": ""})
            seconds = json.loads(done.output.splitlines()[-1])
            return Attempt.of(np.load(folder / "top.npy"), held_out, **seconds)


PECOS = Peer("pecos", "xr_linear.py")
PYG = Peer("pyg", "link_neighbor_loader.py")
# Those that the results page can list.
PEERS = {"PECOS": PECOS}


def tf_idf(held_out: HeldOut) -> tuple[csr_array, csr_array]:
    """Unit rows for the past teams and for the requests, over all that our models are given.

    Skills, words and each context column count alike.
    """
    past, asked = Requests.of_teams(held_out.history, held_out.history), held_out.requests
    parts = [(TfidfTransformer(), past.skills, asked.skills)]
    texts = [requests.texts.to_pylist() for requests in (past, asked)]
    if any(texts[0]):
        parts.append((TfidfVectorizer(sublinear_tf=True), *texts))
    for name in past.context:
        cells = (requests.context[name].to_pylist() for requests in (past, asked))
        parts.append((TfidfVectorizer(analyzer=_values), *cells))
    blocks = [(tool.fit_transform(known), tool.transform(new)) for tool, known, new in parts]
    features, requests = (
        csr_array(normalize(hstack(side, format="csr")), dtype=np.float32).sorted_indices()
        for side in zip(*blocks, strict=True)
    )
    return features, requests


def _values(cell):
    return cell if isinstance(cell, list) else [cell] if cell else []
