"""The most viewed products that have the anchor's leading values."""

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.counts.tables import STICKINESS, Counts
from facetstream.ranking.candidates import Proposals, Source, no_proposals, propose

_WORTH = 0.2  # Beside a counted move: sharing a value says less than following the very product.
_BINDING_PULL = 10  # Only these may be shown at all, so they must outweigh every other value's.


@kernel
def leaders_of(leading: Array, counts: Counts, binding: Array, offered: Array) -> Proposals:
    proposals = no_proposals(len(leading), leading.shape[1] * counts.leaders.shape[1])
    for i in range(len(leading)):
        for value in leading[i]:
            pull = _WORTH * (counts.values[value, STICKINESS] + _BINDING_PULL * binding[value])
            for k in range(counts.leaders.shape[1] if value else 0):
                item = counts.leaders[value, k]
                propose(proposals, i, item, pull * counts.leader_shares[value, k], offered[item])
    return proposals


SOURCES = [
    Source(
        lambda context: leaders_of(
            context.leading_values, context.counts, context.assortment.binding, context.assortment.products
        ),
        pages=("product", "home"),
    )
]
