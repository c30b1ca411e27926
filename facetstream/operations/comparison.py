"""The model against the holdout: overall, on each page and in each market."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel

from facetstream.arrays import Array
from facetstream.evaluation.bootstrap import Estimate
from facetstream.operations.sequential import Interval, Judgement, growth_needed, judge, terms
from facetstream.schemas.errors import UserError

ARMS = "model", "holdout"
BASE_MARKET = "(base)"
# Each is the sum of one column over the sum of another.
MEASURES = {
    "click_through": (pl.col("clicked"), pl.col("shown")),
    "conversion": (pl.col("bought"), pl.repeat(1, pl.len())),
    "revenue": (pl.col("revenue"), pl.repeat(1, pl.len())),
}
DECIDING = "conversion", "revenue"
# The chances of ever naming a false winner add up to one in twenty for the whole report.
_RISK_OF_EACH_DECIDING, _RISK_OF_THE_REST = 0.02, 0.01

Verdict = Literal["model", "holdout", "level", "undecided", "no data"]
_LEADERS: dict[int, Verdict] = {1: "model", -1: "holdout"}


class Measure(BaseModel):
    model: Estimate
    holdout: Estimate
    difference: Estimate
    """The model's less the holdout's."""
    verdict: Verdict
    more_sessions: int | None = None
    """While undecided, in both arms together, at today's split."""


class Part(BaseModel):
    sessions: dict[str, int]
    measures: dict[str, Measure]


class Comparison(Part):
    verdict: Verdict
    """From the conversion and the revenue of all sessions, and nothing else."""
    left_out: int
    """Sessions that were answered outside the holdout, or by both arms."""
    pages: dict[str, Part]
    """The sessions that got an answer for the page, and their clicks on those answers."""
    markets: dict[str, Part]
    """The sessions that began in the market. Empty if no answer names one."""


class Row(NamedTuple):
    section: Literal["all", "pages", "markets"]
    name: str
    sessions: pl.DataFrame

    def risk(self, measure: str, rows: int) -> float:
        if self.section == "all" and measure in DECIDING:
            return _RISK_OF_EACH_DECIDING
        return _RISK_OF_THE_REST / (rows * len(MEASURES) - len(DECIDING))


def compare(outcomes: pl.DataFrame, lift: float) -> Comparison:
    """Of `session_outcomes`. `lift` is the smallest relative difference that matters."""
    in_arms = outcomes.filter(pl.col("arm").is_in(ARMS))
    if min(sessions := [len(in_arms.filter(arm=arm)) for arm in ARMS]) < 2:
        raise UserError(
            f"The model answered {sessions[0]:,} sessions of a holdout, and the holdout {sessions[1]:,}. "
            "Run `serve` or every worker with --set holdout.share=0.1, and compare later."
        )
    rows = list(rows_of(in_arms))
    parts: dict[str, dict[str, Part]] = {"pages": {}, "markets": {}}
    for row in rows[1:]:
        parts[row.section][row.name] = _part(row, len(rows), lift)
    whole = _part(rows[0], len(rows), lift)
    verdict = _overall([whole.measures[name] for name in DECIDING])
    return Comparison(**dict(whole), **parts, verdict=verdict, left_out=len(outcomes) - len(in_arms))


def rows_of(outcomes: pl.DataFrame) -> Iterator[Row]:
    """The first has all sessions."""
    yield Row("all", "", outcomes)
    pages = outcomes.drop("shown", "clicked").explode("pages", empty_as_null=False).unnest("pages")
    for (page,), sessions in sorted(pages.partition_by("page", as_dict=True).items()):
        yield Row("pages", page, sessions)
    if outcomes["market"].is_not_null().any():
        markets = outcomes.with_columns(pl.col("market").fill_null(BASE_MARKET))
        for (market,), sessions in sorted(markets.partition_by("market", as_dict=True).items()):
            yield Row("markets", market, sessions)


def terms_of(sessions: pl.DataFrame, measure: str) -> Array:
    above, below = MEASURES[measure]
    return terms(*sessions.select(above=above, below=below).cast(pl.Float64).to_numpy().T)


def overall_leader(leaders: Sequence[Array], differences: Sequence[Array]) -> Array:
    """An arm that is ahead on one deciding measure, and does not trail on the other even by chance."""
    leader = np.sign(np.sum(leaders, axis=0))
    return np.where((leader * np.array(differences) >= 0).all(axis=0), leader, 0)


def measure(model: Array, holdout: Array, *, lift: float, risk: float) -> Measure:
    """From each arm's summed terms."""
    judged = judge(model, holdout, risk)
    matters = lift * abs(float(judged.holdout.value or judged.model.value))
    verdict, more = _verdict(judged, matters), None
    if verdict == "undecided":
        growth = growth_needed(judged, max(abs(float(judged.difference.value)), matters), risk)
        more = math.ceil((model[-1] + holdout[-1]) * (growth - 1))
    return Measure(
        model=_estimate(judged.model),
        holdout=_estimate(judged.holdout),
        difference=_estimate(judged.difference) if judged.evidence else Estimate(value=0, low=0, high=0),
        verdict=verdict,
        more_sessions=more,
    )


def _part(row: Row, rows: int, lift: float) -> Part:
    arms = {arm: row.sessions.filter(arm=arm) for arm in ARMS}
    measures = {
        name: measure(
            *(terms_of(arm, name).sum(axis=0) for arm in arms.values()), lift=lift, risk=row.risk(name, rows)
        )
        for name in MEASURES
    }
    return Part(sessions={name: len(arm) for name, arm in arms.items()}, measures=measures)


def _verdict(judged: Judgement, matters: float) -> Verdict:
    if not judged.evidence:
        return "no data"
    return _LEADERS.get(int(judged.leader), "level" if judged.is_within(matters) else "undecided")


def _overall(deciding: list[Measure]) -> Verdict:
    if not (measured := [one for one in deciding if one.verdict != "no data"]):
        return "no data"
    leaders = [np.array((one.verdict == "model") - (one.verdict == "holdout")) for one in measured]
    leader = overall_leader(leaders, [np.array(one.difference.value) for one in measured])
    level = all(one.verdict == "level" for one in measured)
    return _LEADERS.get(int(leader), "level" if level else "undecided")


def _estimate(interval: Interval) -> Estimate:
    value, margin = map(float, interval)
    return Estimate(value=value, low=value - margin, high=value + margin)
