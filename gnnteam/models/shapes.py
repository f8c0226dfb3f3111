"""Requests with parts left out, as people make them. Training and evaluation both use them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gnnteam.data.incidence import row_indexes
from gnnteam.data.text.weighting import only
from gnnteam.models.requests import Requests

Kept = np.ndarray | bool
"""Whether a part is kept, for each request or for all."""


def with_parts(requests: Requests, skills: Kept, text: Kept, context: Kept) -> Requests:
    has_skills = np.broadcast_to(skills, len(requests))
    return replace(
        requests,
        skills=only(requests.skills, has_skills[row_indexes(requests.skills)]),
        texts=None if requests.texts is None else _masked(requests.texts, text),
        context={name: _masked(values, context) for name, values in requests.context.items()},
    )


def with_few_skills(
    requests: Requests, most: np.ndarray | int, rng: np.random.Generator
) -> Requests:
    """Each request keeps at most so many of its skills, drawn at random."""
    skills = requests.skills
    limits = np.broadcast_to(most, len(requests))[row_indexes(skills)]
    return replace(requests, skills=only(skills, shuffled_places(skills, rng) < limits))


def with_one_column(
    requests: Requests, share: np.ndarray | float, rng: np.random.Generator
) -> Requests:
    """With the chance ``share``, a request keeps just one of its context values, at random."""
    if len(requests.context) < 2:
        return requests
    given = np.array([each.is_valid().to_numpy(False) for each in requests.context.values()])
    drawn = (rng.random(given.shape) * given).argmax(0)
    keeps_all = rng.random(len(requests)) >= share
    context = {
        name: _masked(values, keeps_all | (drawn == number))
        for number, (name, values) in enumerate(requests.context.items())
    }
    return replace(requests, context=context)


def has_context(requests: Requests) -> np.ndarray:
    given = (each.is_valid().to_numpy(False) for each in requests.context.values())
    return sum(given, np.zeros(len(requests), int)) > 0


def shuffled_places(matrix: csr_array, rng: np.random.Generator) -> np.ndarray:
    """Each entry's place in its row, once the rows are shuffled."""
    rows, places = row_indexes(matrix), np.empty(matrix.nnz, int)
    places[np.argsort(rows + rng.random(matrix.nnz))] = np.arange(matrix.nnz) - matrix.indptr[rows]
    return places


def _masked(values: pa.Array, kept: Kept) -> pa.Array:
    return values.take(pa.array(np.arange(len(values)), mask=~np.broadcast_to(kept, len(values))))
