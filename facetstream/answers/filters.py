"""Chooses the filters to offer."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.selection import selector, top_positions

MOST, LEADING = 10, 5
FAMILIAR = 0.05
"""After the leading filters, a value that the session has met counts for this much."""


class Filters(NamedTuple):
    """By [answer, target, place], best first and padded with zeros."""

    values: Array
    scores: Array


@kernel
def choose_filters(values: Array, chances: Array, familiar: Array, leaves: Array, targets: int) -> Filters:
    """A value of no chance is left out. `leaves` is by value: those that share one would read the same."""
    batch, count = values.shape
    chosen = Filters(np.zeros((batch, 2, MOST), np.int32), np.zeros((batch, 2, MOST), np.float32))
    worth, room = np.empty(count, np.float32), selector(count)
    for i in range(batch):
        for target in range(targets):
            for n in range(count):
                worth[n] = chances[i, target, n] * (values[i, n] > 0)
            _keep_best_of_each_leaf(values[i], leaves, worth)
            for first in range(0, MOST, LEADING):
                for place, n in enumerate(top_positions(worth, LEADING, room), first):
                    chosen.values[i, target, place], chosen.scores[i, target, place] = values[i, n], worth[n]
                    worth[n] = 0
                for n in range(count):
                    worth[n] *= FAMILIAR if familiar[i, n] else 1
    return chosen


@inner
def _keep_best_of_each_leaf(values: Array, leaves: Array, worth: Array) -> None:
    for n, value in enumerate(values):
        for earlier in range(n if leaves[value] else 0):
            if leaves[values[earlier]] == leaves[value]:
                worth[n if worth[n] <= worth[earlier] else earlier] = 0
