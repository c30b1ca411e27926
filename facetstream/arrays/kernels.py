"""Loops over arrays, compiled by numba. Each has a plain twin in `tests/twins`, which says what it does."""

import fcntl
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast
from zlib import crc32

import numba

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "arcp"},
}


def _sources_checksum() -> int:
    packages = "arrays", "catalog", "counts", "state", "models", "ranking", "answers"
    paths = sorted(path for name in packages for path in (Path(__file__).parents[1] / name).rglob("*.py"))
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
            # Two processes that compile different overloads at once would pick one file name for both.
            with Path(self.cache_path, "lock").open("ab") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                super().save_overload(*arguments)
        except Exception:
            _warn_of_no_cache()
            with suppress(OSError):
                self.flush()  # If it was the index, the next start can write a new one.


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile it on first use, and keep the result on disk where that is possible."""
    # numba notices a change only in the kernel's own file, not in the kernels and constants that it uses.
    function.__qualname__ += f"_{_RELEASE}"
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _OptionalCache(function)
    except (RuntimeError, OSError):  # No folder is writable.
        _warn_of_no_cache()
    return cast(Function, compiled)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel. It makes no array, which spares it numba's counting of references, and it is
    compiled into its caller, since passing a tuple of arrays costs more than most steps do."""
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """One line that gives a part of an array, which an `inner` function may not return."""
    return cast(Function, numba.njit(inline="always")(function))
