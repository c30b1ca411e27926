"""A candidate's utility under each attribute: its relevance, weighed by the ADN's importances."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner

SWAY = 0.25
"""In a balanced utility, the share of the relevance that hangs on importance."""


@inner
def weigh(
    items: Array, relevance: Array, neighbours: Array, importances: Array, balanced: bool, utility: Array
) -> None:
    """Fill `utility` by the pivot's nth attribute and candidate. Its last row is for any other attribute.

    A candidate that is not among the pivot's `neighbours` takes the mean importances of those that are.
    """
    own = importances.shape[1]
    for place in range(own):
        total = np.float32(1)
        for k in range(len(neighbours)):
            total += np.float32(importances[k, place]) * (neighbours[k] > 0)
        for c in range(len(items)):
            utility[place, c] = total
    for c in range(len(items)):
        at, top, whole = np.int32(0), np.float32(1e-9), np.float32(1e-9)
        for k in range(len(neighbours)):
            at = max(at, np.int32(k + 1) if neighbours[k] == items[c] else np.int32(0))
        for place in range(own):
            if at:
                utility[place, c] = np.float32(importances[at - 1, place]) + 1
            top, whole = max(top, utility[place, c]), whole + utility[place, c]
        least, scale = (1 - SWAY, SWAY / top) if balanced else (0.0, 1 / whole)
        for place in range(own):
            utility[place, c] = relevance[c] * (least + scale * utility[place, c])
        utility[len(utility) - 1, c] = relevance[c] * (1 - SWAY if balanced else 0.5 / (own + 1))
