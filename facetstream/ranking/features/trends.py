"""How often sessions lately start with a product, and how often it goes into a basket."""

from facetstream.arrays import Array
from facetstream.counts.tables import LATEST_CHOSEN
from facetstream.ranking.blends import COMPLEMENTS, PICKS
from facetstream.ranking.candidates import Candidates
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature


@PICKS.register(openings=Feature(1), latest_openings=Feature(1), chosen=Feature(), latest_chosen=Feature())
@COMPLEMENTS.register(
    openings=Feature(), latest_openings=Feature(), chosen=Feature(0.3), latest_chosen=Feature(0.3)
)
def trends(context: Context, candidates: Candidates) -> Array:
    """As shares of the shop's."""
    counted = context.pages.products.take(candidates.items, 0, mode="clip") / len(context.pages.products)
    shares: Array = counted.transpose(2, 0, 1)[: LATEST_CHOSEN + 1]
    return shares
