"""Rows of any length, in two arrays."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array, spans, with_rows
from facetstream.arrays.kernels import inlined, inner


class Ragged(NamedTuple):
    """Row i is `data[bounds[i, 0] : bounds[i, 1]]`."""

    data: Array
    bounds: Array

    @classmethod
    def of(cls, data: Array, lengths: Sequence[int] | Array) -> "Ragged":
        bounds = np.zeros((len(lengths), 2), np.int64)
        np.add.accumulate(lengths, out=bounds[:, 1])
        bounds[1:, 0] = bounds[:-1, 1]
        return cls(data, bounds)

    @classmethod
    def at(cls, count: int, rows: Sequence[int], lengths: Sequence[int], data: Sequence[int]) -> "Ragged":
        """That many rows, all empty but the given ones."""
        bounds = np.zeros((count, 2), np.int64)
        if rows:
            bounds[rows] = cls.of(bounds, lengths).bounds
        return cls(np.array(data, np.int32), bounds)

    @classmethod
    def of_lists(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls.of(np.fromiter(chain.from_iterable(rows), np.int32), list(map(len, rows)))

    @classmethod
    def of_bytes(cls, rows: Sequence[bytes]) -> "Ragged":
        return cls.of(np.frombuffer(bytearray().join(rows), np.uint8), list(map(len, rows)))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        starts = np.cumsum([0, *(len(part.data) for part in parts)])
        bounds = [part.bounds + start for part, start in zip(parts, starts, strict=False)]
        return cls(np.concatenate([part.data for part in parts]), np.concatenate(bounds))

    @property
    def lengths(self) -> Array:
        return self.bounds[:, 1] - self.bounds[:, 0]

    def row(self, number: int) -> Array:
        return self.data[self.bounds[number, 0] : self.bounds[number, 1]]

    def take(self, rows: Array | slice) -> "Ragged":
        return Ragged(self.data, self.bounds[rows])

    def flat(self, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """The rows' elements, beside the position in `rows` that each belongs to."""
        owners, positions = spans(self.bounds[rows, 0], self.bounds[rows, 1])
        return owners, self.data[positions]

    def padded(self, rows: Array | slice, most: int, *, least: int = 1) -> Array:
        """The first elements of each row, padded with zeros to the longest."""
        starts, ends = self.bounds[rows, 0], self.bounds[rows, 1]
        positions = starts[..., None] + np.arange(max(least, min(most, (ends - starts).max(initial=0))))
        rectangle, inside = np.zeros(positions.shape, self.data.dtype), positions < ends[..., None]
        rectangle[inside] = self.data[positions[inside]]
        return rectangle


@inlined
def row_of(table: Ragged, number: int) -> Array:
    """`Ragged.row`, for kernels."""
    return table.data[table.bounds[number, 0] : table.bounds[number, 1]]


@inner
def span_of(table: Ragged, number: int) -> tuple[int, int]:
    """Where that row's data starts and ends. A row beyond the table is empty."""
    return (table.bounds[number, 0], table.bounds[number, 1]) if number < len(table.bounds) else (0, 0)


class GrowingRagged:
    """Rows that can be set and added, at a cost that follows their size and not the table's."""

    def __init__(self, rows: Ragged) -> None:
        self.rows, self._used = rows, int(rows.bounds[:, 1].max(initial=0))

    def set(self, numbers: Array, new: Ragged) -> None:
        """New data is appended. What no row uses is dropped when the room runs out."""
        data, bounds = self.rows.data, with_rows(self.rows.bounds, int(numbers.max(initial=0)) + 1)
        if self._used + len(new.data) > len(data):
            old = Ragged(data, bounds)
            data, bounds = Ragged.of(old.flat()[1], old.lengths)
            self._used = len(data)
            data = with_rows(data, self._used + len(new.data))
        data[self._used : self._used + len(new.data)] = new.data
        bounds[numbers] = new.bounds + self._used
        self.rows, self._used = Ragged(data, bounds), self._used + len(new.data)
