"""Sparse matrices, for counting and for evaluation. Serving has no need of them."""

import numpy as np
from scipy import sparse

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.selection import selector, top_positions


def from_lists(columns: Array, values: Array, width: int) -> sparse.csr_array:
    """The reverse of `strongest`."""
    rows, places = np.nonzero(columns)
    return sparse.csr_array((values[rows, places], (rows, columns[rows, places])), (len(columns), width))


def strongest(matrix: sparse.csr_array, count: int) -> tuple[Array, Array]:
    """The columns and values of each row's largest positive entries, padded with zeros."""
    return _strongest(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32), count
    )


@kernel
def _strongest(bounds: Array, indices: Array, data: Array, count: int) -> tuple[Array, Array]:
    columns, values = (
        np.zeros((len(bounds) - 1, count), np.int32),
        np.zeros((len(bounds) - 1, count), np.float32),
    )
    room = selector(np.diff(bounds).max() if len(columns) else 0)
    for row in range(len(columns)):
        start, end = bounds[row], bounds[row + 1]
        for n, at in enumerate(top_positions(data[start:end], count, room)):
            columns[row, n], values[row, n] = indices[start + at], data[start + at]
    return columns, values
