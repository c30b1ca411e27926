"""What shoppers took up straight after a search, a cart or a visit, and how offers score against it."""

import numpy as np

from facetstream.answers.filters import LEADING
from facetstream.arrays import Array, ranks_within
from facetstream.arrays.ragged import Ragged
from facetstream.evaluation.answers import Results, Shelved
from facetstream.ranking.requests import PAGE_NAMES
from facetstream.state.histories import CART
from facetstream.training.cases import Cases, Shopping

SHELF = 10
"""How many complements or picks count."""
_MOST_ARRIVALS = 10_000
_AT_ONCE = 2000


class SearchTruth:
    """A search is scored if one of its results was taken up next."""

    def __init__(self, shopping: Shopping, values: Ragged | None) -> None:
        """With no `values`, there are no filters to score."""
        self.cases, self._values = shopping.cases.on("results"), values
        opened = shopping.opened(self.cases)
        self._wanted = opened * (place_in(self.cases.requests.results, opened) > 0)

    def scores(self, offers: Results) -> dict[str, Array]:
        """Each measure by search, NaN where it does not apply."""
        scores, wanted = {}, self._wanted
        if offers.ranking:
            scores["ranking_mrr"] = 1 / place_in(offers.ranking, wanted).clip(1)
        if offers.filters is not None and self._values:
            results, parts = self.cases.requests.results, range(_AT_ONCE, len(wanted), _AT_ONCE)
            scores["narrowing"] = np.concatenate(
                [
                    narrowing(results.take(rows), wanted[rows], offers.filters[rows, :LEADING], self._values)
                    for rows in np.split(np.arange(len(wanted)), parts)
                ]
            )
        return {name: np.where(wanted > 0, found, np.nan) for name, found in scores.items()}


class ShelfTruth:
    def __init__(self, cases: Cases, wanted: Array, measure: str) -> None:
        """By case, `wanted` is the product that came, or 0."""
        self.cases, self._wanted, self._measure = cases, wanted, measure

    @classmethod
    def of_carts(cls, shopping: Shopping, additions: Array) -> "ShelfTruth":
        """Those of the events that are `additions` to a cart are scored, if another follows at once."""
        log, cases = shopping.log, shopping.cases.on("cart")
        cases = cases.take(additions[cases.positions])
        carted = np.append(log.kinds, 0)[log.firsts[cases.sessions] + cases.steps] == CART
        wanted = shopping.opened(cases) * carted
        return cls(cases, wanted * (place_in(cases.requests.ruled_out, wanted) == 0), "complement_hit")

    @classmethod
    def of_visits(cls, shopping: Shopping) -> "ShelfTruth":
        cases = shopping.cases.on("home")
        return cls(cases, shopping.opened(cases), "picks_hit")

    @classmethod
    def of_arrivals(cls, shopping: Shopping) -> "ShelfTruth":
        """For a log with no visits: as if sessions had begun with one."""
        firsts = np.unique(shopping.cases.sessions, return_index=True)[1]
        cases = shopping.cases.take(firsts[:: len(firsts) // _MOST_ARRIVALS + 1])
        # A purchase has no page, so a session may have met a product before its first case.
        cases = cases.take(cases.steps == (cases.requests.pages != PAGE_NAMES.index("results")))
        cases = cases._replace(requests=cases.requests.emptied())
        return cls(cases, shopping.log.items[shopping.log.firsts[cases.sessions]], "picks_hit")

    def scores(self, offers: Shelved) -> dict[str, Array]:
        hits = (offers.products[:, :SHELF] == self._wanted[:, None]).any(1)
        return {self._measure: np.where(self._wanted > 0, hits, np.nan)}


def place_in(lists: Ragged, wanted: Array) -> Array:
    """By list, where its `wanted` number first stands, counting from 1. 0 if it is not there."""
    owners, numbers = lists.flat()
    found, places = np.flatnonzero(numbers == wanted[owners]), np.zeros(len(wanted), np.int64)
    scored, first = np.unique(owners[found], return_index=True)
    places[scored] = ranks_within(owners)[found[first]] + 1
    return places


def narrowing(results: Ragged, wanted: Array, filters: Array, values: Ragged) -> Array:
    """By search, the share of the other results removed by the best filter that keeps the `wanted` one."""
    searches, items = results.flat()
    holders, held = values.flat(items)
    searches, sizes = searches[holders], results.lengths
    is_wanted, fewest = items[holders] == wanted[searches], sizes
    for offered in filters.T:
        passing = held == offered[searches]
        kept, keeps_wanted = (
            np.bincount(searches[chosen], minlength=len(sizes)) for chosen in (passing, passing & is_wanted)
        )
        fewest = np.where(keeps_wanted > 0, np.minimum(fewest, kept), fewest)
    shares: Array = (sizes - fewest) / np.maximum(sizes - 1, 1)
    return shares
