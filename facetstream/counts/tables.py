"""What is counted from the log, by product and by value."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged

# Columns of `Counts.products`. The first three are views per average product, with ever shorter memory.
VIEWS, RECENT_VIEWS, LATEST_VIEWS, PURCHASES, EVIDENCE, RETURNS = range(6)
# Columns of `Counts.values`. The first three are shares of views or purchases that had the value.
VIEWED, RECENTLY_VIEWED, BOUGHT, STICKINESS, ATTRIBUTE_STICKINESS, COMMONNESS = range(6)


class Counts(NamedTuple):
    """A product or value that came after training has zeros here."""

    products: Array
    values: Array
    leaders: Array
    """By value, its most viewed products. Row 0 has the shop's."""
    leader_shares: Array
    """Each leader's share of the value's views."""
    rules: Array
    """By value, the other values that most often follow it."""
    rule_lifts: Array
    """How much likelier than usual each of those is then."""
    popular_values: Array


# Columns of `PageCounts.products`. The first four are per average product: how often it is a session's first
# product and how often it is put in a basket, each with a long and a short memory. Then plain counts: its
# baskets, and how often it was picked from results against how often its places there would suggest. Last,
# the share of its orders that also had a product that reads like it.
OPENINGS, LATEST_OPENINGS, CHOSEN, LATEST_CHOSEN, BASKETS, PICKED, EXPECTED, WITH_TWIN = range(8)
# Columns of `PageCounts.values`: the shares of filters that were this value and that were of its attribute,
# and the share of a category's orders that had two of its products.
APPLIED, ATTRIBUTE_APPLIED, TWICE = range(3)
# Columns of `Companions.signals`: the share of the product's baskets that had the companion, the cosine of
# their baskets, and the numbers of sessions and of orders that had both.
SHARE, COSINE, TOGETHER, ORDERED = range(4)


class Companions(NamedTuple):
    """The products that share baskets with a product or with a category, best first."""

    by_product: Ragged
    by_value: Ragged
    """On the same data."""
    signals: Array
    """By place in that data."""


class PageCounts(NamedTuple):
    """For results, the cart and home. A last row stands for whatever came after training."""

    products: Array
    values: Array
    companions: Companions
    trending: Array
    """The products that sessions lately start with."""
    best_sellers: Array

    @classmethod
    def none(cls, popular: Array) -> "PageCounts":
        """Where only the most popular products are known."""
        nothing = Ragged.of_lists([[]])
        companions = Companions(nothing, nothing, np.zeros((0, ORDERED + 1), np.float32))
        products, values = (np.zeros((1, last + 1), np.float32) for last in (WITH_TWIN, TWICE))
        return cls(products, values, companions, popular, popular)
