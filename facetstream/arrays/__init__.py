"""Arrays and compiled loops over them, with nothing of shops in them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def with_rows(array: Array, rows: int) -> Array:
    """The array with room for that many rows. New rows are zero, and come in spare to make growing rare."""
    if rows <= len(array):
        return array
    larger = np.zeros((rows + rows // 8 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def ranks_within(groups: Array) -> Array:
    """For sorted group numbers, each element's position in its group."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def spans(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every position in the spans, beside the number of the span that it is in."""
    lengths = ends - starts
    positions = np.repeat(ends - np.cumsum(lengths), lengths)
    positions += np.arange(len(positions))
    return np.repeat(np.arange(len(starts), dtype=np.int32), lengths), positions
