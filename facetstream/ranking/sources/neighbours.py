"""The neighbours of the session's last products."""

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.models.ex3.neighbours import BACKWARD, FORWARD, RELEVANCE, Neighbours, decoded
from facetstream.ranking.candidates import Proposals, Source, no_proposals, propose

LENDING = 6
"""How many of the session's products lend their neighbours."""
# Beside a move to the neighbour. Only enough to keep the good ones in: the blend learns the true weights.
_BACKWARD_WORTH, _RELEVANCE_WORTH = 0.5, 0.7


@kernel
def neighbours_of(recent: Ragged, neighbours: Neighbours, offered: Array) -> Proposals:
    proposals = no_proposals(len(recent.bounds), LENDING * neighbours.items.shape[1])
    for i in range(len(recent.bounds)):
        for step, lender in enumerate(row_of(recent, i)[:LENDING]):
            for k, item in enumerate(neighbours.items[lender]):
                worth = decoded(neighbours.signals[lender, k, FORWARD])
                worth += _BACKWARD_WORTH * decoded(neighbours.signals[lender, k, BACKWARD])
                worth += _RELEVANCE_WORTH * decoded(neighbours.signals[lender, k, RELEVANCE])
                propose(proposals, i, item, worth / (1 + step), offered[item])
    return proposals


SOURCES = [
    Source(
        lambda context: neighbours_of(context.recent, context.model.neighbours, context.assortment.products),
        pages=("product", "home", "cart"),
    )
]
