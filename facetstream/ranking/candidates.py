"""Merges what the sources propose into each request's candidates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.selection import selector, slot_for, top_positions
from facetstream.ranking.context import Context

CANDIDATES = 64
_ENOUGH = 2 * CANDIDATES  # With so many to choose from, a source of last resort is not asked.


class Proposals(NamedTuple):
    """By request, its first `counts` products, each with a rough worth that adds up over the sources."""

    items: Array
    worth: Array
    counts: Array


class Source(NamedTuple):
    propose: Callable[[Context], Proposals]
    pages: tuple[str, ...]
    """Or "goes with", for the product page's complements."""
    last_resort: bool = False
    learning: bool = False
    """Whether it needs the counts that follow the stream."""


class Candidates(NamedTuple):
    """By request, products padded with zeros, and a hash table of their places."""

    items: Array
    worth: Array
    """What their sources made of them."""
    slots: Array


def gather(context: Context, sources: list[Source]) -> Candidates:
    ordered = sorted(sources, key=lambda source: source.last_resort)
    proposals = tuple(source.propose(context) for source in ordered)
    return indexed(*merge(proposals, sum(not source.last_resort for source in sources)))


def to_all(requests: int, items: Array, worth: Array) -> Proposals:
    counts = np.full(requests, len(items), np.int32)
    return Proposals(items[None].repeat(requests, 0), worth[None].repeat(requests, 0), counts)


def favourites(context: Context, listed: Array, columns: list[int], worth: float) -> Proposals:
    """A list of `PageCounts`, by its shares of those columns. Once half is gone, the most viewed join it."""
    assortment, counted = context.assortment, context.pages.products
    if len(items := listed[assortment.products[listed]]) <= len(listed) // 2:
        items = np.append(items, assortment.passing(items[:0], context.counts)[:CANDIDATES])
    shares = counted.take(items, 0, mode="clip")[:, columns].mean(1) / len(counted)
    return to_all(len(context), items, worth * shares + np.float32(1e-6))


@kernel
def no_proposals(requests: int, most: int) -> Proposals:
    return Proposals(
        np.empty((requests, most), np.int32),
        np.empty((requests, most), np.float32),
        np.zeros(requests, np.int32),
    )


@inner
def propose(proposals: Proposals, request: int, item: int, worth: float, offered: bool) -> None:
    count = proposals.counts[request]
    proposals.items[request, count], proposals.worth[request, count] = item, worth
    proposals.counts[request] = count + offered


@kernel
def merge(sources: tuple[Proposals, ...], regular: int) -> tuple[Array, Array]:
    """The products of the highest summed worth. After the `regular` sources come those of last resort."""
    most = sum([source.items.shape[1] for source in sources])
    chosen = np.zeros((len(sources[0].counts), CANDIDATES), np.int32)
    summed = np.zeros(chosen.shape, np.float32)
    items, worth, room = np.empty(most, np.int32), np.empty(most, np.float32), selector(most)
    slots = np.empty(_table_size(most), np.int16)
    for i in range(len(chosen)):
        slots[:], size = 0, 0
        for number, source in enumerate(sources):
            if number < regular or size < _ENOUGH:
                size = _add_up(source, i, items, worth, slots, size)
        for place, at in enumerate(top_positions(worth[:size], CANDIDATES, room)):
            chosen[i, place], summed[i, place] = items[at], worth[at]
    return chosen, summed


@inner
def _add_up(source: Proposals, request: int, items: Array, worth: Array, slots: Array, size: int) -> int:
    for n in range(source.counts[request]):
        item = source.items[request, n]
        slot = slot_for(item, items, slots)
        if not slots[slot]:
            items[size], worth[size], slots[slot] = item, 0, size + 1
            size += 1
        worth[slots[slot] - 1] += source.worth[request, n]
    return size


@kernel
def indexed(items: Array, worth: Array) -> Candidates:
    slots = np.zeros((len(items), _table_size(2 * items.shape[1])), np.int16)
    for i in range(len(items)):
        for place, item in enumerate(items[i]):
            if item:
                slots[i, slot_for(item, items[i], slots[i])] = place + 1
    return Candidates(items, worth, slots)


@inner
def place_of(item: int, candidates: Candidates, request: int) -> int:
    """-1 if it is no candidate."""
    slots = candidates.slots[request]
    return slots[slot_for(item, candidates.items[request], slots)] - 1  # type: ignore[no-any-return]


@inner
def _table_size(entries: int) -> int:
    """A power of two with room to spare, so that few look-ups take a second step."""
    size = 16
    while size < 4 * entries:
        size *= 2
    return size
