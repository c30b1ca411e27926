"""What is counted from the log, by product and by value."""

from typing import NamedTuple

from facetstream.arrays import Array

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
