"""A page of results: their order for this shopper, and the filters that narrow them best."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.counts.tables import PURCHASES, RECENT_VIEWS, VIEWS
from facetstream.ranking.blends import scored
from facetstream.ranking.candidates import Candidates, indexed
from facetstream.ranking.context import Context
from facetstream.ranking.narrowing import PageValues, narrowing_gains, values_on_page
from facetstream.ranking.ordering import Ordering, ordered, widths
from facetstream.ranking.scoring import Ranking
from facetstream.schemas.settings import Settings

_FEW = 3  # Views and purchases per average product, added to both so that a rate needs evidence.


class ResultsPage(NamedTuple):
    items: Array
    """0 for one that is unknown or not on offer."""
    chances: Array
    """Of being the result that is viewed."""
    values: PageValues


def rank(context: Context, settings: Settings) -> Ranking:
    page = read(context)
    wanted, counts = scored("narrowing", context, page.values), context.counts.products[page.items]
    bought = _shares(page.chances * (counts[..., PURCHASES] + _FEW) / (counts[..., RECENT_VIEWS] + _FEW))
    trust = wanted.of() / (page.values.chances + np.float32(1e-20))
    gains = narrowing_gains(
        page.values, trust, page.items, np.stack([page.chances, bought], 1), context.values
    )
    order = _order(context, page, counts[..., VIEWS].sum(1) > 0)
    return Ranking(wanted._replace(chances=gains), np.zeros(wanted.numbers.shape, bool), order=order)


def results_of(context: Context) -> Candidates:
    """A search that names only its filters stands for the most viewed products that pass them."""
    requests, results = context.requests, context.requests.results
    if not requests.has_results.all():
        rows = [
            results.row(i) if listed else context.assortment.passing(requests.filters.row(i), context.counts)
            for i, listed in enumerate(requests.has_results)
        ]
        results = Ragged.of(np.concatenate(rows), list(map(len, rows)))
    items = results.padded(slice(None), width := widths(requests).max(), least=width)
    return indexed(items, np.zeros(items.shape, np.float32))


def read(context: Context) -> ResultsPage:
    results, assortment = scored("results", context, results_of(context)), context.assortment
    items = results.numbers * assortment.products[results.numbers]
    chances = _shares((results.of() + np.float32(1e-12)) * (items > 0))
    values = values_on_page(items, chances, context.values, assortment.showable, context.requests.filters)
    return ResultsPage(items, chances, values)


def _order(context: Context, page: ResultsPage, counted: Array) -> Ordering:
    """With nothing to go on, the shop's own. Counts alone are trusted only if logged pages weighed them."""
    informed = ~context.strangers | counted & ("results" in context.blends)
    shops_own = _shares((page.items > 0) / np.arange(2, page.items.shape[1] + 2, dtype=np.float32))
    chances = np.where(informed[:, None], page.chances, shops_own)
    boosted = context.campaign.boosted(page.items, chances)
    order = ordered(
        context.requests.results,
        chances if boosted is chances else _shares(boosted),
        context.assortment.products,
    )
    for i in range(len(context) if context.campaign.pins else 0):
        _pin(context.campaign.pins, context.requests.results.row(i), order.places.row(i))
    return order


def _pin(pins: dict[int, int], results: Array, places: Array) -> None:
    """A pin moves a product that is among the results, and adds none. The scores stay with their places."""
    found = {
        int(results[place]): place for place in np.flatnonzero(np.isin(results, list(pins))).tolist()[::-1]
    }
    others = [place for place in places.tolist() if place not in found.values()]
    for row in filter(found.__contains__, pins):
        others.insert(pins[row], found[row])
    places[:] = others


def _shares(weights: Array) -> Array:
    shares: Array = weights / (weights.sum(1, keepdims=True) + np.float32(1e-30))
    return shares
