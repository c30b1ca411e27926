"""The home page: picks and filters, from what is trending and from the session's taste."""

import numpy as np

from facetstream.arrays import Array
from facetstream.counts.tables import LATEST_OPENINGS, LATEST_VIEWS, OPENINGS, RECENT_VIEWS
from facetstream.ranking.blends import as_on_product_page, scored
from facetstream.ranking.context import Context
from facetstream.ranking.scoring import Ranking, candidates_for, score_values
from facetstream.ranking.shelves import picks
from facetstream.schemas.settings import Settings

_TIES = np.float32(1e-3)


def rank(context: Context, settings: Settings) -> Ranking:
    candidates = candidates_for("home", context)
    chances = scored("picks", context, candidates).of()
    if not context.learning:
        chances = np.where(
            context.strangers[:, None], _trend(context, candidates.items) + _TIES * chances, chances
        )
    shelf = picks(context, candidates, chances)
    return Ranking(*score_values(context, context.once(as_on_product_page, candidates)), shelf=shelf)


def _trend(context: Context, items: Array) -> Array:
    """Frozen counts give a blend just one example of a first visit, so it cannot learn how to weigh them."""
    openings = context.pages.products.take(items, 0, mode="clip")[..., [OPENINGS, LATEST_OPENINGS]].mean(2)
    views = context.counts.products[items][..., [RECENT_VIEWS, LATEST_VIEWS]].mean(2)
    shares: Array = (2 * openings + views) / np.float32(3 * context.model.catalog.trained)
    return shares
