"""What the baselines count: training's counts, brought up to date with part of the evaluated log."""

from functools import cached_property

import numpy as np
from scipy import sparse

from facetstream.arrays import Array, spans
from facetstream.arrays.matrices import from_lists
from facetstream.counts import tables as column
from facetstream.counts.baskets import baskets_in
from facetstream.counts.counting import moves
from facetstream.counts.log import Log
from facetstream.models.ex3.neighbours import BACKWARD, FORWARD
from facetstream.models.model import Model
from facetstream.state.histories import VIEW

_LONG, _SHORT = 0.2, 0.04  # The half-lives of training's counts, as shares of its sessions.
_BACKWARD = 0.5  # What a move to a product says of the way back.


class Tally:
    """Knows of the `log` only what happened before `until`."""

    def __init__(self, model: Model, log: Log, until: int) -> None:
        self._model, self._size = model, len(model.catalog)
        known = log.times < until
        lengths = np.unique(log.sessions[known], return_counts=True)[1]
        self._span = len(lengths) / max(model.manifest.learned.sessions, len(lengths), 1)
        kinds, ages = log.kinds[known], np.linspace(self._span, 0, len(lengths))
        self._log = Log(log.items[known], kinds, log.times[known], kinds != VIEW, lengths, ages)

    def of_pages(self, place: int) -> Array:
        """By product, that column of training's `PageCounts`."""
        table = self._model.pages.products
        counts: Array = table[np.minimum(np.arange(self._size), len(table) - 1), place]
        return counts

    @cached_property
    def recent_views(self) -> Array:
        """By product, against the average one's, as is the next."""
        trained, every = self._model.counts.products[: self._size], np.ones(len(self._log.items))
        long = self._faded(trained[:, column.RECENT_VIEWS], every, _LONG)
        views: Array = (long + self._faded(trained[:, column.LATEST_VIEWS], every, _SHORT)) / 2
        return views

    @cached_property
    def openings(self) -> Array:
        """How often it has lately been a session's first."""
        first = np.bincount(self._log.firsts, minlength=len(self._log.items))
        long = self._faded(self.of_pages(column.OPENINGS), first, _LONG)
        openings: Array = (long + self._faded(self.of_pages(column.LATEST_OPENINGS), first, _SHORT)) / 2
        return openings

    def moves_from(self, items: Array) -> sparse.csr_array:
        """For each of the products, the shares of its moves that go to, or come from, every other."""
        neighbours = self._model.neighbours
        shares = np.square(neighbours.signals[items] / np.float32(65535))
        both_ways = shares[..., FORWARD] + _BACKWARD * shares[..., BACKWARD]
        trained = from_lists(neighbours.items[items], both_ways, self._size)
        forward, backward = (matrix[items] for matrix in self._moves)
        evidence = self._model.counts.products[items, column.EVIDENCE]
        return _pooled(trained, evidence, forward + _BACKWARD * backward, forward.sum(1))

    def companions_of(self, items: Array) -> sparse.csr_array:
        """For each of the products, the share of its baskets that had every other."""
        table = self._model.pages.companions
        known = np.flatnonzero(items < len(table.by_product.bounds))
        owners, at = spans(*table.by_product.bounds[items[known]].T)
        places = known[owners], table.by_product.data[at]
        trained = sparse.csr_array((table.signals[at, column.SHARE], places), (len(items), self._size))
        baskets, by_product = self._baskets
        evidence = self.of_pages(column.BASKETS)[items]
        return _pooled(trained, evidence, by_product[items] @ baskets, by_product[items].sum(1))

    @cached_property
    def _moves(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        forward = moves(self._log, self._size)
        return forward, forward.T.tocsr()

    @cached_property
    def _baskets(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        baskets = baskets_in(self._log, np.zeros((0, 2), np.int32), np.arange(self._size) > 0).chosen
        return baskets, baskets.T.tocsr()

    def _faded(self, trained: Array, events: Array, half_life: float) -> Array:
        """The trained shares fade as they would have had training gone on, and the `events` fill the gap."""
        kept = 0.5 ** (self._span / half_life)
        learned = self._log.per_average_product(events * self._log.recency(half_life), self._size)
        shares: Array = kept * trained + (1 - kept) * learned
        return shares


def _pooled(
    shares: sparse.csr_array, evidence: Array, counts: sparse.csr_array, added: Array
) -> sparse.csr_array:
    """Shares of `evidence + 1` cases by row, after `added` more cases of which these are the `counts`."""
    total = evidence + 1 + added
    return sparse.diags_array((evidence + 1) / total) @ shares + sparse.diags_array(1 / total) @ counts
