"""The best few of a short list, and a number's place in one, for use inside kernels."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inlined, inner, kernel

_POSITION_BITS = 24
_LAST_POSITION = (1 << _POSITION_BITS) - 1
_SURPLUS = 8  # Ranking a few too many is quicker than another round of halving.
_SCATTER = 40503  # Knuth's multiplier for 16 bits.


class Selector(NamedTuple):
    """Room for `top_positions` to work in."""

    keys: Array
    order: Array


@kernel
def selector(longest: int) -> Selector:
    return Selector(np.empty(longest + 1, np.int64), np.empty(longest + 1, np.int32))


@inlined
def top_positions(scores: Array, wanted: int, room: Selector) -> Array:
    """Of the highest positive float32 scores, best first; the first of equals wins. Valid until the next."""
    return room.order[: _rank(scores, wanted, room)]


@inner
def _rank(scores: Array, wanted: int, room: Selector) -> int:
    """It counts instead of swapping, which vectorises and has no branches to mispredict."""
    bits, keys, order = scores.view(np.int32), room.keys, room.order
    kept, highest = 0, np.int64(0)
    for i in range(len(scores)):
        keys[kept] = (np.int64(bits[i]) << _POSITION_BITS) | (_LAST_POSITION - i)
        highest = max(highest, keys[kept])
        kept += bits[i] > 0
    least, above = _cut(keys[:kept], wanted, highest), 0
    for i in range(kept):
        key = keys[above] = keys[i]
        above += key >= least
    for i in range(above):
        rank = 0
        for j in range(above):
            rank += keys[j] > keys[i]
        order[rank] = _LAST_POSITION - (keys[i] & _LAST_POSITION)
    return min(above, wanted)


@inner
def _cut(keys: Array, wanted: int, high: np.int64) -> np.int64:
    """A key that `wanted` keys reach, and few more."""
    low, above = np.int64(0), len(keys)
    while above > wanted + _SURPLUS:
        middle, found = (low + high) >> 1, 0
        for i in range(len(keys)):
            found += keys[i] >= middle
        if found >= wanted:
            low, above = middle, found
        else:
            high = middle
    return low


@inner
def slot_for(number: int, numbers: Array, slots: Array) -> int:
    """Its slot in a hash table of places in `numbers`, counted from 1. An empty slot if it is not there."""
    slot = (number * _SCATTER) & (len(slots) - 1)
    while slots[slot] and numbers[slots[slot] - 1] != number:
        slot = (slot + 1) & (len(slots) - 1)
    return slot
