"""How a candidate stands to the session's products, by counted moves and by EX3."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.models.ex3.neighbours import BACKWARD, CLOSENESS, FORWARD, RELEVANCE, Neighbours, decoded
from facetstream.ranking.blends import PRODUCTS
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature
from facetstream.ranking.sources.neighbours import LENDING


@PRODUCTS.register(
    from_pivot=Feature(1, "counts"),
    to_pivot=Feature(0.5, "counts"),
    pivot_closeness=Feature(0, "networks"),
    pivot_relevance=Feature(0.5, "networks"),
    from_previous=Feature(0.2, "counts"),
    with_earlier=Feature(0.3, "counts"),
    earlier_relevance=Feature(0.3, "networks"),
)
def neighbourhood(context: Context, candidates: Candidates) -> Array:
    return as_neighbours(context.recent, context.model.neighbours, context.assortment.products, candidates)


@kernel
def as_neighbours(recent: Ragged, neighbours: Neighbours, offered: Array, candidates: Candidates) -> Array:
    """The pivot's four signals, and then the earlier products', which fade by their distance."""
    features = np.zeros((7, *candidates.items.shape), np.float32)
    from_previous, with_earlier, earlier_relevance = features[4], features[5], features[6]
    for i in range(len(candidates.items)):
        for step, lender in enumerate(row_of(recent, i)[:LENDING]):
            for k, item in enumerate(neighbours.items[lender]):
                place = place_of(item, candidates, i)
                if place < 0 or not offered[item]:
                    continue
                signals, weight = neighbours.signals[lender, k], np.float32(1 / (1 + step))
                if step == 0:
                    for signal in FORWARD, BACKWARD, CLOSENESS, RELEVANCE:
                        features[signal, i, place] = decoded(signals[signal])
                else:
                    from_previous[i, place] += decoded(signals[FORWARD]) * (step == 1)
                    with_earlier[i, place] += weight * (
                        decoded(signals[FORWARD]) + decoded(signals[BACKWARD])
                    )
                    earlier_relevance[i, place] += weight * decoded(signals[RELEVANCE])
    return features
