"""Histories as AttriBERT's tokens."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.state.histories import Histories

# A token's mark is its place, counted back from the mask, times KINDS, plus its kind. Mark 0 is padding.
MASK, KINDS = 4, 5
MOST_VALUES = 24
BUCKETS = np.array([2, 3, 5, 7, 9, 13, 17, 25, 33, 51, 81, 129, 257, 513, 1 + 50 * MOST_VALUES])


class Embeddings(NamedTuple):
    """What AttriBERT learned of each product and value."""

    products: Array
    values: Array
    value_bias: Array


@kernel
def _tokenise(
    histories: Histories, values: Ragged, history: int, per_value: bool, width: int
) -> tuple[Array, ...]:
    count = len(histories.anchors)
    tokens, marks = np.zeros((count, width), np.int32), np.zeros((count, width), np.int32)
    lengths = np.ones(count, np.int32)
    for i in range(count):
        items, kinds, marks[i, 0] = row_of(histories.items, i), row_of(histories.kinds, i), MASK
        for back in range(1, min(len(items), history) + 1):
            own = row_of(values, items[-back])
            for n in range(min(len(own), MOST_VALUES) if per_value else 1):
                tokens[i, lengths[i]] = own[n] if per_value else items[-back]
                marks[i, lengths[i]] = back * KINDS + kinds[-back]
                lengths[i] += 1
    return tokens, marks, lengths


def tokenise(histories: Histories, values: Ragged, history: int, per_value: bool) -> tuple[Array, ...]:
    """Tokens, marks and each history's bucket. The mask comes first, then the products, latest first.

    A history is padded to its bucket whatever shares its batch, so its answer never depends on the batch.
    """
    longest = 1 + history * (MOST_VALUES if per_value else 1)
    tokens, marks, lengths = _tokenise(histories, values, history, per_value, longest)
    return tokens, marks, np.minimum(BUCKETS[np.searchsorted(BUCKETS, lengths)], longest)


def by_bucket(buckets: Array) -> Iterator[tuple[int, Array]]:
    for length in sorted(set(buckets.tolist())):
        yield length, np.flatnonzero(buckets == length)


def pooling(values: Ragged, rows: Array) -> tuple[Array, Array, Array]:
    """A product's token is a weighted sum of its values': the owner, value and weight of each term."""
    owners, numbers = values.flat(rows)
    return owners, numbers, (np.bincount(owners)[owners] ** -0.5).astype(np.float32)
