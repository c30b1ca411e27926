"""The share of a candidate's values that the session has met. A rare value counts for more."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import COMMONNESS
from facetstream.ranking.blends import PRODUCTS
from facetstream.ranking.candidates import Candidates
from facetstream.ranking.context import RECENT, Context
from facetstream.ranking.registry import Feature


@PRODUCTS.register(like_pivot=Feature(0, "request"), like_session=Feature(0.03, "request"))
def likeness(context: Context, candidates: Candidates) -> Array:
    return shared_values(context.recent, context.values, context.counts.values, candidates.items)


@kernel
def shared_values(recent: Ragged, values: Ragged, counts: Array, items: Array) -> Array:
    features = np.empty((2, *items.shape), np.float32)
    met = np.zeros((len(counts), 2), np.float32)
    for i in range(len(items)):
        products, total = row_of(recent, i)[:RECENT], np.float32(1e-6)
        for step, product in enumerate(products):
            weight = np.float32(1 / (1 + step))
            total += weight
            for value in row_of(values, product):
                met[value, 0] += (1 - counts[value, COMMONNESS]) * (step == 0)
                met[value, 1] += (1 - counts[value, COMMONNESS]) * weight
        for place, item in enumerate(items[i]):
            with_pivot, with_session, whole = np.float32(0), np.float32(0), np.float32(1e-6)
            for value in row_of(values, item):
                with_pivot += met[value, 0]
                with_session += met[value, 1]
                whole += np.float32(1) - counts[value, COMMONNESS]
            features[0, i, place], features[1, i, place] = with_pivot / whole, with_session / (whole * total)
        for product in products:
            for value in row_of(values, product):
                met[value, 0] = met[value, 1] = 0
    return features
