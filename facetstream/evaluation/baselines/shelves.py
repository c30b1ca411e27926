"""The baselines for the cart and the home page. None offers what is in the cart or was bought."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from facetstream.arrays import Array
from facetstream.counts.tables import CHOSEN, VIEWS
from facetstream.evaluation.answers import Shelved
from facetstream.evaluation.baselines.likeness import Likeness
from facetstream.evaluation.baselines.lists import best, for_each, leading, weighted
from facetstream.evaluation.baselines.tally import Tally
from facetstream.evaluation.page_truth import SHELF
from facetstream.ranking.requests import Requests
from facetstream.recommender import Recommender
from facetstream.state.session import HISTORY

_LISTED = SHELF + HISTORY  # Enough to fill a shelf, whatever is ruled out.
_BACK_OFF = 1e-4


class CartBaselines:
    """`best_sellers` ignores the cart. `association_rules` adds up, over the cart's products, the share of
    their baskets that had each other product, and backs off to the best sellers."""

    def __init__(self, recommender: Recommender, likeness: Likeness, tally: Tally, asked: Requests) -> None:
        self._offered = recommender.assortment.products
        self._best_sellers = leading(tally.of_pages(CHOSEN), self._offered, _LISTED)
        self._items = np.unique(asked.baskets.flat()[1])
        self._rules = tally.companions_of(self._items)

    def offers(self, requests: Requests) -> Iterator[tuple[str, Shelved]]:
        popular = for_each(self._best_sellers, len(requests.times))
        together = weighted(requests.baskets, popular.shape[1])[:, self._items] @ self._rules
        yield "best_sellers", _shelved(popular, requests, self._offered)
        yield "association_rules", _shelved(together + _BACK_OFF * popular, requests, self._offered)


class HomeBaselines:
    """`most_viewed` is over all of training. `trending` is what sessions lately began with and viewed."""

    def __init__(self, recommender: Recommender, likeness: Likeness, tally: Tally, asked: Requests) -> None:
        model, self._offered = recommender.model, recommender.assortment.products
        self._lists = {
            "most_viewed": leading(
                model.counts.products[: len(model.catalog), VIEWS], self._offered, _LISTED
            ),
            "trending": leading(tally.openings + tally.recent_views, self._offered, _LISTED),
        }

    def offers(self, requests: Requests) -> Iterator[tuple[str, Shelved]]:
        for name, listed in self._lists.items():
            yield name, _shelved(for_each(listed, len(requests.times)), requests, self._offered)


def _shelved(scores: sparse.csr_array, requests: Requests, offered: Array) -> Shelved:
    return Shelved(best(scores, offered, SHELF, weighted(requests.ruled_out, scores.shape[1])))
