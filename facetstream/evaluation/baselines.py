"""Simple methods to compare a model with. They use its counts, and choose their alternatives freely."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from facetstream.answers.filters import MOST
from facetstream.arrays import Array, spans
from facetstream.arrays.matrices import from_lists, strongest
from facetstream.counts.tables import BOUGHT, STICKINESS, VIEWED, VIEWS
from facetstream.evaluation.answers import Lists
from facetstream.models.ex3.neighbours import BACKWARD, FORWARD
from facetstream.recommender import Recommender
from facetstream.state.histories import Histories
from facetstream.state.session import HISTORY

BASELINES = ["popularity", "echo", "counted_rules"]
_AT_ONCE, _BACK_OFF = 2000, 0.01


class Baselines:
    """`popularity` ignores the session. `echo` repeats its values, halving each step back, and offers leading
    products that have them. `counted_rules` follows counted moves both ways, and backs off to rules
    between values, among them that a value stays."""

    def __init__(self, recommender: Recommender) -> None:
        model, self._assortment = recommender.model, recommender.assortment
        counts, size, values = model.counts, len(model.catalog), len(model.catalog.vocabulary)
        self._slots = recommender.settings.groups.count * recommender.settings.groups.size
        self._holds = model.catalog.holdings()
        self._neighbours = model.neighbours
        others = from_lists(counts.rules[:values], counts.rule_lifts[:values], values)
        self._rules = sparse.diags_array(counts.values[:values, STICKINESS]) + others * (
            size / self._holds.nnz
        )
        pull = counts.leader_shares[:values] * counts.values[:values, STICKINESS, None] ** 3
        self._leaders = from_lists(counts.leaders[:values], pull, size)
        self._popular_values = [
            _most(counts.values[:values, column] * self._assortment.values, MOST)
            for column in (VIEWED, BOUGHT)
        ]
        self._popular_products = _most(
            counts.products[:size, VIEWS] * self._assortment.products[:size], self._slots + HISTORY
        )

    def lists(self, histories: Histories) -> dict[str, Lists]:
        parts = [
            list(self._answer(histories.take(slice(start, start + _AT_ONCE))))
            for start in range(0, len(histories.anchors), _AT_ONCE)
        ]
        return {
            name: Lists(*map(np.concatenate, zip(*(part[number] for part in parts), strict=True)))
            for number, name in enumerate(BASELINES)
        }

    def _answer(self, histories: Histories) -> Iterator[Lists]:
        owners, at = spans(*histories.items.bounds.T)
        shape = len(histories.anchors), self._holds.shape[0]
        session = sparse.csr_array(
            (0.5 ** (histories.items.bounds[owners, 1] - 1.0 - at), (owners, histories.items.data[at])), shape
        )
        items = np.unique(session.indices)
        shares = np.square(self._neighbours.signals[items] / np.float32(65535))
        moves = from_lists(
            self._neighbours.items[items], shares[..., FORWARD] + 0.25 * shares[..., BACKWARD], shape[1]
        )
        echo, moved = session @ self._holds, session[:, items] @ moves
        alike = echo @ self._leaders
        counted = moved @ self._holds + 0.3 * (echo @ self._rules)
        everyone = sparse.csr_array(np.ones((shape[0], 1)))
        for values, products in (0 * echo, 0 * alike), (echo, alike), (counted, moved + 0.1 * alike):
            products = products + _BACK_OFF**3 * everyone @ self._popular_products
            journey, decision = (
                _best(values + _BACK_OFF * everyone @ popular, self._assortment.values, MOST)
                for popular in self._popular_values
            )
            yield Lists(
                journey,
                decision,
                _best(products - products * (session > 0), self._assortment.products, self._slots),
            )


def _most(weights: Array, count: int) -> sparse.csr_array:
    columns, values = strongest(sparse.csr_array(weights[None]), count)
    return from_lists(columns, values / max(values.max(), 1e-9), len(weights))


def _best(scores: sparse.csr_array, offered: Array, count: int) -> Array:
    """Ties are broken by a hash, since a catalogue's order may say when a product was first viewed."""
    scores = scores.tocsr()
    scores.data *= offered[scores.indices] * (1 + 1e-6 * (scores.indices * 0.6180339887 % 1))
    return strongest(scores, count)[0]
