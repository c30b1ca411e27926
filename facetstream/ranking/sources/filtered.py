"""The most viewed products that have the values that the session filtered by."""

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import Counts
from facetstream.ranking.candidates import Proposals, Source, no_proposals, propose

_LATEST, _WORTH = 3, 0.3


@kernel
def leaders_of_wanted(wanted: Ragged, counts: Counts, offered: Array) -> Proposals:
    proposals = no_proposals(len(wanted.bounds), _LATEST * counts.leaders.shape[1])
    for i in range(len(wanted.bounds)):
        for value in row_of(wanted, i)[-_LATEST:]:
            for k, item in enumerate(counts.leaders[value]):
                propose(proposals, i, item, _WORTH * counts.leader_shares[value, k], offered[item])
    return proposals


SOURCES = [
    Source(
        lambda context: leaders_of_wanted(
            context.requests.wanted, context.counts, context.assortment.products
        ),
        pages=("product", "home"),
    )
]
