"""From sessions to matrices, and from matrices to lists of the best."""

import numpy as np
from scipy import sparse

from facetstream.arrays import Array, ranks_within
from facetstream.arrays.matrices import from_lists, strongest
from facetstream.arrays.ragged import Ragged

FADING = 0.5
"""What a session's product weighs against the one after it."""


def weighted(rows: Ragged, width: int, fading: float = 1) -> sparse.csr_array:
    """By row, a weight for each of its numbers: 1 for the last, and times `fading` for each step back."""
    owners, numbers = rows.flat()
    back = rows.lengths[owners] - 1.0 - ranks_within(owners)
    return sparse.csr_array((fading**back, (owners, numbers)), (len(rows.bounds), width))


def entries(matrix: sparse.csr_array, rows: Array, columns: Array) -> Array:
    matrix.sum_duplicates()  # Sorted rows are searched by halves.
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0)


def untied(weights: Array, numbers: Array) -> Array:
    """Ties are broken by a hash, since a catalogue's order may say when a product was first viewed."""
    distinct: Array = weights * (1 + 1e-5 * (numbers * 0.6180339887 % 1))
    return distinct


def leading(weights: Array, offered: Array, count: int) -> sparse.csr_array:
    """One row of the highest weights, scaled to at most 1. With too few weights, any offered ones fill it."""
    weights = untied(weights + 1e-6, np.arange(len(weights))) * offered[: len(weights)]
    columns, values = strongest(sparse.csr_array(weights[None]), count)
    return from_lists(columns, values / max(values.max(), 1e-9), len(weights))


def for_each(row: sparse.csr_array, count: int) -> sparse.csr_array:
    return sparse.csr_array(np.ones((count, 1))) @ row


def best(
    scores: sparse.csr_array, offered: Array, count: int, without: sparse.csr_array | None = None
) -> Array:
    """By row, the columns of its highest scores."""
    scores = scores if without is None else scores - scores * (without > 0)
    weights = untied(scores.data * offered[scores.indices], scores.indices)
    return strongest(sparse.csr_array((weights, scores.indices, scores.indptr), scores.shape), count)[0]
