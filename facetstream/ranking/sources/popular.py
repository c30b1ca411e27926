"""The shop's most viewed products, where little else is known."""

import numpy as np

from facetstream.ranking.candidates import Proposals, Source
from facetstream.ranking.context import Context

_WORTH = 0.02  # Below nearly anything that follows from the session.


def most_viewed(context: Context) -> Proposals:
    items, shares = context.counts.leaders[0], context.counts.leader_shares[0]
    offered, rows = context.assortment.products[items], (len(context), 1)
    counts = np.full(len(context), offered.sum(), np.int32)
    return Proposals(np.tile(items[offered], rows), np.tile(_WORTH * shares[offered], rows), counts)


SOURCE = Source(most_viewed, pages=("product",), last_resort=True)
