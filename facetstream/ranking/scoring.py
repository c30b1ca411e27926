"""Candidates, their features and their scores."""

from typing import Any, NamedTuple

from facetstream.arrays import Array
from facetstream.discovery import modules_in
from facetstream.models.blend_inputs import blend_inputs
from facetstream.models.ex3.explain.headings import Pool
from facetstream.ranking.blends import BLENDS
from facetstream.ranking.candidates import Source, gather
from facetstream.ranking.context import Context
from facetstream.ranking.shortlist import EVIDENCE, shortlist_values

modules_in("facetstream.ranking.features")
_SOURCES: list[Source] = [module.SOURCE for module in modules_in("facetstream.ranking.sources")]


class Scored(NamedTuple):
    """Products or values, padded with zeros."""

    numbers: Array
    features: Array
    """By [request, entry, feature]."""
    chances: Array
    """By [request, target, entry]."""


class Ranking(NamedTuple):
    """All that a page's answers are made from."""

    values: Scored
    familiar: Array
    """By request and value, whether the session has met it."""
    pool: Pool | None = None


def scored(blend: str, context: Context, entries: Any, numbers: Array) -> Scored:
    features = BLENDS[blend].compute(context.model.manifest.features[blend], context, entries, numbers)
    return Scored(numbers, features, context.model.runtime.run(blend, *blend_inputs(features))[0])


def score_products(context: Context) -> Scored:
    candidates = gather(context, [source for source in _SOURCES if "product" in source.pages])
    return scored("candidates", context, candidates, candidates.items)


def score_values(context: Context, products: Scored) -> tuple[Scored, Array]:
    """Also, whether the session has met each."""
    shortlist = shortlist_values(context, products.numbers, products.chances)
    return scored("values", context, shortlist, shortlist.values), shortlist.evidence[
        EVIDENCE.index("times")
    ] > 0
