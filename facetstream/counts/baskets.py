"""Counts what is chosen together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from facetstream.arrays import Array, ranks_within
from facetstream.arrays.matrices import strongest
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog
from facetstream.counts.log import Log
from facetstream.counts.tables import Companions
from facetstream.state.histories import PURCHASE

COMPANIONS = 48
_LARGEST = 100  # A larger basket is a wholesaler's, and would cost its size squared.
_AT_ONCE = 100_000
_FEW = 5  # Baskets, added to those counted so that a share needs evidence.


class Baskets(NamedTuple):
    """By session or pair, 1 for each of its products."""

    chosen: sparse.csr_array
    ordered: sparse.csr_array
    """What was bought, or in a shop that logs no purchases, what was chosen."""
    recency: Array


def baskets_in(log: Log, co_purchases: Array, counted: Array) -> Baskets:
    """`co_purchases` has a row for each pair. By product, `counted` is false for a fee."""
    pairs = len(log.lengths) + np.arange(co_purchases.size) // 2
    shape = len(log.lengths) + len(co_purchases), len(counted)

    def of(events: Array) -> sparse.csr_array:
        rows, items = np.append(log.sessions[events], pairs), np.append(log.items[events], co_purchases)
        keys = np.unique((rows.astype(np.int64) << 32 | items)[counted[items]])
        keys = keys[ranks_within(keys >> 32) < _LARGEST]
        return sparse.csr_array((np.ones(len(keys), np.float32), (keys >> 32, keys & 0xFFFFFFFF)), shape)

    chosen, bought = of(log.chosen), of(log.kinds == PURCHASE)
    recency = np.append(0.5 ** (log.ages / 0.4), np.ones(len(co_purchases))).astype(np.float32)
    return Baskets(chosen, bought if bought.nnz else chosen, recency)


def companions(baskets: Baskets, catalog: Catalog) -> Companions:
    """The rows are those of products, and then those of categories."""
    chosen, size = baskets.chosen, len(catalog)
    # Two products say less of each other the more else there is in their basket.
    weighted = sparse.diags_array(baskets.recency / np.sqrt(np.maximum(chosen.sum(1) - 1, 1))) @ chosen
    totals = weighted.sum(0)
    by_product = weighted.T.tocsr() @ chosen
    by_product = by_product - sparse.diags_array(by_product.diagonal())
    kinds = _categories(catalog).T.tocsr()
    together, own = (
        sparse.vstack([by_product, kinds @ by_product], "csr"),
        np.append(totals, kinds @ totals) + 1,
    )
    items, _ = strongest(together @ sparse.diags_array((totals + 1) ** -0.25), COMPANIONS)
    rows, places = np.nonzero(items)
    others, signals = items[rows, places], np.zeros((len(rows), 4), np.float32)
    if len(rows):
        both = together[rows, others]
        signals[:, :2] = np.column_stack([both / own[rows], both / np.sqrt(own[rows] * (totals[others] + 1))])
        products = rows < size
        for column, matrix in enumerate([chosen, baskets.ordered], 2):
            signals[products, column] = (matrix.T.tocsr() @ matrix)[rows[products], others[products]]
    table = Ragged.of(others, np.count_nonzero(items, axis=1))
    return Companions(table.take(slice(size)), table.take(slice(size, None)), signals)


def bought_twice(baskets: Baskets, catalog: Catalog) -> Array:
    """By category, the share of its orders that had two of its products."""
    held = baskets.ordered @ _categories(catalog)
    shares: Array = (held > 1).sum(0) / ((held > 0).sum(0) + _FEW)
    return shares


def bought_with_twin(baskets: Baskets, table: Ragged, vectors: Array, close: float) -> Array:
    """By product, and last for a new one, the share of its orders with a companion that is so `close`."""
    owners, others = table.flat()
    unit = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-20)
    parts = (slice(start, start + _AT_ONCE) for start in range(0, len(owners) + 1, _AT_ONCE))
    near = np.concatenate([(unit[owners[part]] * unit[others[part]]).sum(1) >= close for part in parts])
    twins = sparse.csr_array((near[near], (others[near], owners[near])), (len(vectors),) * 2, np.float32)
    both, orders = ((baskets.ordered @ twins * baskets.ordered) > 0).sum(0), baskets.ordered.sum(0)
    usual = both.sum() / (orders.sum() + _FEW)
    return np.append((both + _FEW * usual) / (orders + _FEW), usual)


def _categories(catalog: Catalog) -> sparse.csr_array:
    return catalog.holdings() @ sparse.diags_array((catalog.vocabulary.depths > 0).astype(np.float32))
