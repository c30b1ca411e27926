"""Measures of ranked lists. Each takes, by case and place, whether the entry was right, and gives a score
by case."""

import numpy as np

from facetstream.arrays import Array


def precision(hits: Array, k: int) -> Array:
    """The share of the first k places that are right.

    >>> precision(np.array([[1, 0, 1, 1]]), 2).tolist()
    [0.5]
    """
    scores: Array = hits[:, :k].sum(1) / k
    return scores


def recall(hits: Array, wanted: Array, k: int) -> Array:
    """The share of the right entries that are in the first k places. NaN where none is right.

    >>> recall(np.array([[1, 0, 1], [0, 0, 0]]), np.array([4, 0]), 3).tolist()
    [0.5, nan]
    """
    scores: Array = hits[:, :k].sum(1) / np.where(wanted > 0, wanted, np.nan)
    return scores


def reciprocal_rank(hits: Array) -> Array:
    """One over the first right place, or 0.

    >>> reciprocal_rank(np.array([[0, 0, 0, 1], [0, 0, 0, 0]])).tolist()
    [0.25, 0.0]
    """
    scores: Array = hits.any(1) / (hits.argmax(1) + 1)
    return scores


def ndcg(hits: Array, wanted: Array, k: int) -> Array:
    """Gains of 1/log2(place + 1) in the first k places, over the most that could be had.

    >>> ndcg(np.array([[0, 0, 1]]), np.array([1]), 3).tolist()
    [0.5]
    """
    gains = 1 / np.log2(np.arange(k) + 2)
    ideal = np.append(np.nan, gains.cumsum())[np.minimum(wanted, k)]
    scores: Array = hits[:, :k] @ gains[: hits.shape[1]] / ideal
    return scores


def coverage(lists: Array, possible: int) -> float:
    """The share of all values that are ever recommended. 0 is padding.

    >>> coverage(np.array([[3, 1], [3, 0]]), 8)
    0.25
    """
    return int(np.count_nonzero(np.unique(lists))) / max(possible, 1)


def popularity_bias(lists: Array, frequencies: Array) -> Array:
    """The mean training frequency of what is recommended.

    >>> popularity_bias(np.array([[1, 2, 0]]), np.array([0, 0.5, 0.25])).tolist()
    [0.375]
    """
    scores: Array = (frequencies[lists] * (lists > 0)).sum(1) / np.maximum((lists > 0).sum(1), 1)
    return scores
