"""From a page's scores to its filters and groups."""

import numpy as np

from facetstream.answers.filters import Filters, choose_filters
from facetstream.answers.naming import Naming
from facetstream.answers.phrases import Phrases
from facetstream.counts.tables import COMMONNESS
from facetstream.models.ex3.explain.groups import Groups, fill_groups, no_groups
from facetstream.models.ex3.explain.headings import (
    GroupLimits,
    Headings,
    HeadingTables,
    Pool,
    choose_headings,
)
from facetstream.ranking.context import Context
from facetstream.ranking.scoring import Ranking
from facetstream.schemas.settings.rules import Rules
from facetstream.schemas.settings.serving import GroupSettings

_LEAST_CHANCE = np.float32(1e-9)


def filters_of(context: Context, ranking: Ranking, rules: Rules) -> Filters:
    model, values = context.model, ranking.values
    targets = 2 if model.manifest.learned.purchases else 1
    chances, familiar = (
        context.campaign.boosted_values(values.numbers, values.chances + _LEAST_CHANCE),
        ranking.familiar & rules.discovery,
    )
    return choose_filters(values.numbers, chances, familiar, model.catalog.vocabulary.leaves, targets)


def groups_of(context: Context, pool: Pool | None, phrases: Phrases, settings: GroupSettings) -> Groups:
    if pool is None:
        return no_groups(len(context), 1, 1)
    return fill_groups(pool, headings_of(context, pool, phrases, settings), settings)


def naming_of(context: Context, ranking: Ranking, groups: Groups, *, pinning: bool) -> Naming:
    shelf, results = ranking.shelf, context.requests.results
    products = [groups.items, *([shelf.items] if shelf else []), *([results.data] if ranking.order else [])]
    pins = context.campaign.pins if pinning else {}
    return Naming(context.assortment.market, pins, products, shelf.because if shelf else groups.items[:0])


def headings_of(context: Context, pool: Pool, phrases: Phrases, settings: GroupSettings) -> Headings:
    vocabulary, assortment = context.model.catalog.vocabulary, context.assortment
    tables = HeadingTables(
        by_product=context.values,
        attributes=vocabulary.attributes,
        leaves=vocabulary.leaves,
        ranks=vocabulary.ranks,
        commonness=context.counts.values[:, COMMONNESS],
        showable=assortment.showable,
        nameable=assortment.values,
        texts=phrases.texts,
        meanings=phrases.meanings,
        attribute_count=phrases.attribute_count,
    )
    limits = GroupLimits(settings.count, settings.size, settings.repeats, settings.utility == "balanced")
    return choose_headings(context.requests.pivots, pool, context.model.neighbours, tables, limits)
