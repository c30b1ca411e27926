"""The session's own products, which may be viewed again or bought."""

from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.ranking.candidates import Proposals, Source, no_proposals, propose
from facetstream.ranking.context import RECENT
from facetstream.state.session import HISTORY

_CERTAIN = 1e6


@kernel
def own_products(recent: Ragged) -> Proposals:
    """The latest are always candidates, and the earlier ones never."""
    proposals = no_proposals(len(recent.bounds), HISTORY + 1)
    for i in range(len(recent.bounds)):
        for step, item in enumerate(row_of(recent, i)):
            propose(proposals, i, item, _CERTAIN if step < RECENT else -_CERTAIN, True)
    return proposals


SOURCES = [Source(lambda context: own_products(context.recent), pages=("product", "home", "cart"))]
