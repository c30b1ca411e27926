"""Counts what followed what."""

import numpy as np
from scipy import sparse

from facetstream.arrays import Array
from facetstream.arrays.matrices import strongest
from facetstream.catalog.catalog import Catalog
from facetstream.counts import tables as column
from facetstream.counts.log import Log
from facetstream.counts.tables import Counts
from facetstream.state.histories import PURCHASE, VIEW

LEADERS, RULES, POPULAR_VALUES = 32, 6, 24
_STEPS_AHEAD = 5
_MOVES_FOR_RULES = 200_000
_COUNTED_SHARE = 0.75  # Of a row of neighbours. The rest is always Extract's.


def moves(log: Log, products: int, fading: float = 1.5, *, chosen: Array | None = None) -> sparse.csr_array:
    """The weight of moves between different products. Near steps and recent sessions weigh more.

    A step between two events that are both `chosen`, by default carts and purchases, fills a basket instead.
    """
    sessions, total = log.sessions, sparse.csr_array((products, products), dtype=np.float32)
    recency, chosen = log.recency(0.5), log.kinds != VIEW if chosen is None else chosen
    for step in range(1, _STEPS_AHEAD + 1):
        at = np.flatnonzero((sessions[step:] == sessions[:-step]) & (log.items[step:] != log.items[:-step]))
        at = at[~(chosen[at] & chosen[at + step])]
        total += sparse.csr_array(
            (recency[at] / step**fading, (log.items[at], log.items[at + step])), total.shape
        )
    return total


def counted_neighbours(moved: sparse.csr_array, width: int, popularity: Array) -> tuple[Array, Array, Array]:
    """By product: its neighbours, and the shares of its moves that go to and come from each."""
    forward = sparse.diags_array(1 / (moved.sum(1) + 1)) @ moved
    backward = sparse.diags_array(1 / (moved.sum(0) + 1)) @ moved.T.tocsr()
    worth = (forward + 0.5 * backward) @ sparse.diags_array((popularity + 0.3) ** 0.1)
    items = strongest(worth, int(width * _COUNTED_SHARE))[0]
    shares, (rows, places) = np.zeros((2, *items.shape), np.float32), np.nonzero(items)
    if len(rows):
        shares[:, rows, places] = forward[rows, items[rows, places]], backward[rows, items[rows, places]]
    return items, shares[0], shares[1]


def count(log: Log, catalog: Catalog, moved: sparse.csr_array) -> Counts:
    size, sessions = len(catalog), log.sessions
    products = np.zeros((size, 6), np.float32)
    for place, half_life in (column.VIEWS, np.inf), (column.RECENT_VIEWS, 0.2), (column.LATEST_VIEWS, 0.04):
        products[:, place] = log.per_average_product(log.recency(half_life), size)
    products[:, column.PURCHASES] = log.per_average_product((log.kinds == PURCHASE) * log.recency(0.5), size)
    products[:, column.EVIDENCE] = moved.sum(1)
    steps = np.flatnonzero(sessions[1:] == sessions[:-1])
    returned = np.zeros(len(log.items))
    for step in 1, 2, 3:
        returned[:-step] += (sessions[step:] == sessions[:-step]) & (log.items[step:] == log.items[:-step])
    products[:, column.RETURNS] = _smoothed(log.items[steps], returned[steps] > 0, size)

    values = np.zeros((len(catalog.vocabulary), 6), np.float32)
    for place, source in enumerate([column.VIEWS, column.RECENT_VIEWS, column.PURCHASES]):
        values[:, place] = catalog.holders(products[:, source]) / size
    values[:, column.COMMONNESS] = (catalog.holders(np.ones(size)) / size) ** 0.5

    holds = catalog.holdings()
    latest = steps[-_MOVES_FOR_RULES:]
    rules = _count_rules(
        holds[log.items[latest]], holds[log.items[latest + 1]], catalog.vocabulary.attributes, values
    )

    appeal = (products[:, column.RECENT_VIEWS] + 0.05) * catalog.available[:size]
    leaders, shares = strongest(sparse.vstack([appeal[None], holds.T.tocsr()[1:] * appeal], "csr"), LEADERS)
    shares /= np.append(appeal.sum(), catalog.holders(appeal)[1:])[:, None] + 1e-9
    weight = values[:, column.RECENTLY_VIEWED] + 1e-3 * values[:, column.COMMONNESS]
    popular = np.argsort(-weight, kind="stable")[:POPULAR_VALUES].astype(np.int32)
    return Counts(products, values, leaders, shares, *rules, popular)


def _smoothed(groups: Array, outcomes: Array, size: int) -> Array:
    """Each group's mean outcome, drawn towards the overall mean."""
    overall = outcomes.sum() / max(len(outcomes), 1)
    means: Array = (np.bincount(groups, outcomes, size) + 5 * overall) / (
        np.bincount(groups, minlength=size) + 5
    )
    return means


def _count_rules(
    before: sparse.csr_array, after: sparse.csr_array, attributes: Array, values: Array
) -> tuple[Array, Array]:
    """Fill in how often a value stays from one product to the next, and give the values that follow it."""
    together, support = (before.T @ after).tocoo(), before.sum(0)
    stays = together.diagonal()
    typical = (np.bincount(attributes, stays) + 0.5) / (np.bincount(attributes, support) + 1)
    values[1:, column.ATTRIBUTE_STICKINESS] = typical[attributes[1:]]
    values[:, column.STICKINESS] = (stays + 5 * values[:, column.ATTRIBUTE_STICKINESS]) / (support + 5)
    lifts = together.data / (support[together.row] + 5) - values[together.col, column.VIEWED]
    lifts[together.row == together.col] = 0
    return strongest(sparse.csr_array((lifts, together.coords), together.shape), RULES)
