"""EX3's experiments on Explain, by how often the next product is in a group."""

import argparse
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.quality.shop import ShopFolder, cell, row
from facetstream.answers.composing import headings_of
from facetstream.models.ex3.explain.assignment import solve_linear_program
from facetstream.ranking.pages import product
from facetstream.state.histories import ALTERNATIVE

SHAPES = [(5, 1), (3, 1), (8, 1), (5, 2), (5, 5)]
_EVERY_HEADING = 400


def fill_in_turn(utilities):
    chosen = np.zeros(utilities.shape, bool)
    for group, worth in enumerate(utilities.T):
        worth = worth * ~chosen.any(1)
        chosen[np.argsort(-worth)[: min(5, np.count_nonzero(worth))], group] = True
    return chosen


def integer_program(utilities):
    """The best five headings and their members, chosen at once."""
    (candidates, headings), chosen = np.nonzero(utilities), np.zeros(utilities.shape, bool)
    count, width = len(candidates), utilities.shape[1]
    if count:
        once, seats = (
            sparse.csr_array((np.ones(count), (rows, np.arange(count))), (size, count))
            for rows, size in zip((candidates, headings), utilities.shape, strict=True)
        )
        matrix = sparse.bmat([[once, None], [seats, -5 * sparse.eye(width)], [None, np.ones((1, width))]])
        found = milp(
            np.r_[-utilities[candidates, headings] / utilities.max(), np.zeros(width)],
            constraints=LinearConstraint(matrix, ub=np.r_[np.ones(len(utilities)), np.zeros(width), 5]),
            integrality=np.r_[np.zeros(count), np.ones(width)],
            bounds=Bounds(0, 1),
        )
        chosen[candidates, headings] = found.x[:count] > 0.5
    return chosen


def methods(shop, views, exact):
    """On the same utilities. The integer program is slow, so it runs on the first few views only."""
    recommender, random = shop.recommender(), np.random.default_rng(0)
    cases, settings = shop.scored(recommender).views.cases, recommender.settings
    cases = cases.take(random.permutation(np.flatnonzero(cases.targets[:, ALTERNATIVE]))[:views])
    context, targets = recommender.context(cases.requests), cases.targets[:, ALTERNATIVE]
    pool = product.rank(context, settings).pool
    greedy = headings_of(context, pool, recommender.phrases, settings.groups).utilities
    unlimited = settings.groups.model_copy(update={"count": _EVERY_HEADING, "repeats": _EVERY_HEADING})
    every = headings_of(context, pool, recommender.phrases, unlimited)
    every = [one[:, one.any(0)] for one in every.utilities]

    def outcome(solve, utilities):
        chosen = list(map(solve, utilities))
        hits = [
            target in items[one.any(1)]
            for target, items, one in zip(targets, pool.items, chosen, strict=False)
        ]
        return np.mean(hits), np.array(
            [worth[one].sum() for worth, one in zip(utilities, chosen, strict=True)]
        )

    outcomes = {
        "random headings": outcome(fill_in_turn, [random.permutation(one.T)[:5].T for one in every]),
        "greedy": outcome(fill_in_turn, greedy),
        "greedy headings, then the LP": outcome(lambda one: solve_linear_program(one, 5, 1), greedy),
    }
    optimum = outcome(integer_program, every[:exact])[1].sum()
    row(shop.name, f"hit rate on {len(targets):,} views", f"utility on {exact}, of the integer program's")
    for name, (hit, worth) in outcomes.items():
        row(name, f"{hit:.3f}", f"{worth[:exact].sum() / optimum:.1%}")
    row(
        "the 25 most relevant, ungrouped",
        f"{(pool.items[:, :25] == targets[:, None]).any(1).mean():.3f}",
        "-",
    )


def shapes(shop):
    row(shop.name, "hit rate", "different products shown")
    named = {
        f"D_grp {size}, D_div {repeats}": [f"size={size}", f"repeats={repeats}"] for size, repeats in SHAPES
    }
    for name, assignments in (named | {"published utility": ["utility=published"]}).items():
        scored = shop.scored(shop.recommender(serving=(f"groups.{one}" for one in assignments)))
        distinct = np.mean(
            [len(set(shown) - {0}) for shown in scored.offers["product"].alternatives.tolist()]
        )
        row(name, cell(scored.bootstraps["product"], scored.scores["alternatives_hit"]), f"{distinct:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    parser.add_argument("models", type=Path, help="where trained models are kept between runs")
    parser.add_argument("--views", type=int, default=4000)
    parser.add_argument("--exact", type=int, default=100)
    options = parser.parse_args()
    shop = ShopFolder(options.shop, options.models)
    methods(shop, options.views, options.exact)
    shapes(shop)


if __name__ == "__main__":
    main()
