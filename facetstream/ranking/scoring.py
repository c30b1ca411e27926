"""Candidates, their features and their scores."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array, ranks_within
from facetstream.arrays.ragged import Ragged
from facetstream.discovery import modules_in
from facetstream.models.ex3.explain.headings import Pool
from facetstream.ranking.blends import Scored, as_on_product_page, scored
from facetstream.ranking.candidates import Candidates, Source, gather
from facetstream.ranking.context import Context
from facetstream.ranking.ordering import Ordering
from facetstream.ranking.shelves import Shelf, no_complements
from facetstream.ranking.shortlist import EVIDENCE, SHORTLIST, shortlist_values
from facetstream.schemas.event import Page

modules_in("facetstream.ranking.features")
_SOURCES: list[Source] = [
    one for module in modules_in("facetstream.ranking.sources") for one in module.SOURCES
]


class Ranking(NamedTuple):
    """All that a page's answers are made from."""

    values: Scored
    familiar: Array
    """By request and value, whether the session has met it."""
    pool: Pool | None = None
    shelf: Shelf | None = None
    """The picks on the home page, and elsewhere the complements."""
    order: Ordering | None = None


def candidates_for(page: str, context: Context) -> Candidates:
    return gather(
        context,
        [source for source in _SOURCES if page in source.pages and source.learning <= context.learning],
    )


def score_products(context: Context) -> Scored:
    return as_on_product_page(context, candidates_for("product", context))


def score_values(context: Context, products: Scored) -> tuple[Scored, Array]:
    """Also, whether the session has met each."""
    shortlist = shortlist_values(context, products.numbers, products.chances)
    return scored("values", context, shortlist), shortlist.evidence[EVIDENCE.index("times")] > 0


def nothing(context: Context, page: Page) -> Ranking:
    """No filters and no products, and results as the shop gave them."""
    results, order = context.requests.results, None
    if page == "results":
        owners, _ = results.flat()
        places = Ragged.of(ranks_within(owners).astype(np.int32), results.lengths)
        order = Ordering(places, np.zeros(len(owners), np.float32))
    return Ranking(*no_values(context), shelf=None if order else no_complements(context), order=order)


def no_values(context: Context) -> tuple[Scored, Array]:
    values = np.zeros((len(context), SHORTLIST), np.int32)
    chances = np.zeros((len(context), 2, SHORTLIST), np.float32)
    return Scored(values, chances[:0], chances), values > 0
