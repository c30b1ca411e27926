"""The values on a page of results, and which of them together narrow it best."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.arrays.selection import selector, top_positions
from facetstream.ranking.shortlist import SHORTLIST

CHOSEN = 12  # A few more than are shown, since two may read the same.
ALONE = 0.01
"""Beside what a filter adds to those before it, what it is worth by itself counts for this much."""


class PageValues(NamedTuple):
    """By request, padded with zeros."""

    values: Array
    chances: Array
    """The summed chances of the results that have each."""
    shares: Array
    """The share of the results that have it."""


@kernel
def values_on_page(
    items: Array, chances: Array, values: Ragged, showable: Array, applied: Ragged
) -> PageValues:
    """The most promising of those that some of the results have and some lack."""
    shape, most = (len(items), SHORTLIST), len(showable)
    page = PageValues(np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    met, places = np.empty(most, np.int32), np.zeros(most, np.int32)
    sums, promise, room = np.empty((most, 2), np.float32), np.empty(most, np.float32), selector(most)
    for i in range(len(items)):
        size, count = 0, np.count_nonzero(items[i])
        for c, item in enumerate(items[i]):
            for value in row_of(values, item):
                if not places[value]:
                    met[size], places[value], sums[size, 0], sums[size, 1] = value, size + 1, 0, 0
                    size += 1
                sums[places[value] - 1, 0] += chances[i, c]
                sums[places[value] - 1, 1] += 1
        for n in range(size):
            promise[n] = sums[n, 0] * (count - sums[n, 1]) * showable[met[n]]
        for value in row_of(applied, i):
            if value > 0 and places[value]:
                promise[places[value] - 1] = 0
        for n, at in enumerate(top_positions(promise[:size], SHORTLIST, room)):
            page.values[i, n], page.chances[i, n], page.shares[i, n] = (
                met[at],
                sums[at, 0],
                sums[at, 1] / count,
            )
        for n in range(size):
            places[met[n]] = 0
    return page


@kernel
def narrowing_gains(page: PageValues, trust: Array, items: Array, chances: Array, values: Ragged) -> Array:
    """By [request, target, value]: how much of the page it saves the shopper, beyond the better ones.

    `chances` is by [request, target, result], and `trust` scales them for each value.
    """
    gains = np.zeros((len(items), chances.shape[1], SHORTLIST), np.float32)
    saves, saved = np.empty((SHORTLIST, items.shape[1]), np.float32), np.empty(items.shape[1], np.float32)
    for i in range(len(items)):
        saves[:], count = 0, np.count_nonzero(page.values[i])
        for c, item in enumerate(items[i]):
            for value in row_of(values, item):
                for n in range(count):
                    if page.values[i, n] == value:
                        saves[n, c] = 1 - page.shares[i, n]
        for target in range(chances.shape[1]):
            saved[:] = 0
            _choose(saves[:count], chances[i, target], trust[i], saved, gains[i, target])
    return gains


@inner
def _choose(saves: Array, chances: Array, trust: Array, saved: Array, gains: Array) -> None:
    for _ in range(min(CHOSEN, len(saves))):
        best, highest = 0, np.float32(-1)
        for n in range(len(saves)):
            worth = np.float32(0)
            for c in range(0 if gains[n] else len(saved)):
                worth += chances[c] * (
                    max(saves[n, c] - saved[c], np.float32(0)) + np.float32(ALONE) * saves[n, c]
                )
            if not gains[n] and trust[n] * worth > highest:
                best, highest = n, trust[n] * worth
        gains[best] = highest + 1e-12
        for c in range(len(saved)):
            saved[c] = max(saved[c], saves[best, c])
