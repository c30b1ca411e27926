"""The product page's baselines. They choose their alternatives freely, with no groups to fill."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from facetstream.answers.filters import MOST
from facetstream.arrays.matrices import from_lists, strongest
from facetstream.counts.tables import BOUGHT, STICKINESS, VIEWED, VIEWS
from facetstream.evaluation.answers import Lists
from facetstream.evaluation.baselines.likeness import Likeness
from facetstream.evaluation.baselines.lists import FADING, best, for_each, leading, weighted
from facetstream.evaluation.baselines.tally import Tally
from facetstream.ranking.requests import Requests
from facetstream.recommender import Recommender
from facetstream.state.session import HISTORY

_BACK_OFF = 0.01
# Beside counted moves, the weights of like products, of a second move and of rules between values.
_ALIKE, _SECOND_MOVE, _VALUE_RULES = 0.5, 0.3, 0.5
_FOLLOWED = 16  # How many of the likeliest products a second move is made from.
_UNSEEN, _POPULARITY = 2.0, 0.7  # A product's appeal is its recent views plus the first, to the second power.


class ProductBaselines:
    """`popularity` ignores the session. `echo` repeats its values, halving each step back, and offers leading
    products that have them. `counted_rules` follows counted moves both ways, for two steps. It backs off to
    rules between values, among them that a value stays, and to popular products like the session's."""

    def __init__(self, recommender: Recommender, likeness: Likeness, tally: Tally, asked: Requests) -> None:
        model, self._assortment, self._holds = recommender.model, recommender.assortment, likeness.holds
        counts, (size, values) = model.counts, self._holds.shape
        self._slots = recommender.settings.groups.count * recommender.settings.groups.size
        others = from_lists(counts.rules[:values], counts.rule_lifts[:values], values)
        stickiness = counts.values[:values, STICKINESS]
        self._rules = sparse.diags_array(stickiness) + others * (size / max(self._holds.nnz, 1))
        pull = counts.leader_shares[:values] * stickiness[:, None] ** 3
        self._leaders = from_lists(counts.leaders[:values], pull, size)
        self._popular_values = [
            leading(counts.values[:values, column], self._assortment.values, MOST)
            for column in (VIEWED, BOUGHT)
        ]
        offered = self._assortment.products[:size]
        self._popular_products = leading(counts.products[:size, VIEWS], offered, self._slots + HISTORY)
        self._tally, self._items = tally, np.unique(asked.histories.items.flat()[1])
        self._moves = tally.moves_from(self._items)
        self._alike = likeness.nearest(self._items, (tally.recent_views + _UNSEEN) ** _POPULARITY * offered)

    def offers(self, requests: Requests) -> Iterator[tuple[str, Lists]]:
        session, count = weighted(requests.histories.items, self._holds.shape[0], FADING), len(requests.times)
        echo, met = session @ self._holds, session[:, self._items]
        moved, leaders = met @ self._moves, echo @ self._leaders
        counted = moved @ self._holds + _VALUE_RULES * (echo @ self._rules)
        for name, values, products in [
            ("popularity", 0 * echo, 0 * leaders),
            ("echo", echo, leaders),
            ("counted_rules", counted, self._moved_on(moved + _ALIKE * (met @ self._alike))),
        ]:
            products = products + _BACK_OFF**3 * for_each(self._popular_products, count)
            journey, decision = (
                best(values + _BACK_OFF * for_each(popular, count), self._assortment.values, MOST)
                for popular in self._popular_values
            )
            yield (
                name,
                Lists(journey, decision, best(products, self._assortment.products, self._slots, session)),
            )

    def _moved_on(self, near: sparse.csr_array) -> sparse.csr_array:
        likeliest = from_lists(*strongest(near, _FOLLOWED), near.shape[1])
        items = np.unique(likeliest.indices)
        return near + _SECOND_MOVE * likeliest[:, items] @ self._tally.moves_from(items)
