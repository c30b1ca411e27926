"""What shares baskets with the cart's products or the pivot."""

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import COSINE, SHARE, Companions
from facetstream.ranking.candidates import Proposals, Source, no_proposals, propose
from facetstream.ranking.partners import AT, WAY, partners

# Beside a counted move, by way. Only enough to keep the good ones in: the blend learns the true weights.
_WORTH = (4.0, 0.3, 0.3)


@kernel
def companions_of(found: Ragged, companions: Companions, offered: Array) -> Proposals:
    proposals = no_proposals(len(found.bounds), (found.bounds[:, 1] - found.bounds[:, 0]).max())
    for i in range(len(found.bounds)):
        for partner in row_of(found, i):
            item, signals = companions.by_product.data[partner[AT]], companions.signals[partner[AT]]
            propose(
                proposals, i, item, _WORTH[partner[WAY]] * (signals[SHARE] + signals[COSINE]), offered[item]
            )
    return proposals


SOURCES = [
    Source(
        lambda context: companions_of(
            context.once(partners), context.pages.companions, context.assortment.products
        ),
        pages=("cart", "goes with"),
    )
]
