"""A candidate's price against the others' and against the anchor's. One that is not known counts as equal."""

import numpy as np

from facetstream.arrays import Array
from facetstream.ranking.blends import COMPLEMENTS, RESULTS
from facetstream.ranking.candidates import Candidates
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature

_FEATURES = dict.fromkeys(["price_on_page", "price_to_anchor", "price_match"], Feature(0, "request"))


@RESULTS.register(**_FEATURES)
@COMPLEMENTS.register(**_FEATURES)
def prices(context: Context, candidates: Candidates) -> list[Array]:
    known = context.model.catalog.prices
    own, anchors = known[candidates.items], known[context.histories.anchors, None]
    priced = np.maximum(np.count_nonzero(own, axis=1, keepdims=True), 1).astype(np.float32)
    usual = np.exp(np.log(np.where(own > 0, own, 1)).sum(1, keepdims=True) / priced)
    ratio = own * (anchors > 0) / np.where(anchors > 0, anchors, 1)
    return [
        np.where(own > 0, own / usual, 1),
        np.where(ratio > 0, ratio, 1),
        np.minimum(ratio, 1 / np.maximum(ratio, 1)),
    ]


@COMPLEMENTS.register(price_to_cart=Feature(0, "request"))
def price_to_cart(context: Context, candidates: Candidates) -> list[Array]:
    """Against the whole cart's: what is added to a cart is seldom its dearest part."""
    known, (owners, items) = context.model.catalog.prices, context.requests.baskets.flat()
    totals = np.bincount(owners, known[items], len(context)).astype(np.float32)[:, None]
    own = known[candidates.items]
    return [np.where((own > 0) & (totals > 0), own / np.where(totals > 0, totals, 1), 1)]
