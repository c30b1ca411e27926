"""The product page: filters for what comes next, and a pool of alternatives to the pivot."""

import numpy as np

from facetstream.models.ex3.explain.headings import Pool
from facetstream.ranking.context import Context
from facetstream.ranking.pool import most_relevant
from facetstream.ranking.scoring import Ranking, score_products, score_values
from facetstream.ranking.similarity import similar
from facetstream.schemas.settings import Settings
from facetstream.state.histories import ALTERNATIVE

_SPARE = 15  # Beyond the places in the groups, so that each heading finds members.
_MOST = 63  # A set of them is the bits of one integer.


def rank(context: Context, settings: Settings) -> Ranking:
    products = score_products(context)
    chances = np.ascontiguousarray(products.chances[:, ALTERNATIVE, : products.numbers.shape[1]])
    size = min(_MOST, settings.groups.count * settings.groups.size + _SPARE)
    items, relevance = most_relevant(context, products.numbers, chances, size)
    return Ranking(*score_values(context, products), Pool(items, relevance, similar(context, items)))
