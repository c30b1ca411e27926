"""The products that sessions lately start with."""

from facetstream.counts.tables import LATEST_OPENINGS, OPENINGS
from facetstream.ranking.candidates import Proposals, Source, favourites
from facetstream.ranking.context import Context


def trending(context: Context) -> Proposals:
    return favourites(context, context.pages.trending, [OPENINGS, LATEST_OPENINGS], worth=0.5)


SOURCES = [Source(trending, pages=("home",))]
