"""Counts what the results, the cart and the home page rest on."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array, ranks_within
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog
from facetstream.counts import tables as column
from facetstream.counts.baskets import Baskets, bought_twice, companions
from facetstream.counts.log import Log
from facetstream.counts.tables import Counts, PageCounts

_LISTED = 64


class Searches(NamedTuple):
    """By search."""

    results: Ragged
    filters: Ragged
    viewed: Array
    """The product that was viewed next, or 0."""


def count_pages(
    log: Log, baskets: Baskets, searches: Searches, catalog: Catalog, counts: Counts
) -> PageCounts:
    size, attributes = len(catalog), catalog.vocabulary.attributes
    products = np.zeros((size + 1, column.WITH_TWIN + 1), np.float32)
    first = np.zeros(len(log.items), bool)
    first[log.firsts] = True
    for place, events, half_life in [
        (column.OPENINGS, first, 0.2),
        (column.LATEST_OPENINGS, first, 0.04),
        (column.CHOSEN, log.chosen, 0.2),
        (column.LATEST_CHOSEN, log.chosen, 0.04),
    ]:
        products[:size, place] = log.per_average_product(events * log.recency(half_life), size)
    products[:size, column.BASKETS] = baskets.chosen.sum(0)
    products[:size, column.PICKED], products[:size, column.EXPECTED] = _picks(searches, size)

    values, applied = (
        np.zeros((len(attributes) + 1, column.TWICE + 1), np.float32),
        searches.filters.flat()[1],
    )
    shares = np.bincount(applied[applied > 0], minlength=len(attributes)) / max(len(applied), 1)
    values[:-1, column.APPLIED], values[:-1, column.ATTRIBUTE_APPLIED] = (
        shares,
        np.bincount(attributes, shares)[attributes],
    )
    values[:-1, column.TWICE] = bought_twice(baskets, catalog)

    views = 0.1 * counts.products[:size, column.RECENT_VIEWS]
    trending, best_sellers = (
        _highest(products[:size, columns].sum(1) + views, catalog.available[:size])
        for columns in ([column.OPENINGS, column.LATEST_OPENINGS], [column.CHOSEN, column.LATEST_CHOSEN])
    )
    return PageCounts(products, values, companions(baskets, catalog), trending, best_sellers)


def _picks(searches: Searches, size: int) -> tuple[Array, Array]:
    owners, items = searches.results.flat()
    places, picked = ranks_within(owners), (items == searches.viewed[owners]) & (items > 0)
    usual = np.bincount(places, picked) / np.bincount(places) if len(places) else places
    return np.bincount(items, picked, size), np.bincount(items, usual[places], size)


def _highest(weights: Array, available: Array) -> Array:
    """Equals come from all over the catalogue, so that a shop with no log still shows a mixed shelf."""
    rows = np.flatnonzero(available)
    return rows[np.lexsort((rows * 0.6180339887 % 1, -weights[rows]))[:_LISTED]].astype(np.int32)
