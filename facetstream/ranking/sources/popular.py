"""The shop's most viewed products, where little else is known."""

import numpy as np

from facetstream.ranking.candidates import Proposals, Source
from facetstream.ranking.context import Context

_WORTH = 0.02  # Below nearly anything that follows from the session.


def most_viewed(context: Context) -> Proposals:
    items, shares = context.counts.leaders[0], context.counts.leader_shares[0]
    offered, requests = context.assortment.products[items], len(context)
    items, worth = items[None, offered], _WORTH * shares[None, offered]
    return Proposals(
        items.repeat(requests, 0), worth.repeat(requests, 0), np.full(requests, items.size, np.int32)
    )


SOURCE = Source(most_viewed, pages=("product",), last_resort=True)
