"""The model against the holdout, with 95% intervals over sessions."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from facetstream.arrays import Array
from facetstream.evaluation.bootstrap import Estimate
from facetstream.schemas.errors import UserError

_INTERVAL, _POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)
_FEWEST = 10  # Sessions with a click or a sale to expect in the smaller arm, before a normal interval holds.
# Each is the sum of one column over the sum of another.
_MEASURES = {
    "click_through": ("clicked", "shown"),
    "conversion": ("bought", "one"),
    "revenue": ("revenue", "one"),
}

Verdict = Literal["model", "holdout", "level", "undecided", "no data"]


class Measure(BaseModel):
    model: Estimate
    holdout: Estimate
    difference: Estimate
    """The model's less the holdout's."""
    verdict: Verdict
    more_sessions: int | None = None
    """While undecided, in both arms together, at today's split."""


class Comparison(BaseModel):
    sessions: dict[str, int]
    left_out: int
    """Sessions that were answered outside the holdout, or by both arms."""
    measures: dict[str, Measure]


def compare(outcomes: pl.DataFrame, lift: float) -> Comparison:
    """`lift` is the smallest relative difference that matters."""
    arms = {name: outcomes.filter(arm=name).with_columns(one=1) for name in ("model", "holdout")}
    sessions = {name: len(arm) for name, arm in arms.items()}
    if min(sessions.values()) < 2:
        raise UserError(
            f"The model answered {sessions['model']:,} sessions of a holdout, and the holdout "
            f"{sessions['holdout']:,}. Run every worker with --set holdout.share=0.1, and compare later."
        )
    measures = {
        name: measure(*(arm.select(columns).cast(pl.Float64).to_numpy() for arm in arms.values()), lift=lift)
        for name, columns in _MEASURES.items()
    }
    return Comparison(sessions=sessions, left_out=len(outcomes) - sum(sessions.values()), measures=measures)


def measure(model: Array, holdout: Array, *, lift: float) -> Measure:
    """Each arm has a row for each session: what it adds above the ratio's line, and below it."""
    (ours, our_error), (theirs, their_error) = _ratio(model), _ratio(holdout)
    error, sessions = math.hypot(our_error, their_error), len(model) + len(holdout)
    difference, matters = _estimate(ours - theirs, error), lift * abs(theirs or ours)
    expected = (np.count_nonzero(model[:, 0]) + np.count_nonzero(holdout[:, 0])) / sessions
    expected *= min(len(model), len(holdout))
    verdict: Verdict = "undecided" if expected else "no data"
    if expected >= _FEWEST:
        if difference.low > 0 or difference.high < 0:
            verdict = "model" if difference.low > 0 else "holdout"
        elif -matters <= difference.low and difference.high <= matters:
            verdict = "level"
    more = None
    if verdict == "undecided":
        # An error shrinks with the root of the sessions.
        sought = max(abs(difference.value), matters)
        growth = max(((_INTERVAL + _POWER) * error / sought) ** 2 if sought else 2, _FEWEST / expected)
        more = math.ceil(sessions * (growth - 1))
    return Measure(
        model=_estimate(ours, our_error),
        holdout=_estimate(theirs, their_error),
        difference=difference,
        verdict=verdict,
        more_sessions=more,
    )


def _ratio(rows: Array) -> tuple[float, float]:
    """With its standard error by the delta method, since the views of one session are not independent."""
    above, below = rows.T
    if not below.any():
        return 0.0, 0.0
    ratio = above.sum() / below.sum()
    return float(ratio), float((above - ratio * below).std(ddof=1) / below.mean() / math.sqrt(len(rows)))


def _estimate(value: float, error: float) -> Estimate:
    return Estimate(value=value, low=value - _INTERVAL * error, high=value + _INTERVAL * error)
