"""Intervals from resampling sessions, since the views of one session are not independent."""

import numpy as np
from pydantic import BaseModel

from facetstream.arrays import Array

_RESAMPLES = 1000
_MOST_UNITS = 4000  # Beyond this, sessions are resampled in fixed lots, which gives the same spread.


class Estimate(BaseModel):
    """A mean with its 95% interval."""

    value: float
    low: float
    high: float


class Bootstrap:
    def __init__(self, sessions: Array) -> None:
        """`sessions` gives each case's session."""
        self._units = np.unique(sessions, return_inverse=True)[1] % _MOST_UNITS
        count = int(self._units.max(initial=0)) + 1
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        self._draws = draws.astype(float)

    def mean(self, scores: Array) -> Estimate | None:
        """Of the scores that are not NaN, if there are any."""
        counted = ~np.isnan(scores)
        if not counted.any():
            return None
        units, count = self._units[counted], self._draws.shape[1]
        totals = self._draws @ np.bincount(units, scores[counted], count)
        cases = self._draws @ np.bincount(units, minlength=count)
        low, high = np.quantile(totals[cases > 0] / cases[cases > 0], [0.025, 0.975])
        return Estimate(value=round(scores[counted].mean(), 4), low=round(low, 4), high=round(high, 4))
