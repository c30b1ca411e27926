"""How often `compare` names a winner when it is run every day, with and without a real difference.

    uv run python -m benchmarks.holdout

Each simulated shop's sessions are dealt to the arms many times over, and each deal is one experiment.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from facetstream.arrays import Array
from facetstream.operations.comparison import DECIDING, MEASURES, overall_leader, rows_of, terms_of
from facetstream.operations.sequential import judge

PAGES = {"product": 1.0, "results": 0.5, "home": 0.4, "cart": 0.15}
MARKETS = {None: 0.7, "se": 0.25, "fr": 0.05}
CONVERSION = 0.03


@dataclass(frozen=True)
class Scenario:
    lift: float = 0
    """How much more often the model's sessions buy."""
    share: float = 0.1
    amounts: Literal["lognormal", "Pareto"] = "lognormal"
    daily: int = 1000
    days: int = 180


class Winners(NamedTuple):
    """By experiment and day: 1 where the model is named, -1 where the holdout is, and otherwise 0."""

    overall: Array
    anywhere: Array
    """True where any line of the report names one."""
    single_look: Array
    """True where an ordinary 95% interval of conversion or revenue leaves out zero."""


def shoppers(scenario: Scenario, random: np.random.Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What the same sessions would do with the model, and in the holdout. They differ widely in zeal."""
    count = scenario.daily * scenario.days
    zeal, luck = random.gamma(1, size=count), random.random(count)
    # The Pareto amounts have no finite variance: a few orders make up much of the revenue.
    heavy = scenario.amounts == "Pareto"
    amounts = 20 * (1 + random.pareto(1.5, count)) if heavy else random.lognormal(3.6, 1, count)
    pages = []
    for page, reach in PAGES.items():
        shown = random.geometric(0.3, count) * (random.random(count) < reach)
        clicked = random.binomial(shown, np.minimum(0.08 * zeal, 1))
        pages.append(
            pl.DataFrame({"number": np.arange(count), "page": page, "shown": shown, "clicked": clicked})
        )
    sessions = (
        pl.concat(pages)
        .filter(pl.col("shown") > 0)
        .group_by("number")
        .agg(pl.col("shown", "clicked").sum(), pages=pl.struct("page", "shown", "clicked"))
        .sort("number")
        .with_columns(market=pl.Series([*MARKETS]).gather(random.choice(3, count, p=[*MARKETS.values()])))
    )
    buys = [luck < CONVERSION * zeal * factor for factor in (1 + scenario.lift, 1)]
    model, holdout = (sessions.with_columns(bought=bought, revenue=bought * amounts) for bought in buys)
    return model, holdout


def daily_sums(sessions: pl.DataFrame, in_arm: Array, scenario: Scenario) -> Array:
    """By measure, experiment and day, the arm's sums so far."""
    numbers = sessions["number"].to_numpy()
    terms = np.hstack([terms_of(sessions, name) for name in MEASURES])
    starts = np.searchsorted(numbers, np.arange(scenario.days + 1) * scenario.daily)
    days = [in_arm[numbers[start:end]].T @ terms[start:end] for start, end in pairwise(starts)]
    return np.stack(np.split(np.stack(days, 1).cumsum(1), len(MEASURES), -1))


def experiments(scenario: Scenario, deals: int, random: np.random.Generator) -> Winners:
    model_rows, holdout_rows = (list(rows_of(arm)) for arm in shoppers(scenario, random))
    held_out = random.random((scenario.daily * scenario.days, deals), np.float32) < scenario.share
    served, judged = ~held_out, {}
    for row, other in zip(model_rows, holdout_rows, strict=True):
        sums = daily_sums(row.sessions, served, scenario), daily_sums(other.sessions, held_out, scenario)
        for name, model, holdout in zip(MEASURES, *sums, strict=True):
            judged[row.section, row.name, name] = judge(model, holdout, row.risk(name, len(model_rows)))
    deciding = [judged["all", "", name] for name in DECIDING]
    return Winners(
        overall_leader([one.leader for one in deciding], [one.difference.value for one in deciding]),
        np.any([one.leader for one in judged.values()], 0),
        np.any([abs(one.difference.value) > 1.96 * one.error for one in deciding], 0),
    )


def simulate(scenario: Scenario, shops: int, deals: int, seed: int = 0) -> Winners:
    random = np.random.default_rng(seed)
    runs = [experiments(scenario, deals, random) for _ in range(shops)]
    return Winners(*map(np.concatenate, zip(*runs, strict=True)))


def ever(named: Array) -> float:
    return float(named.any(axis=1).mean())


def main() -> None:
    print("| Holdout | Amounts | Overall verdict | Any line | Ordinary intervals |")
    for amounts in "lognormal", "Pareto":
        for share in 0.02, 0.1, 0.5:
            rates = map(ever, simulate(Scenario(share=share, amounts=amounts), shops=20, deals=100))
            print(f"| {share:.0%} | {amounts} |", *(f"{rate:.1%} |" for rate in rates), flush=True)
    print("\n| Holdout | More sessions buy | By day 30 | By day 90 | By day 180 | Wrong arm |")
    for scenario in Scenario(share=0.1), Scenario(share=0.5):
        for lift in 0.1, 0.2, 0.4:
            named = simulate(replace(scenario, lift=lift), shops=10, deals=100).overall
            power = [f"{ever(named[:, :day] > 0):.0%} |" for day in (30, 90, 180)]
            print(f"| {scenario.share:.0%} | {lift:.0%} |", *power, f"{ever(named < 0):.1%} |", flush=True)


if __name__ == "__main__":
    main()
