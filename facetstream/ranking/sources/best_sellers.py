"""The products that lately go into the most baskets."""

from facetstream.counts.tables import CHOSEN, LATEST_CHOSEN
from facetstream.ranking.candidates import Proposals, Source, favourites
from facetstream.ranking.context import Context


def best_sellers(context: Context) -> Proposals:
    return favourites(context, context.pages.best_sellers, [CHOSEN, LATEST_CHOSEN], worth=20)


SOURCES = [Source(best_sellers, pages=("cart",))]
