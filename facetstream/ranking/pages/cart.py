"""The cart: what goes with all that is in it."""

from facetstream.ranking.blends import scored
from facetstream.ranking.context import Context
from facetstream.ranking.scoring import Ranking, candidates_for, no_values
from facetstream.ranking.shelves import complements
from facetstream.schemas.settings import Settings


def rank(context: Context, settings: Settings) -> Ranking:
    candidates = candidates_for("cart", context)
    chances = scored("complements", context, candidates).of()
    return Ranking(*no_values(context), shelf=complements(context, candidates, chances))
