"""The home page: picks and filters, from what is trending and from the session's taste."""

from facetstream.ranking.blends import as_on_product_page, scored
from facetstream.ranking.context import Context
from facetstream.ranking.scoring import Ranking, candidates_for, score_values
from facetstream.ranking.shelves import picks
from facetstream.schemas.settings import Settings


def rank(context: Context, settings: Settings) -> Ranking:
    candidates = candidates_for("home", context)
    shelf = picks(context, candidates, scored("picks", context, candidates).of())
    return Ranking(*score_values(context, context.once(as_on_product_page, candidates)), shelf=shelf)
