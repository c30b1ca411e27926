"""The shop's most viewed products, where little else is known."""

from facetstream.ranking.candidates import Proposals, Source, to_all
from facetstream.ranking.context import Context

_WORTH = 0.02  # Below nearly anything that follows from the session.


def most_viewed(context: Context) -> Proposals:
    items, shares = context.counts.leaders[0], context.counts.leader_shares[0]
    offered = context.assortment.products[items]
    return to_all(len(context), items[offered], _WORTH * shares[offered])


SOURCES = [Source(most_viewed, pages=("product",), last_resort=True)]
