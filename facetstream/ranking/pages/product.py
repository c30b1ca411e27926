"""The product page: filters for what comes next, alternatives to the pivot, and what goes with it."""

from facetstream.counts.live import WITH
from facetstream.models.ex3.explain.headings import Pool
from facetstream.ranking.context import Context
from facetstream.ranking.lately import HOW
from facetstream.ranking.partners import partners
from facetstream.ranking.pool import most_relevant
from facetstream.ranking.scoring import Ranking, candidates_for, score_products, score_values
from facetstream.ranking.shelves import Shelf, complements, no_complements
from facetstream.ranking.similarity import similar
from facetstream.schemas.settings import Settings
from facetstream.state.histories import ALTERNATIVE

_SPARE = 15  # Beyond the places in the groups, so that each heading finds members.
_MOST = 63  # A set of them is the bits of one integer.


def rank(context: Context, settings: Settings) -> Ranking:
    products = score_products(context)
    size = min(_MOST, settings.groups.count * settings.groups.size + _SPARE)
    items, relevance = most_relevant(context, products.numbers, products.of(ALTERNATIVE), size)
    pool = Pool(items, relevance, similar(context, items))
    return Ranking(*score_values(context, products), pool, _goes_with(context))


def _goes_with(context: Context) -> Shelf:
    """Only what baskets speak for, by their counts alone: a blend would double the cost of a view."""
    if not (
        len(context.once(partners).data) or (context.learning and WITH in context.lately.finds.data[:, HOW])
    ):
        return no_complements(context)
    candidates = candidates_for("goes with", context)
    return complements(context, candidates, candidates.worth / (1 + candidates.worth))
