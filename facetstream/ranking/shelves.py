"""Lists of ten products, each with a true reason: complements, and picks."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of, span_of
from facetstream.counts.live import WITH
from facetstream.counts.tables import (
    CHOSEN,
    ORDERED,
    RECENT_VIEWS,
    TOGETHER,
    TWICE,
    WITH_TWIN,
    Companions,
    PageCounts,
)
from facetstream.ranking.candidates import Candidates, indexed, place_of
from facetstream.ranking.context import RECENT, Context
from facetstream.ranking.lately import COUNT, FOUND, FROM, HOW, Lately
from facetstream.ranking.partners import AT, OWN, STEP, WAY, partners
from facetstream.ranking.pool import rule_out
from facetstream.ranking.requests import PAGE_NAMES
from facetstream.ranking.similarity import Kinds, category_of, is_like, kinds

SHELF = 10
OTHER, POPULAR, WITH_SIMILAR, CHOSEN_WITH, BOUGHT_WITH, LIKE_VIEWED, VIEWED = range(7)
OFTEN = 3
"""So many sessions make "often" true, and say nothing of any one shopper."""
OFTEN_TWICE = 0.15
"""Where this share of orders have two products of a kind, one goes with another."""
SAME_KIND, REPETITION = 4, 0.85
"""After so many picks of one category, each further one counts for so much of the one before."""


class Shelf(NamedTuple):
    """By [request, place], best first and padded with zeros."""

    items: Array
    scores: Array
    reasons: Array
    because: Array
    """The product that a complement was often chosen with, or 0."""


def complements(context: Context, candidates: Candidates, chances: Array) -> Shelf:
    requests, learned = context.requests, context.model.manifest.learned
    scores = _offered(context, candidates, chances)
    scores = without_substitutes(
        requests.baskets, candidates.items, scores, context.pages, context.once(kinds)
    )
    items, scores = arranged(candidates.items, scores, np.zeros_like(candidates.items))
    if PAGE_NAMES[requests.pages[0]] == "cart":  # On the product page, pins go into the groups.
        items, scores = _with_pins(context, items, scores)
    because, together, ordered, with_similar = linked(
        context.once(partners), requests.baskets, context.pages.companions, chosen := indexed(items, scores)
    )
    if context.learning:
        lately = lately_linked(context.lately, requests.baskets, chosen)
        fresh = (together < OFTEN) & (lately > 0)
        because, together = np.where(fresh, lately, because), np.where(fresh, OFTEN, together)
    bought = (ordered >= OFTEN) & bool(learned.purchases or learned.co_purchases)
    reasons = np.where(with_similar, WITH_SIMILAR, _popular(context, items))
    reasons = np.where(together >= OFTEN, np.where(bought, BOUGHT_WITH, CHOSEN_WITH), reasons)
    return Shelf(items, scores, reasons, because * (together >= OFTEN))


def no_complements(context: Context) -> Shelf:
    items = np.zeros((len(context), SHELF), np.int32)
    return Shelf(items, items.astype(np.float32), items.astype(np.int64), items)


def picks(context: Context, candidates: Candidates, chances: Array) -> Shelf:
    # What is trending is as varied as the shop's visitors are. One session's taste is not.
    leaves = leaves_of(candidates.items, context.once(kinds)) * ~context.strangers[:, None]
    items, scores = arranged(candidates.items, _offered(context, candidates, chances), leaves)
    items, scores = _with_pins(context, items, scores)
    reasons = np.maximum(_popular(context, items), as_met(context.recent, items, context.once(kinds)))
    return Shelf(items, scores, reasons, 0 * items)


def _offered(context: Context, candidates: Candidates, chances: Array) -> Array:
    scores = (chances + np.float32(1e-9)) * context.assortment.products[candidates.items]
    scores = context.campaign.boosted(candidates.items, scores)
    return without_owned(context.requests.ruled_out, candidates.items, scores)


def _with_pins(context: Context, items: Array, scores: Array) -> tuple[Array, Array]:
    if not context.campaign.pins:
        return items, scores
    owned = [context.requests.ruled_out.row(i).tolist() for i in range(len(context))]
    return context.campaign.with_pins(items, scores, owned)


def _popular(context: Context, items: Array) -> Array:
    chosen = context.pages.products[np.minimum(items, len(context.pages.products) - 1), CHOSEN]
    return np.where(np.maximum(chosen, context.counts.products[items, RECENT_VIEWS]) > 1, POPULAR, OTHER)


@kernel
def without_owned(ruled_out: Ragged, items: Array, scores: Array) -> Array:
    scores = scores.copy()
    for i in range(len(items)):
        rule_out(row_of(ruled_out, i), items[i], scores[i])
    return scores


@kernel
def without_substitutes(
    baskets: Ragged, items: Array, scores: Array, pages: PageCounts, kinds: Kinds
) -> Array:
    """A product like one in the basket stays only if shoppers buy two such."""
    scores = scores.copy()
    for i in range(len(items)):
        for product in row_of(baskets, i):
            category = category_of(product, kinds)
            if category:
                twice = pages.values[min(category, len(pages.values) - 1), TWICE] >= OFTEN_TWICE
            else:
                twice = pages.products[min(product, len(pages.products) - 1), WITH_TWIN] >= OFTEN_TWICE
            for c, item in enumerate(items[i]):
                doubtful = scores[i, c] > 0 and not twice and is_like(product, category, item, kinds)
                if item == product or (doubtful and not _often_ordered(product, item, pages.companions)):
                    scores[i, c] = 0
    return scores


@inner
def _often_ordered(product: int, item: int, companions: Companions) -> bool:
    start, end = span_of(companions.by_product, product)
    for at in range(start, end):
        if companions.by_product.data[at] == item:
            return bool(companions.signals[at, ORDERED] >= OFTEN)
    return False


@kernel
def leaves_of(items: Array, kinds: Kinds) -> Array:
    leaves = np.empty_like(items)
    for i in range(len(items)):
        for c, item in enumerate(items[i]):
            leaves[i, c] = kinds.leaves[category_of(item, kinds)]
    return leaves


@kernel
def arranged(items: Array, scores: Array, leaves: Array) -> tuple[Array, Array]:
    """The best, and their scores, which are lowered where a category repeats."""
    scores = scores.copy()
    chosen, kept = np.zeros((len(scores), SHELF), np.int32), np.zeros((len(scores), SHELF), np.float32)
    used = np.empty(SHELF, np.int32)
    for i in range(len(scores)):
        for n in range(SHELF):
            best, same = scores[i].argmax(), 0
            if not scores[i, best]:
                break
            chosen[i, n], kept[i, n], used[n], scores[i, best] = (
                items[i, best],
                scores[i, best],
                leaves[i, best],
                0,
            )
            for leaf in used[: n + 1]:
                same += leaf == used[n]
            for c in range(scores.shape[1] if used[n] and same >= SAME_KIND else 0):
                scores[i, c] *= REPETITION if leaves[i, c] == used[n] else 1
    return chosen, kept


@kernel
def linked(found: Ragged, baskets: Ragged, companions: Companions, chosen: Candidates) -> Array:
    """For each: the basket's product that most sessions had it with, how many did, how many orders did,
    and whether it shared a basket with a similar product."""
    links = np.zeros((4, *chosen.items.shape), np.int32)
    for i in range(len(chosen.items)):
        for partner in row_of(found, i):
            signals = companions.signals[partner[AT]]
            place = place_of(companions.by_product.data[partner[AT]], chosen, i)
            if place >= 0 and partner[WAY] != OWN:
                links[3, i, place] = 1
            elif place >= 0 and signals[TOGETHER] > links[1, i, place]:
                links[0, i, place] = row_of(baskets, i)[partner[STEP]]
                links[1, i, place], links[2, i, place] = signals[TOGETHER], signals[ORDERED]
    return links


@kernel
def lately_linked(lately: Lately, baskets: Ragged, chosen: Candidates) -> Array:
    """For each, the basket's latest product that the stream has often had it with, or 0."""
    because = np.zeros(chosen.items.shape, np.int32)
    for i, (start, end) in enumerate(lately.finds.bounds):
        for at in range(end - 1, start - 1, -1):
            find = lately.finds.data[at]
            # A session counts 1 and then fades, so more than two takes three.
            often = find[HOW] == WITH and lately.signals[at, COUNT] > OFTEN - 0.99
            place = place_of(find[FOUND], chosen, i) if often else -1
            if place >= 0:
                because[i, place] = row_of(baskets, i)[find[FROM]]
    return because


@kernel
def as_met(recent: Ragged, items: Array, kinds: Kinds) -> Array:
    """Whether the session has met each, or lately one like it."""
    reasons = np.zeros(items.shape, np.int64)
    for i in range(len(items)):
        for step, product in enumerate(row_of(recent, i)):
            category = category_of(product, kinds)
            for c, item in enumerate(items[i]):
                if item == product:
                    reasons[i, c] = VIEWED
                elif step < RECENT and not reasons[i, c] and is_like(product, category, item, kinds):
                    reasons[i, c] = LIKE_VIEWED
    return reasons
