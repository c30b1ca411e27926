"""The candidates that may go into groups, most relevant first."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.arrays.selection import selector, top_positions
from facetstream.counts.live import MET_LONG
from facetstream.ranking.context import Context

# An empty place is better than a product with less than this share of the fifth best's relevance.
_FAINT, _YARDSTICK = 0.01, 4
_INTRODUCED = 50  # Once so many sessions have met a new product, it competes like any other.


class Limits(NamedTuple):
    """What rules a product out."""

    offered: Array
    seen: Ragged
    ruled_out: Ragged
    binding: Array
    values: Ragged
    attributes: Array


def most_relevant(context: Context, items: Array, chances: Array, size: int) -> tuple[Array, Array]:
    """Products and their relevance, by [request, place] and padded with zeros."""
    requests, assortment, model = context.requests, context.assortment, context.model
    limits = Limits(
        *(assortment.products, requests.histories.items, requests.ruled_out),
        *(assortment.binding, context.values, model.catalog.vocabulary.attributes),
    )
    chances = context.campaign.boosted(items, chances)
    newcomers = model.newcomers.take(requests.pivots, 0, mode="clip")
    if context.learning:
        newcomers *= context.lately.activity[newcomers, MET_LONG] < _INTRODUCED
    items = np.concatenate([newcomers, items], axis=1)
    pool = fill_pool(requests.pivots, items, chances, limits, size)
    if not context.campaign.pins:
        return pool
    # A pin is put through the same limits as any candidate.
    pins = np.tile(np.fromiter(context.campaign.pins, np.int32), (len(context), 1))
    allowed, _ = fill_pool(requests.pivots, pins, np.ones(pins.shape, np.float32), limits, pins.shape[1])
    return context.campaign.with_pins(
        *pool, [list(context.campaign.pins.keys() - set(row)) for row in allowed.tolist()]
    )


@kernel
def fill_pool(pivots: Array, items: Array, chances: Array, limits: Limits, size: int) -> tuple[Array, Array]:
    """The first `items`, which have no chances, came after training and are like the pivot.

    Nothing counted speaks for them yet, so they stand beside the best.
    """
    count, newcomers, bound = items.shape[1], items.shape[1] - chances.shape[1], limits.binding.any()
    pool, relevance = np.zeros((len(pivots), size), np.int32), np.zeros((len(pivots), size), np.float32)
    scores, room = np.empty(count, np.float32), selector(count)
    for i, pivot in enumerate(pivots):
        for c, item in enumerate(items[i]):
            chance = 1 if c < newcomers else chances[i, c - newcomers] + 1e-9
            scores[c] = chance * (limits.offered[item] & (item != pivot) & (pivot > 0))
            if bound and not _stays_within(pivot, item, limits):
                scores[c] = 0
        rule_out(row_of(limits.seen, i), items[i], scores)
        rule_out(row_of(limits.ruled_out, i), items[i], scores)
        best = max(float(scores[newcomers:].max()), 1e-9)
        for n in range(newcomers):
            if scores[n]:
                scores[n] = best
                rule_out(items[i, n : n + 1], items[i, newcomers:], scores[newcomers:])
        for n, c in enumerate(top_positions(scores, size, room)):
            if n <= _YARDSTICK or scores[c] > _FAINT * relevance[i, _YARDSTICK]:
                pool[i, n], relevance[i, n] = items[i, c], scores[c]
    return pool, relevance


@inner
def rule_out(unwanted: Array, items: Array, scores: Array) -> None:
    for item in unwanted:
        for c in range(len(items)):
            scores[c] = 0 if items[c] == item else scores[c]


@inner
def _stays_within(pivot: int, item: int, limits: Limits) -> bool:
    """Whether the item shares a value with the pivot on each binding attribute that the pivot has."""
    shared, own = False, row_of(limits.values, pivot)
    for n, value in enumerate(own):
        if limits.binding[value]:
            for other in row_of(limits.values, item):
                shared |= other == value
            if n == len(own) - 1 or limits.attributes[own[n + 1]] != limits.attributes[value]:
                if not shared:
                    return False
                shared = False
    return True
