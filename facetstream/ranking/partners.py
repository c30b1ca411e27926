"""What has shared baskets with a request's products, with products like them, or with their categories."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of, span_of
from facetstream.counts.tables import BASKETS, PageCounts
from facetstream.models.ex3.neighbours import Neighbours
from facetstream.ranking.context import Context
from facetstream.ranking.similarity import Kinds, category_of, is_like, kinds

LENDING = 10
"""How many of a cart's latest products are asked."""
OWN, OF_SIMILAR, OF_CATEGORY = range(3)
# A product with fewer baskets than enough borrows a few companions from each of a few like it.
ENOUGH, STAND_INS, BORROWED = 30, 4, 12
# A partner is its place in `Companions`, the place in the request's basket of the product that led to it,
# and by which of the three ways.
AT, STEP, WAY = range(3)


def partners(context: Context) -> Ragged:
    """By request, a row for each partner."""
    model = context.model
    return partners_of(context.requests.baskets, model.pages, model.neighbours, context.once(kinds))


@kernel
def partners_of(baskets: Ragged, pages: PageCounts, neighbours: Neighbours, kinds: Kinds) -> Ragged:
    own, by_value = pages.companions.by_product, pages.companions.by_value
    room = 0
    for i in range(len(baskets.bounds) if len(own.data) else 0):
        for product in row_of(baskets, i)[:LENDING]:
            start, end = span_of(own, product)
            room += end - start + (STAND_INS + 2) * BORROWED
    found, bounds, size = np.empty((room, 3), np.int32), np.zeros((len(baskets.bounds), 2), np.int64), 0
    for i in range(len(bounds) if room else 0):
        bounds[i, 0] = size
        for step, product in enumerate(row_of(baskets, i)[:LENDING]):
            size = _add(found, size, span_of(own, product), len(own.data), step, OWN)
            if pages.products[min(product, len(pages.products) - 1), BASKETS] < ENOUGH:
                category, asked = category_of(product, kinds), 0
                for other in neighbours.items[product]:
                    span = span_of(own, other if asked < STAND_INS else 0)
                    if span[1] > span[0] and is_like(product, category, other, kinds):
                        size, asked = _add(found, size, span, BORROWED, step, OF_SIMILAR), asked + 1
                size = _add(found, size, span_of(by_value, category), 2 * BORROWED, step, OF_CATEGORY)
        bounds[i, 1] = size
    return Ragged(found[:size], bounds)


@inner
def _add(found: Array, size: int, span: tuple[int, int], most: int, step: int, way: int) -> int:
    for at in range(span[0], min(span[1], span[0] + most)):
        found[size, AT], found[size, STEP], found[size, WAY] = at, step, way
        size += 1
    return size
