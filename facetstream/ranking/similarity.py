"""Which products may be called similar to the pivot. The session suggests many that are not."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import COMMONNESS
from facetstream.ranking.context import Context

CLOSE = 0.5
"""The least cosine between Extract's vectors, where the pivot has no category to go by."""


def similar(context: Context, items: Array) -> Array:
    """By request, a bit for each of its items."""
    vocabulary, model = context.model.catalog.vocabulary, context.model
    telling = vocabulary.depths * context.assortment.showable
    return alike(
        context.requests.pivots,
        items,
        context.values,
        (vocabulary.leaves, telling, model.counts.values),
        model.ex3.vectors,
    )


@kernel
def alike(
    pivots: Array, items: Array, values: Ragged, by_value: tuple[Array, Array, Array], vectors: Array
) -> Array:
    """Those in a namesake of the pivot's most telling category, as men's and women's boots are."""
    leaves, depths, counts = by_value
    bits = np.zeros(len(pivots), np.int64)
    for i, pivot in enumerate(pivots):
        leaf, most = 0, 0.0  # The deepest says most, and then the rarest.
        for value in row_of(values, pivot):
            telling = 2 * depths[value] - counts[value, COMMONNESS]
            if depths[value] and telling > most:
                leaf, most = leaves[value], telling
        for c, item in enumerate(items[i]):
            found = not leaf and _cosine(vectors[pivot], vectors[item]) >= CLOSE
            for value in row_of(values, item if leaf else 0):
                found |= leaves[value] == leaf
            bits[i] |= np.int64(found) << c
    return bits


@inner
def _cosine(one: Array, other: Array) -> float:
    both, first, second = np.float32(0), np.float32(0), np.float32(0)
    for d in range(len(one)):
        both, first, second = both + one[d] * other[d], first + one[d] * one[d], second + other[d] * other[d]
    return float(both / np.sqrt(first * second + np.float32(1e-20)))
