"""Puts a shop's results in order."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.arrays.selection import selector, top_positions
from facetstream.ranking.requests import Requests
from facetstream.ranking.rules import MOST_PASSING

REORDERED = 1000
_WIDTHS = np.array([16, 32, 48, 64, 96, 128, 192, 256, 512, REORDERED])


class Ordering(NamedTuple):
    """By request, places in the shop's results, best first."""

    places: Ragged
    scores: Array
    """Beside that data. They never rise."""


def widths(requests: Requests) -> Array:
    """A page is padded to its own width whatever shares its batch, so its answer never depends on that."""
    lengths = np.where(requests.has_results, np.minimum(requests.results.lengths, REORDERED), MOST_PASSING)
    padded: Array = _WIDTHS[_WIDTHS.searchsorted(lengths)]
    return padded


@kernel
def ordered(results: Ragged, chances: Array, offered: Array) -> Ordering:
    """An unknown product keeps its place, as does one beyond the `chances`. One not on offer goes last."""
    lengths = results.bounds[:, 1] - results.bounds[:, 0]
    bounds, at = np.empty_like(results.bounds), 0
    places, scores = np.empty(lengths.sum(), np.int32), np.zeros(lengths.sum(), np.float32)
    room = selector(chances.shape[1])
    for i in range(len(bounds)):
        items, bounds[i, 0], taken = row_of(results, i), at, 0
        best = top_positions(chances[i, : len(items)], len(items), room)
        for place, item in enumerate(items):
            if offered[item] or not item:
                places[at], scores[at] = place, chances[i, best[taken]] if taken < len(best) else 0
                if item and taken < len(best):
                    places[at], taken = best[taken], taken + 1
                at += 1
        for place, item in enumerate(items):
            if item and not offered[item]:
                places[at] = place
                at += 1
        bounds[i, 1] = at
    return Ordering(Ragged(places, bounds), scores)
