"""A log as arrays, session by session."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.state.histories import PURCHASE, VIEW


@dataclass(frozen=True)
class Log:
    """Views, carts and purchases, sorted by session and then by time."""

    items: Array
    kinds: Array
    times: Array
    chosen: Array
    """Whether it is a purchase, or a cart that was not taken back."""
    lengths: Array
    """By session, in the order in which they started."""
    ages: Array
    """By session, the share of sessions that started later. Unlike a time, no stray date can skew it."""

    def only(self, sessions: Array) -> "Log":
        kept, ages = np.repeat(sessions, self.lengths), self.ages[sessions]
        ages = ages - ages.min(initial=1)
        return Log(
            self.items[kept],
            self.kinds[kept],
            self.times[kept],
            self.chosen[kept],
            self.lengths[sessions],
            ages,
        )

    @property
    def sessions(self) -> Array:
        """By event, its session."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @property
    def firsts(self) -> Array:
        """By session, the position of its first event."""
        firsts: Array = np.cumsum(self.lengths) - self.lengths
        return firsts

    @property
    def starts(self) -> Array:
        """By session, when it started."""
        starts: Array = self.times[self.firsts]
        return starts

    @property
    def novel(self) -> Array:
        """By event, whether its product is new to the session."""
        return self.among_first(np.ones(len(self.items), bool))

    def among_first(self, events: Array) -> Array:
        """By event, whether it is the first of those `events` with its session and its product."""
        keys = np.where(events, self.sessions.astype(np.int64) << 32 | self.items, -1)
        first: Array = pl.Series(keys).is_first_distinct().to_numpy() & events
        return first

    def recency(self, half_life: float) -> Array:
        """By event, a weight that halves with each such share of sessions that started later."""
        weights: Array = (0.5 ** (self.ages / half_life)).astype(np.float32)[self.sessions]
        return weights

    def per_average_product(self, weights: Array, products: int) -> Array:
        """By product, the summed weights of its events, against the average product's."""
        sums = np.bincount(self.items, weights, products)
        shares: Array = sums * products / max(sums.sum(), 1e-9)
        return shares

    def upcoming(self, wanted: Array, sessions: Array, steps: Array) -> Array:
        """The product of each session's next `wanted` event after that many steps, or 0."""
        positions, firsts = np.append(np.flatnonzero(wanted), len(wanted)), self.firsts[sessions]
        found = positions[np.searchsorted(positions, firsts + steps)]
        return np.where(found < firsts + self.lengths[sessions], np.append(self.items, 0)[found], 0)

    def targets(self, sessions: Array, steps: Array) -> Array:
        """By case and target, the product that came after that many steps of its session."""
        kinds = self.kinds == VIEW, self.kinds == PURCHASE, self.novel
        return np.column_stack([self.upcoming(wanted, sessions, steps) for wanted in kinds])
