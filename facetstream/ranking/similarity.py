"""Which products may be called similar to another. The session suggests many that are not."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import COMMONNESS
from facetstream.ranking.context import Context

CLOSE = 0.5
"""The least cosine between Extract's vectors, where a product has no category to go by."""


class Kinds(NamedTuple):
    """What tells which kind of thing a product is."""

    by_product: Ragged
    leaves: Array
    depths: Array
    counts: Array
    vectors: Array


def kinds(context: Context) -> Kinds:
    vocabulary, model = context.model.catalog.vocabulary, context.model
    depths = vocabulary.depths * context.assortment.showable
    return Kinds(context.values, vocabulary.leaves, depths, model.counts.values, model.ex3.vectors)


def similar(context: Context, items: Array) -> Array:
    """By request, a bit for each of its items."""
    return alike(context.requests.pivots, items, context.once(kinds))


@kernel
def alike(pivots: Array, items: Array, kinds: Kinds) -> Array:
    bits = np.zeros(len(pivots), np.int64)
    for i, pivot in enumerate(pivots):
        category = category_of(pivot, kinds)
        for c, item in enumerate(items[i]):
            bits[i] |= np.int64(is_like(pivot, category, item, kinds)) << c
    return bits


@inner
def category_of(product: int, kinds: Kinds) -> int:
    """Its most telling one: the deepest, and then the rarest. Or 0."""
    category, most = 0, 0.0
    for value in row_of(kinds.by_product, product):
        telling = 2 * kinds.depths[value] - kinds.counts[value, COMMONNESS]
        if kinds.depths[value] and telling > most:
            category, most = value, telling
    return category


@inner
def is_like(product: int, category: int, other: int, kinds: Kinds) -> bool:
    """Whether the other is in a namesake of the product's category, as men's and women's boots are."""
    found = not category and cosine(kinds.vectors[product], kinds.vectors[other]) >= CLOSE
    for value in row_of(kinds.by_product, other if category else 0):
        found |= kinds.leaves[value] == kinds.leaves[category]
    return found


@inner
def cosine(one: Array, other: Array) -> float:
    both, first, second = np.float32(0), np.float32(0), np.float32(0)
    for d in range(len(one)):
        both, first, second = both + one[d] * other[d], first + one[d] * one[d], second + other[d] * other[d]
    return float(both / np.sqrt(first * second + np.float32(1e-20)))
