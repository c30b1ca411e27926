"""Array types and helpers that all the models share."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _sources_checksum() -> int:
    folders = (Path(__file__).parents[1] / name for name in ("models", "recommender"))
    paths = sorted(
        path for folder in folders for path in folder.rglob("*.py") if path.parent.name != "training"
    )
    return crc32(b"".join(path.read_bytes() for path in paths))


_RELEASE = f"{_sources_checksum():08x}"


@cache
def _warn_of_no_cache() -> None:
    advice = "Set NUMBA_CACHE_DIR to a writable folder."
    logging.getLogger(__name__).warning("Compiled code cannot be kept, so each start is slower. %s", advice)


_NumbasCache: Any = numba.core.caching.FunctionCache


class _OptionalCache(_NumbasCache):  # type: ignore[misc]
    """numba's own fails the call when its disk is full or its files are damaged."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except Exception:
            _warn_of_no_cache()
            with suppress(OSError):
                self.flush()  # If it was the index, the next start can write a new one.


def kernel(function: _Function) -> _Function:
    """Compile a loop over arrays on first use, and keep the result on disk where that is possible."""
    # numba notices a change only in the kernel's own file, not in the kernels and constants that it uses.
    function.__qualname__ += f"_{_RELEASE}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(fastmath={"reassoc", "contract", "arcp"}, **options)(function)
    try:
        compiled._cache = _OptionalCache(function)
    except (RuntimeError, OSError):  # No folder is writable.
        _warn_of_no_cache()
    return cast(_Function, compiled)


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


class Ragged(NamedTuple):
    """Rows of any length: row i is `data[bounds[i, 0] : bounds[i, 1]]`."""

    data: Array
    bounds: Array

    @classmethod
    def of(cls, data: Array, lengths: Sequence[int] | Array) -> "Ragged":
        ends = np.cumsum(lengths, dtype=np.int64)
        return cls(data, np.stack([ends - np.asarray(lengths, np.int64), ends], axis=1))

    @classmethod
    def of_bytes(cls, rows: Sequence[bytes]) -> "Ragged":
        return cls.of(np.frombuffer(bytearray().join(rows), np.uint8), [len(row) for row in rows])

    def row(self, number: int) -> Array:
        return self.data[self.bounds[number, 0] : self.bounds[number, 1]]

    def flat(self, rows: Array) -> tuple[Array, Array]:
        """The rows' elements, beside the position in `rows` that each belongs to."""
        owners, positions = spans(self.bounds[rows, 0], self.bounds[rows, 1])
        return owners, self.data[positions]

    def padded(self, rows: Array, most: int) -> Array:
        """The first elements of each row, padded with zeros to the longest."""
        starts, ends = self.bounds[rows, 0], self.bounds[rows, 1]
        positions = starts[..., None] + np.arange(max(1, min(most, (ends - starts).max(initial=0))))
        rectangle, inside = np.zeros(positions.shape, self.data.dtype), positions < ends[..., None]
        rectangle[inside] = self.data[positions[inside]]
        return rectangle

    def replaced(self, rows: Array, new: "Ragged") -> "Ragged":
        """With these rows set or added. They are appended, and old data is dropped when room runs out."""
        data, bounds = self.data, with_rows(self.bounds, int(rows.max(initial=0)) + 1)
        used = int(bounds[:, 1].max())
        if used + len(new.data) > len(data):
            data, bounds = Ragged.of(
                Ragged(data, bounds).flat(np.arange(len(bounds)))[1], np.diff(bounds)[:, 0]
            )
            used = len(data)
            data = with_rows(data, used + len(new.data))
        data[used : used + len(new.data)] = new.data
        bounds[rows] = new.bounds + used
        return Ragged(data, bounds)
