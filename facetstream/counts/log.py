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
    lengths: Array
    """By session, in the order in which they started."""
    ages: Array
    """By session, the share of sessions that started later. Unlike a time, no stray date can skew it."""

    def only(self, sessions: Array) -> "Log":
        kept, ages = np.repeat(sessions, self.lengths), self.ages[sessions]
        ages = ages - ages.min(initial=1)
        return Log(self.items[kept], self.kinds[kept], self.times[kept], self.lengths[sessions], ages)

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
        return pl.Series(self.sessions.astype(np.int64) << 32 | self.items).is_first_distinct().to_numpy()

    def upcoming(self, wanted: Array, sessions: Array, steps: Array) -> Array:
        """The product of each session's next `wanted` event after that many steps, or 0."""
        positions, firsts = np.append(np.flatnonzero(wanted), len(wanted)), self.firsts[sessions]
        found = positions[np.searchsorted(positions, firsts + steps)]
        return np.where(found < firsts + self.lengths[sessions], np.append(self.items, 0)[found], 0)

    def targets(self, sessions: Array, steps: Array) -> Array:
        """By case and target, the product that came after that many steps of its session."""
        kinds = self.kinds == VIEW, self.kinds == PURCHASE, self.novel
        return np.column_stack([self.upcoming(wanted, sessions, steps) for wanted in kinds])
