"""The baselines for a page of results."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from facetstream.answers.filters import LEADING
from facetstream.arrays import Array, ranks_within
from facetstream.arrays.ragged import Ragged
from facetstream.evaluation.answers import Results
from facetstream.evaluation.baselines.likeness import Likeness
from facetstream.evaluation.baselines.lists import FADING, best, entries, weighted
from facetstream.evaluation.baselines.tally import Tally
from facetstream.ranking.requests import Requests
from facetstream.recommender import Recommender

# A result's chance is its views plus `_UNSEEN` to the power `_POPULARITY`, over its place to the power
# `_PLACE`, and grows exponentially with its likeness to the session and with having been viewed in it.
_UNSEEN, _POPULARITY, _PLACE, _ALIKE, _VIEWED = 1.0, 0.7, 0.5, 5.0, 2.0
_BACK_OFF = 0.1  # The weight of those chances beside counted moves.
_RETURN = 0.1  # And that of having been viewed.


class ResultsBaselines:
    """`shop_order` changes nothing. `last_viewed` puts first what the session viewed, from the latest back.
    `facet_counts` offers the values that most results have, short of all. `likeness` ranks by likeness to the
    session and by views, and offers the filters that would then remove the most. `counted_moves` does the
    same by what followed the session's products, and backs off to `likeness`."""

    def __init__(self, recommender: Recommender, likeness: Likeness, tally: Tally, asked: Requests) -> None:
        self._likeness, self._assortment = likeness, recommender.assortment
        self._appeal = (tally.recent_views + _UNSEEN) ** _POPULARITY
        self._items = np.unique(asked.histories.items.flat()[1])
        self._moves = tally.moves_from(self._items)

    def offers(self, requests: Requests) -> Iterator[tuple[str, Results]]:
        results, size = requests.results, len(self._appeal)
        (owners, items), session = results.flat(), weighted(requests.histories.items, size, FADING)
        viewed = entries(session, owners, items)
        alike = self._likeness.between(session @ self._likeness.vectors, owners, items)
        taste = (_ALIKE * alike + _VIEWED * viewed) / np.maximum(session.sum(1), 1)[owners]
        chances = self._appeal[items] * np.exp(taste) / (ranks_within(owners) + 1.0) ** _PLACE
        chances /= np.bincount(owners, chances)[owners]
        moved = entries(session[:, self._items] @ self._moves, owners, items) + _RETURN * viewed

        def ranked(scores: Array) -> Ragged:
            return Ragged.of(items[np.lexsort((-scores, owners))], results.lengths)

        def by_value(weights: Array) -> sparse.csr_array:
            return sparse.csr_array((weights, (owners, items)), session.shape) @ self._likeness.holds

        counts = by_value(np.ones(len(items)))
        removed = counts.copy()
        removed.data = np.repeat(results.lengths, np.diff(counts.indptr)) - counts.data
        yield "shop_order", Results(ranked(0 * viewed))
        yield "last_viewed", Results(ranked(viewed))
        yield "facet_counts", Results(filters=self._filters(counts * (removed > 0)))
        for name, weights in ("likeness", chances), ("counted_moves", moved + _BACK_OFF * chances):
            yield name, Results(ranked(weights), self._filters(by_value(weights) * removed))

    def _filters(self, scores: sparse.csr_array) -> Array:
        return best(scores, self._assortment.showable, LEADING)
