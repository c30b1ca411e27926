"""What the product page's blend makes of another page's candidates."""

from facetstream.arrays import Array
from facetstream.ranking.blends import PICKS, RESULTS, as_on_product_page
from facetstream.ranking.candidates import Candidates
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature
from facetstream.state.histories import ALTERNATIVE, JOURNEY


@RESULTS.register(viewed_next=Feature(0.5), new_next=Feature(0.5))
@PICKS.register(viewed_next=Feature(0.1), new_next=Feature(1))
def chances(context: Context, candidates: Candidates) -> list[Array]:
    products = context.once(as_on_product_page, candidates)
    return [products.of(JOURNEY), products.of(ALTERNATIVE)]
