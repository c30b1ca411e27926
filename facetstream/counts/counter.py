"""The one counter, which training and serving both feed. It decides which lessons count, and from when."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array, with_rows
from facetstream.arrays.kernels import kernel
from facetstream.catalog.catalog import Catalog
from facetstream.counts.lessons import (
    ACTS,
    BEGUN,
    MINUTE,
    NO_LESSONS,
    OPENED,
    POSITION,
    PRODUCT,
    WHEN,
    Lessons,
)
from facetstream.counts.live import STAMP, LiveCounts, count_all, find_leaders

WITNESSES, SLACK = 4, 60 * MINUTE
"""A lesson's time is believed once so many sessions in a row have opened no more than this before it."""
_MOST_WAITING = 5000


class TrainedActivity(NamedTuple):
    """What the counter had from the training log. Pairs start afresh: the model's own tables have those."""

    products: Array
    until: Array
    """When the log's last session began, and its last event."""

    @classmethod
    def none(cls, until: int | None = None) -> "TrainedActivity":
        return cls(np.zeros((1, STAMP + 1)), np.full(2, -1 if until is None else until))


class Counter:
    def __init__(self, trained: TrainedActivity, catalog: Catalog) -> None:
        self._trained, self._catalog = trained, catalog
        self.start_over()

    def start_over(self) -> None:
        """Forget all but what training counted."""
        activity = with_rows(self._trained.products.copy(), len(self._catalog))
        self._counts = LiveCounts.starting_from(activity, len(self._catalog.vocabulary))
        find_leaders(self._counts, self._catalog.values)
        self._witnesses, self._waiting = np.full(WITNESSES + 1, int(activity[0, STAMP])), NO_LESSONS
        self.learned = 0
        """How many lessons were counted since."""

    @property
    def counts(self) -> LiveCounts:
        """With room for all that the catalogue has now."""
        counts, products, values = self._counts, len(self._catalog), len(self._catalog.vocabulary)
        if products > len(counts.activity) or values > len(counts.leaders):
            self._counts = LiveCounts(
                *map(with_rows, counts, [products, 0, 0, products, products, values, values])
            )
        return self._counts

    def learn(self, lessons: Lessons) -> None:
        count_all(self.due(lessons.numbered_by(self._catalog)), self.counts, self._catalog.values)

    def due(self, table: Array) -> Array:
        """Those that the caller must now count, in order, each with the position after which it counts.

        One from a clock that is ahead waits until other sessions catch up, or it would outweigh them all.
        """
        last_begun, last_event = self._trained.until
        known = (table[:, BEGUN] * MINUTE <= last_begun) & (table[:, WHEN] <= last_event)
        table = np.concatenate([self._waiting, table[~known & (table[:, PRODUCT] > 0)]])
        since = believed_since(table, len(self._waiting), self._witnesses)
        order = np.argsort(since, kind="stable")
        due, waiting = np.split(order, [np.count_nonzero(since < len(table))])
        self._waiting, positions = table[waiting[-_MOST_WAITING:]], table[since[due], POSITION]
        table, self.learned = table[due], self.learned + len(due)
        table[:, POSITION] = positions
        return table


@kernel
def believed_since(table: Array, first_new: int, witnesses: Array) -> Array:
    """By lesson, the first new one from itself on at which its time is believed, or their number if none.

    `witnesses` has the last openings' times, and then the latest that they have ever borne out.
    """
    clocks, since = np.zeros(len(table), np.int64), np.empty(len(table), np.int64)
    for n in range(first_new, len(table)):
        if table[n, ACTS] & OPENED:
            for place in range(WITNESSES):
                witnesses[place] = witnesses[place + 1] if place + 1 < WITNESSES else table[n, WHEN]
            witnesses[-1] = max(witnesses[-1], witnesses[:-1].min())
        clocks[n] = witnesses[-1] + SLACK
    for n in range(len(table)):
        since[n] = max(n, first_new, np.searchsorted(clocks, table[n, WHEN]))
    return since
