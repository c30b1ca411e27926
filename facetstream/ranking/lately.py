"""What the counts that follow the stream say for each request, as they stood just before its event."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.arrays.selection import Selector, selector, slot_for, top_positions
from facetstream.counts.lessons import PARTNERS, POSITION, PRODUCT
from facetstream.counts.live import (
    AFTER,
    BEFORE,
    CHOSEN_LONG,
    KEPT,
    LEADERS,
    MET_DAYS,
    SPEEDS,
    STAMP,
    WITH,
    LiveCounts,
    count,
    fading,
    growth,
    standing,
)
from facetstream.models.ex3.index import SHARPNESS

LIKE, TRENDING = WITH + 1, WITH + 2
"""Beside `AFTER`, `BEFORE` and `WITH`: what is lately met and like the anchor, and the shop's most met."""
LENDING, ASKED, MOST_ALIKE = 3, 8, 32
"""Of the session's products, of the anchor's values, and of the products that those lead to."""
POPULARITY, NOTHING_ALIKE = 0.4, 0.002
_POSITIVE = 40  # Added to a logit, since only what is above zero can be ranked.
_MOST = 2 * LENDING * KEPT + PARTNERS * KEPT + MOST_ALIKE + LEADERS
# A find is a product, how it was found, and the place in the session or the basket of what led to it.
# Beside it are its share among such finds, and its count.
FOUND, HOW, FROM = range(3)
SHARE, COUNT = range(2)


class Asked(NamedTuple):
    """By request, in the order of their positions."""

    positions: Array
    times: Array
    recent: Ragged
    baskets: Ragged
    general: Array
    """Whether the shop's most met products are wanted too."""


class Known(NamedTuple):
    """By product, but `commonness` by value."""

    values: Ragged
    commonness: Array
    vectors: Array
    evidence: Array
    offered: Array


class Lately(NamedTuple):
    finds: Ragged
    totals: Array
    """By request, the shop's `activity`."""
    positions: Array
    times: Array
    signals: Array
    """Beside the data of `finds`."""
    activity: Array
    changes: Array
    """Sorted: the product and the position of each lesson that was counted among these requests."""
    before: Array
    """Beside those, the product's `activity` until then."""

    def take(self, chosen: Array | slice) -> "Lately":
        own = self.finds.take(chosen), self.totals[chosen], self.positions[chosen], self.times[chosen]
        return Lately(*own, *self[4:])


def lately(asked: Asked, lessons: Array, counts: LiveCounts, known: Known) -> Lately:
    """Counts the lessons on the way."""
    finds, signals, totals, before = recall(asked, lessons, counts, known)
    changes = lessons[:, PRODUCT] << 32 | lessons[:, POSITION]
    order = np.argsort(changes, kind="stable")
    return Lately(
        finds, totals, asked.positions, asked.times, signals, counts.activity, changes[order], before[order]
    )


class _Finds(NamedTuple):
    found: Array
    signals: Array
    size: Array


class _Room(NamedTuple):
    """For `_find_alike` to work in."""

    alike: Array
    logits: Array
    slots: Array
    ranks: Selector


@kernel
def recall(
    asked: Asked, lessons: Array, counts: LiveCounts, known: Known
) -> tuple[Ragged, Array, Array, Array]:
    requests, taught = len(asked.times), 0
    finds = _Finds(
        np.empty((requests * _MOST, 3), np.int32),
        np.empty((requests * _MOST, 2), np.float32),
        np.zeros(1, np.int64),
    )
    bounds, totals = np.empty((requests, 2), np.int64), np.empty((requests, STAMP), np.float32)
    before = np.empty((len(lessons), STAMP + 1))
    most = ASKED * LEADERS
    room = _Room(
        np.empty(most, np.int32), np.empty(most, np.float32), np.empty(2 * most, np.int16), selector(most)
    )
    for i in range(requests + 1):
        while taught < len(lessons) and (i == requests or lessons[taught, POSITION] < asked.positions[i]):
            for column in range(STAMP + 1):
                before[taught, column] = counts.activity[lessons[taught, PRODUCT], column]
            count(lessons[taught], counts, known.values)
            taught += 1
        if i < requests:
            bounds[i, 0] = finds.size[0]
            faded(counts.activity[0], asked.times[i], totals[i])
            _find_partners(asked, i, counts, known, finds)
            for anchor in row_of(asked.recent, i)[:1]:
                _find_alike(anchor, asked.times[i], counts, known, room, finds)
            for k, item in enumerate(counts.leaders[0, : LEADERS * asked.general[i]]):
                met = np.exp2(min(counts.standings[0, k] - standing(1, asked.times[i], 8), 40))
                _note(
                    finds,
                    item * known.offered[item],
                    TRENDING,
                    0,
                    min(met / (totals[i, MET_DAYS] + 20), 1),
                    met,
                )
            bounds[i, 1] = finds.size[0]
    return Ragged(finds.found[: finds.size[0]], bounds), finds.signals[: finds.size[0]], totals, before


@inner
def faded(activity: Array, time: int, into: Array) -> None:
    left = fading(time - activity[STAMP])
    for column in range(len(into)):
        value = activity[column] * left[SPEEDS[column]]
        into[column] = value if value > 1e-20 else 0  # Tinier numbers are slow to work with.


@inner
def _note(finds: _Finds, item: int, how: int, step: int, share: float, count: float) -> None:
    at = finds.size[0]
    finds.found[at, FOUND], finds.found[at, HOW], finds.found[at, FROM] = item, how, step
    finds.signals[at, SHARE], finds.signals[at, COUNT] = share, count
    finds.size[0] += item > 0


@inner
def _find_partners(asked: Asked, i: int, counts: LiveCounts, known: Known, finds: _Finds) -> None:
    """No count is read as of an earlier time than the last lesson's, so that none is over its sessions."""
    for how in AFTER, BEFORE, WITH:
        lenders = row_of(asked.baskets if how == WITH else asked.recent, i)
        for step, lender in enumerate(lenders[: PARTNERS if how == WITH else LENDING]):
            items, weights = counts.partners[lender, how], counts.partner_weights[lender, how]
            if items[0]:
                stamp = counts.activity[lender, STAMP]
                scale, whole = 1 / growth(max(asked.times[i], counts.activity[0, STAMP])), 0.0
                for weight in weights:
                    whole += weight * scale
                whole += known.evidence[lender]
                if how == WITH:
                    whole = counts.activity[lender, CHOSEN_LONG] * fading(asked.times[i] - stamp)[0]
                for k, item in enumerate(items):
                    _note(
                        finds,
                        item * known.offered[item],
                        how,
                        step,
                        weights[k] * scale / (whole + 2),
                        weights[k] * scale,
                    )


@inner
def _find_alike(anchor: int, time: int, counts: LiveCounts, known: Known, room: _Room, finds: _Finds) -> None:
    """Among the leaders of its rarest values, by Extract's logit with today's popularity."""
    (alike, logits, slots, ranks), own, now, size = (
        room,
        row_of(known.values, anchor),
        standing(1, time, 1),
        0,
    )
    slots[:] = 0
    for n, value in enumerate(own[: len(logits)]):
        logits[n] = 1.001 - known.commonness[value]
    for n in top_positions(logits[: min(len(own), len(logits))], ASKED, ranks):
        for k, item in enumerate(counts.leaders[own[n]]):
            slot = slot_for(item, alike, slots)
            if known.offered[item] and item != anchor and not slots[slot]:
                distance = np.float32(0)
                for d in range(known.vectors.shape[1]):
                    apart = known.vectors[anchor, d] - known.vectors[item, d]
                    distance += apart * apart
                halvings = min(max(counts.standings[own[n], k] - now, -20), 20)
                alike[size], slots[slot] = item, size + 1
                logits[size] = _POSITIVE + POPULARITY * halvings - SHARPNESS / 2 * distance
                size += 1
    best, whole = top_positions(logits[:size], MOST_ALIKE, ranks), NOTHING_ALIKE
    for at in best:
        logits[at] = np.exp(logits[at] - np.float32(_POSITIVE))
        whole += logits[at]
    for at in best:
        _note(finds, alike[at], LIKE, 0, logits[at] / whole, logits[at])
