"""Intervals that hold however often they are looked at, for a ratio of two sums over sessions.

They are the asymptotic confidence sequence of Waudby-Smith and others (2023). Everything here takes sums,
with any leading axes, so that a simulation judges thousands of looks with the code that judges one.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array

# Evidence is counted in sessions with a click or a sale to expect in the smaller arm.
_FEWEST = 10  # Below this, no normal approximation holds.
_SCALE = 25  # Makes the intervals tightest, for their sessions, at a few hundred.
_POWER = NormalDist().inv_cdf(0.8)


def terms(above: Array, below: Array) -> Array:
    """For each session, what it adds to an arm's sums, from its share above the ratio's line and below."""
    return np.stack([above, below, above**2, above * below, below**2, above != 0, np.ones_like(above)], -1)


class Interval(NamedTuple):
    value: Array
    margin: Array


class Judgement(NamedTuple):
    model: Interval
    holdout: Interval
    difference: Interval
    error: Array
    """The difference's standard error."""
    evidence: Array
    """0 where an arm has nothing to measure."""

    @property
    def leader(self) -> Array:
        """1 where the model is ahead, -1 where the holdout is, and otherwise 0."""
        value, margin = self.difference
        return np.where((self.evidence >= _FEWEST) & (abs(value) > margin), np.sign(value), 0)

    def is_within(self, bound: float) -> bool:
        return bool(self.evidence >= _FEWEST and abs(self.difference.value) + self.difference.margin <= bound)


def judge(model: Array, holdout: Array, risk: float) -> Judgement:
    """From each arm's summed `terms`. `risk` is the chance that an interval ever misses the truth."""
    (ours, our_error), (theirs, their_error), (_, joint_error) = map(
        _ratio, [model, holdout, model + holdout]
    )
    sessions = np.maximum(model[..., -1], 1), np.maximum(holdout[..., -1], 1)
    share = sessions[0] / (sessions[0] + sessions[1])
    # A small arm that has yet to see a large order understates its own variance, and one that has seen the
    # largest has more than both arms together suggest. The larger of the two errors is safe in both cases.
    error = np.maximum(np.hypot(our_error, their_error), joint_error / np.sqrt(share * (1 - share)))
    evidence = (model + holdout)[..., -2] * np.minimum(share, 1 - share)
    evidence = evidence * ((model[..., 1] > 0) & (holdout[..., 1] > 0))
    return Judgement(
        Interval(ours, our_error * _errors_wide(model[..., -2], risk)),
        Interval(theirs, their_error * _errors_wide(holdout[..., -2], risk)),
        Interval(ours - theirs, error * _errors_wide(evidence, risk)),
        error,
        evidence,
    )


def growth_needed(judgement: Judgement, sought: float, risk: float) -> float:
    """How many times as many sessions would show a difference of that size at least four times in five."""
    growth = max(1.1, _FEWEST / float(judgement.evidence))
    # An error shrinks with the root of the sessions.
    while sought and (
        (_errors_wide(judgement.evidence * growth, risk) + _POWER) * judgement.error
        > sought * math.sqrt(growth)
    ):
        growth *= 1.02
    return growth


def _errors_wide(evidence: Array, risk: float) -> Array:
    """What takes the place of the 1.96 of a single look: the boundary of a normal mixture."""
    time = np.maximum(evidence, 1) / _SCALE
    wide: Array = np.sqrt((1 + 1 / time) * (np.log1p(time) - 2 * math.log(risk)))
    return wide


def _ratio(sums: Array) -> tuple[Array, Array]:
    """With its standard error by the delta method, since the views of one session are not independent."""
    above, below, above_squared, product, below_squared, _, sessions = np.moveaxis(sums, -1, 0)
    below = np.maximum(below, 1)
    ratio = above / below
    squares = np.maximum(above_squared - 2 * ratio * product + ratio**2 * below_squared, 0)
    return ratio, np.sqrt(squares * sessions / np.maximum(sessions - 1, 1)) / below
