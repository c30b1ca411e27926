"""What shoppers have lately viewed after, before and with the session's products, or that is like them."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged
from facetstream.counts.live import WITH
from facetstream.ranking.candidates import Proposals, Source, no_proposals, propose
from facetstream.ranking.context import Context
from facetstream.ranking.lately import FOUND, FROM, HOW, SHARE

# By how it was found. Only enough to keep the good ones in: the blend learns the true weights.
_WORTH = {
    "product": np.array([1, 0.5, 0, 2, 0.1], np.float32),
    "home": np.array([1, 0.5, 0, 1, 2], np.float32),
    "cart": np.array([0.5, 0.2, 4, 0.5, 20], np.float32),
    "goes with": np.array([0, 0, 6, 0, 0], np.float32),
}


@kernel
def finds_of(finds: Ragged, signals: Array, worth: Array) -> Proposals:
    proposals = no_proposals(len(finds.bounds), (finds.bounds[:, 1] - finds.bounds[:, 0]).max())
    for i, (start, end) in enumerate(finds.bounds):
        for at in range(start, end):
            how = finds.data[at, HOW]
            value = worth[how] * signals[at, SHARE] / (1 + finds.data[at, FROM] * (how != WITH))
            propose(proposals, i, finds.data[at, FOUND], value, value > 0)
    return proposals


def _for(page: str) -> Source:
    def found(context: Context) -> Proposals:
        return finds_of(context.lately.finds, context.lately.signals, _WORTH[page])

    return Source(found, pages=(page,), learning=True)


SOURCES = list(map(_for, _WORTH))
