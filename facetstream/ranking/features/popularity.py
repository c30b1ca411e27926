"""How much a product or a value is viewed and bought."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.counts.tables import ATTRIBUTE_STICKINESS, PURCHASES, STICKINESS, Counts
from facetstream.ranking.blends import NARROWING, PRODUCTS, VALUES
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.narrowing import PageValues
from facetstream.ranking.registry import Feature
from facetstream.ranking.shortlist import Shortlist


@PRODUCTS.register(views=Feature(), recent_views=Feature(), latest_views=Feature(), purchases=Feature())
def product_counts(context: Context, candidates: Candidates) -> Array:
    return context.counts.products.take(candidates.items, 0).transpose(2, 0, 1)[: PURCHASES + 1]


def value_counts(context: Context, listed: Shortlist | PageValues) -> Array:
    return context.counts.values.take(listed.values, 0).transpose(2, 0, 1)[: ATTRIBUTE_STICKINESS + 1]


for _blend, _weight in (VALUES, 0.1), (NARROWING, 0):
    _blend.register(
        viewed=Feature(_weight),
        recently_viewed=Feature(),
        bought=Feature(),
        stickiness=Feature(0, "counts"),
        attribute_stickiness=Feature(0, "counts"),
    )(value_counts)


@PRODUCTS.register(as_leader=Feature(0.1, "counts"))
def leadership(context: Context, candidates: Candidates) -> list[Array]:
    """Its share of the views of the anchor's leading values, as far as shoppers stay with those."""
    return [as_leaders(context.leading_values, context.counts, context.assortment.products, candidates)]


@kernel
def as_leaders(leading: Array, counts: Counts, offered: Array, candidates: Candidates) -> Array:
    shares = np.zeros(candidates.items.shape, np.float32)
    for i in range(len(leading)):
        for value in leading[i]:
            for k in range(counts.leaders.shape[1] if value else 0):
                item = counts.leaders[value, k]
                place = place_of(item, candidates, i)
                if place >= 0 and offered[item]:
                    shares[i, place] += counts.values[value, STICKINESS] * counts.leader_shares[value, k]
    return shares
