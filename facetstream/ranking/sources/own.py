"""The session's own products, which may be viewed again or bought."""

import numpy as np

from facetstream.ranking.candidates import Proposals, Source
from facetstream.ranking.context import RECENT, Context

_CERTAIN = 1e6


def own_products(context: Context) -> Proposals:
    """The latest are always candidates, and the earlier ones never."""
    items = context.recent.padded(slice(None), context.recent.lengths.max(), least=RECENT)
    worth = np.full(items.shape, -_CERTAIN, np.float32)
    worth[:, :RECENT] = _CERTAIN
    return Proposals(items, worth, context.recent.lengths.astype(np.int32))


SOURCE = Source(own_products, pages=("product",))
