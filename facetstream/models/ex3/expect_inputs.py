"""Pivots and candidates as the ADN's inputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import LATEST_VIEWS

MOST_ATTRIBUTES = 24
MOST_BYTES = 200
HINTS = 5


def spelled(texts: Sequence[str]) -> Array:
    """Each text's bytes, counted from 1 and padded with zeros."""
    encoded = Ragged.of_bytes([text.casefold().encode() or b" " for text in texts])
    return Ragged(encoded.data.astype(np.int32) + 1, encoded.bounds).padded(
        slice(None), MOST_BYTES, least=MOST_BYTES
    )


class Comparison(NamedTuple):
    """Over each pivot's first attributes. Of several values, the rarest stands for the attribute."""

    names: Array
    """By [pivot, place], the attribute's number counted from 1."""
    own: Array
    other: Array
    """By [pivot, candidate, place]."""
    overlap: Array
    """The share of the pivot's values that the candidate has too."""


@kernel
def compare(
    pivots: Array, candidates: Array, values: Ragged, attributes: Array, commonness: Array, width: int
) -> Comparison:
    batch, count = candidates.shape
    names, own = np.zeros((batch, width), np.int32), np.zeros((batch, width), np.int32)
    other, overlap = np.zeros((batch, count, width), np.int32), np.zeros((batch, count, width), np.float32)
    places, sizes = np.empty(attributes.max() + 1, np.int32), np.empty(width, np.float32)
    for i, pivot in enumerate(pivots):
        held, used, places[:], sizes[:] = row_of(values, pivot), 0, -1, 0
        for value in held:
            if places[attributes[value]] < 0 and used < width:
                names[i, used], places[attributes[value]] = attributes[value] + 1, used
                used += 1
            place = places[attributes[value]]
            if place >= 0:
                own[i, place], sizes[place] = _rarer(value, own[i, place], commonness), sizes[place] + 1
        for c, candidate in enumerate(candidates[i]):
            for value in row_of(values, candidate):
                place = places[attributes[value]]
                if place >= 0:
                    other[i, c, place] = _rarer(value, other[i, c, place], commonness)
                    overlap[i, c, place] += (value in held) / sizes[place]
    return Comparison(names, own, other, overlap)


@inner
def _rarer(value: int, so_far: int, commonness: Array) -> int:
    return value if not so_far or commonness[value] < commonness[so_far] else so_far


def popularity_hints(product_counts: Array, pivots: Array, candidates: Array) -> Array:
    """The candidate's views over three spans, whether it has any, and the pivot's views."""
    views = product_counts[candidates][..., : LATEST_VIEWS + 1]
    pivot = np.broadcast_to(product_counts[pivots, None, :1], (*candidates.shape, 1))
    return np.concatenate(
        [np.log(views + 0.3), views[..., :1] > 0, np.log(pivot + 0.3)], -1, dtype=np.float32
    )
