"""Counts that follow the stream and fade with time. The order in which lessons come does not change them."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts import lessons
from facetstream.counts.lessons import ACTS, OTHERS, PRODUCT, WHEN
from facetstream.state.session import DAY

MONTH = 30.0 * DAY
"""The longest half-life. Each next is an eighth of the one before: 90 hours, 11 hours and 84 minutes."""
# Columns of `LiveCounts.activity`: sessions that met the product, chose it, ordered it and opened with it,
# each as it stood at the row's time, which is last.
(
    MET_LONG,
    MET_DAYS,
    MET_HOURS,
    MET_NOW,
    CHOSEN_LONG,
    CHOSEN_DAYS,
    ORDERED_LONG,
    OPENED_DAYS,
    OPENED_HOURS,
    STAMP,
) = range(10)
SPEEDS = np.array([0, 1, 2, 3, 0, 1, 0, 1, 2])
"""By column, which half-life it has."""
COUNTED_ACTS = np.array([*[lessons.MET] * 4, *[lessons.CHOSEN] * 2, lessons.ORDERED, *[lessons.OPENED] * 2])
AFTER, BEFORE, WITH = range(3)
"""What shoppers went on to from a product, came to it from, and chose with it."""
KEPT, LEADERS, PAIRS = 16, 32, 1 << 22
NEARBY = 8  # A pair is in one of so many slots. When all are taken, it replaces the faintest.
_EPOCH, _MOST_HALVINGS = 1_900_000_000_000, 900  # Weights fit in 64 bits for 70 years to either side.


class LiveCounts(NamedTuple):
    """A pair's weight is its count times `growth`: the new grows, so that the old need not be touched."""

    activity: Array
    """By product. Row 0 has the shop's totals."""
    pairs: Array
    """A hash table of every pair, and beside it their weights."""
    pair_weights: Array
    partners: Array
    """By product and by `AFTER`, `BEFORE` or `WITH`, the others of its heaviest pairs, and their weights."""
    partner_weights: Array
    leaders: Array
    """By value, the products most met, and their `standing`. Row 0 has the shop's, over days only."""
    standings: Array

    @classmethod
    def starting_from(cls, activity: Array, values: int) -> "LiveCounts":
        """Memory is taken only as the tables are written to."""
        shapes = (PAIRS + NEARBY,), (len(activity), 3, KEPT), (values, LEADERS)
        kinds = np.int64, np.int32, np.int32
        return cls(
            activity,
            *(
                np.zeros(shape, one)
                for shape, kind in zip(shapes, kinds, strict=True)
                for one in (kind, float)
            ),
        )


@inner
def growth(time: float) -> float:
    return float(np.exp2(min(max((time - _EPOCH) / MONTH, -_MOST_HALVINGS), _MOST_HALVINGS)))


@inner
def fading(age: float) -> tuple[float, float, float, float]:
    """What is left after so long, by half-life."""
    long = np.exp2(-min(max(age, 0) / MONTH, 100))
    days = _eighth_power(long)
    hours = _eighth_power(days)
    return long, days, hours, _eighth_power(hours)


@inner
def _eighth_power(share: float) -> float:
    square = share * share if share > 1e-4 else 0.0  # Tiny numbers are slow to multiply.
    return (square * square) * (square * square)


@inner
def standing(count: float, time: float, speed: int) -> float:
    """The logarithm of a count that halves `speed` times a month, in a form that time does not change."""
    return float(np.log2(count + 1e-30) + speed * time / MONTH)


@kernel
def count_all(table: Array, counts: LiveCounts, values: Ragged) -> None:
    for lesson in table:
        count(lesson, counts, values)


@kernel
def find_leaders(counts: LiveCounts, values: Ragged) -> None:
    for product in range(1, min(len(counts.activity), len(values.bounds))):
        if counts.activity[product, MET_LONG]:
            _lead(product, counts, values)


@inner
def count(lesson: Array, counts: LiveCounts, values: Ragged) -> None:
    product, acts, weight = lesson[PRODUCT], lesson[ACTS], growth(lesson[WHEN])
    _add(counts.activity[0], lesson[WHEN], acts)
    _add(counts.activity[product], lesson[WHEN], acts)
    if acts & lessons.MET:
        _lead(product, counts, values)
    for step, other in enumerate(lesson[OTHERS:]):
        if other and other != product:
            if acts & lessons.CHOSEN:
                total = _add_pair(max(product, other) << 32 | min(product, other), weight, counts)
            else:
                total = _add_pair(-(other << 32 | product), weight / (1 + step) ** 1.5, counts)
            there, back = (WITH, WITH) if acts & lessons.CHOSEN else (AFTER, BEFORE)
            _keep(counts.partners[other, there], counts.partner_weights[other, there], product, total)
            _keep(counts.partners[product, back], counts.partner_weights[product, back], other, total)


@inner
def _add(row: Array, time: int, acts: int) -> None:
    old, new = fading(time - row[STAMP]), fading(row[STAMP] - time)
    for column in range(STAMP):
        row[column] = row[column] * old[SPEEDS[column]] + new[SPEEDS[column]] * (
            acts & COUNTED_ACTS[column] > 0
        )
    row[STAMP] = max(row[STAMP], time)


@inner
def _lead(product: int, counts: LiveCounts, values: Ragged) -> None:
    activity = counts.activity[product]
    _keep(counts.leaders[0], counts.standings[0], product, standing(activity[MET_DAYS], activity[STAMP], 8))
    rank = standing(activity[MET_LONG], activity[STAMP], 1)
    for value in row_of(values, product):
        _keep(counts.leaders[value], counts.standings[value], product, rank)


@inner
def _add_pair(key: int, weight: float, counts: LiveCounts) -> float:
    first = int(np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32))) % PAIRS
    slot = first
    for other in range(first, first + NEARBY):
        if counts.pairs[other] == key:
            slot = other
            break
        slot = other if counts.pair_weights[other] < counts.pair_weights[slot] else slot
    counts.pair_weights[slot] = weight + counts.pair_weights[slot] * (counts.pairs[slot] == key)
    counts.pairs[slot] = key
    return counts.pair_weights[slot]  # type: ignore[no-any-return]


@inner
def _keep(items: Array, weights: Array, item: int, weight: float) -> None:
    """Heaviest first. Weights only rise, so these are always the heaviest of all."""
    at = len(items) - 1
    if weight <= weights[at]:
        return
    for place in range(len(items)):
        if items[place] == item or not items[place]:
            at = place
            break
    while at and weights[at - 1] < weight:
        items[at], weights[at] = items[at - 1], weights[at - 1]
        at -= 1
    items[at], weights[at] = item, weight
