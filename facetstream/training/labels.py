"""Which products count as alternatives to each other."""

import numpy as np
from scipy import sparse

from facetstream.arrays import Array
from facetstream.counts.counting import moves
from facetstream.counts.log import Log
from facetstream.state.histories import PURCHASE, VIEW

# Substitutes are used alone when they cover this share of the co-viewed pairs' weight.
_ENOUGH = 0.5
_STEPS = 20


def co_views(log: Log, products: int) -> sparse.csr_array:
    """Two products that a session went on to choose both are no alternatives to each other."""
    keys = log.sessions.astype(np.int64) << 32 | log.items
    moved = moves(log, products, fading=1, chosen=np.isin(keys, keys[log.chosen]))
    return moved + 0.5 * moved.T


def substitutes(log: Log, products: int, co_purchases: Array) -> sparse.csr_array:
    """The paper's positives: viewed together and bought after viewing, but not bought together."""
    viewed = _pairs(log, products, VIEW, VIEW)
    together = _pairs(log, products, PURCHASE, PURCHASE)
    together += _pair_matrix(co_purchases[:, 0], co_purchases[:, 1], products)
    chosen = co_views(log, products) * ((viewed + viewed.T) > 0) * (_pairs(log, products, VIEW, PURCHASE) > 0)
    return chosen - chosen * ((together + together.T) > 0)


def enough_substitutes(found: sparse.csr_array, log: Log) -> bool:
    return bool(found.sum() > _ENOUGH * moves(log, found.shape[0], fading=1).sum())


def _pair_matrix(first: Array, second: Array, products: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(first), np.float32), (first, second)), (products, products))


def _pairs(log: Log, products: int, earlier: int, later: int) -> sparse.csr_array:
    sessions, total = log.sessions, _pair_matrix(log.items[:0], log.items[:0], products)
    for step in range(1, _STEPS + 1):
        at = np.flatnonzero((sessions[step:] == sessions[:-step]) & (log.kinds[step:] == later))
        at = at[log.kinds[at] == earlier]
        total += _pair_matrix(log.items[at], log.items[at + step], products)
    return total
