"""Sessions as arrays: the one form in which training and serving hand them to the models."""

from typing import NamedTuple

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged

VIEW, CART, PURCHASE = 1, 2, 3
KINDS = {"view": VIEW, "cart": CART, "purchase": PURCHASE}

# What is predicted: the next product viewed, the next one bought, and the next one new to the session.
JOURNEY, DECISION, ALTERNATIVE = range(3)
TARGETS = 3


class Histories(NamedTuple):
    """The views, carts and purchases of known products, oldest first."""

    items: Ragged
    kinds: Ragged
    anchors: Array
    """The pivot or, where there is none, the latest product."""
    pauses: Array
    """Seconds between the last two."""

    def take(self, chosen: Array | slice) -> "Histories":
        return Histories(
            self.items.take(chosen), self.kinds.take(chosen), self.anchors[chosen], self.pauses[chosen]
        )
