"""Each product's candidates with all that depends on the pivot alone, so that serving only looks it up."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner

# Columns of `Neighbours.signals`: the shares of moves to and from the neighbour, then Extract's and the ADN's
# views.
FORWARD, BACKWARD, CLOSENESS, RELEVANCE = range(4)


class Neighbours(NamedTuple):
    """A row starts with counted neighbours. Linking adds Extract's, and the networks' signals."""

    items: Array
    signals: Array
    """Numbers from 0 to 1, as `encoded` gives them."""
    importances: Array
    """By neighbour and by the pivot's nth attribute, in 255ths of the neighbour's most important."""
    linked: Array

    @classmethod
    def empty(cls, products: int, width: int, attributes: int) -> "Neighbours":
        return cls(
            np.zeros((products, width), np.int32),
            np.zeros((products, width, 4), np.uint16),
            np.zeros((products, width, attributes), np.uint8),
            np.zeros(products, bool),
        )


def encoded(shares: Array) -> Array:
    """Stored by their roots, so that small shares keep their precision in 16 bits."""
    codes: Array = np.ceil(np.sqrt(shares.clip(0, 1)) * 65535).astype(np.uint16)
    return codes


@inner
def decoded(code: int) -> float:
    root = np.float32(code) * np.float32(1 / 65535)
    return root * root  # type: ignore[return-value]


def add_nearest(neighbours: Neighbours, rows: Array, nearest: Array) -> None:
    """Keep the rows' counted neighbours, which come first, and fill up with their nearest products."""
    counted = neighbours.items[rows] * neighbours.signals[rows][..., [FORWARD, BACKWARD]].any(-1)
    repeated = (nearest[:, :, None] == counted[:, None, :]).any(-1) | (nearest == rows[:, None])
    both = np.concatenate([counted, nearest * ~repeated], axis=1)
    order = np.argsort(both == 0, axis=1, kind="stable")[:, : counted.shape[1]]
    neighbours.items[rows] = np.take_along_axis(both, order, axis=1)
