"""What the session itself has done."""

from typing import Any

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import row_of
from facetstream.counts.tables import EVIDENCE, RETURNS
from facetstream.ranking.blends import NARROWING, PRODUCTS, VALUES
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature
from facetstream.state.histories import VIEW, Histories


def pace(context: Context, _: Any) -> list[Array]:
    return [context.histories.items.lengths[:, None], context.histories.pauses[:, None] + 1]


for _blend in PRODUCTS, VALUES, NARROWING:
    _blend.register(length=Feature(0, "request"), pause=Feature(0, "request"))(pace)


@PRODUCTS.register(pivot_evidence=Feature(0, "counts"), pivot_returns=Feature(0, "counts"))
def pivot_counts(context: Context, _: Candidates) -> list[Array]:
    """How many moves from the pivot were counted, and how often shoppers come back to it."""
    counted = context.counts.products[context.histories.anchors]
    return [counted[:, EVIDENCE, None], counted[:, RETURNS, None]]


@PRODUCTS.register(
    seen_lately=Feature(0.2, "request"), seen_times=Feature(0, "request"), carted=Feature(0, "request")
)
def seen(context: Context, candidates: Candidates) -> Array:
    return as_seen(context.histories, candidates)


@kernel
def as_seen(histories: Histories, candidates: Candidates) -> Array:
    features = np.zeros((3, *candidates.items.shape), np.float32)
    lately, times, carted = features[0], features[1], features[2]
    for i in range(len(candidates.items)):
        items, kinds = row_of(histories.items, i), row_of(histories.kinds, i)
        for at, item in enumerate(items):
            place = place_of(item, candidates, i)
            if place >= 0:
                lately[i, place] = 1 / (len(items) - at)
                times[i, place] += 1
                carted[i, place] += kinds[at] != VIEW
    return features
