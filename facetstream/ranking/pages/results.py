"""A page of results: the filters that narrow them, and that the shopper is likeliest to want."""

import numpy as np

from facetstream.arrays import Array
from facetstream.counts.tables import PURCHASES, RECENT_VIEWS
from facetstream.models.ex3.index import popularity_logits
from facetstream.ranking.context import Context
from facetstream.ranking.scoring import Ranking, Scored
from facetstream.ranking.shortlist import SHORTLIST
from facetstream.schemas.settings import Settings
from facetstream.state.histories import ALTERNATIVE

_ECHO = 1.5  # The logit that a result gains for each value that the whole session had.
_FOR_ALL = 0.25  # A value loses worth once fewer than this share of the results lack it.
_FEW = 3  # Views and purchases per average product, added to both so that a rate needs evidence.


def rank(context: Context, settings: Settings) -> Ranking:
    values, chances = (
        np.zeros((len(context), SHORTLIST), np.int32),
        np.zeros((len(context), 2, SHORTLIST), np.float32),
    )
    for i in range(len(context)):
        numbers, scores = _narrowing(context, i)
        kept = np.argsort(-scores.max(0), kind="stable")[: min(SHORTLIST, np.count_nonzero(scores[0]))]
        values[i, : len(kept)], chances[i, :, : len(kept)] = numbers[kept], scores[:, kept]
    return Ranking(Scored(values, chances[:0], chances), np.zeros(values.shape, bool))


def _narrowing(context: Context, i: int) -> tuple[Array, Array]:
    """Values, and for each target the chance that the product picked from the results has each."""
    requests, assortment, history = context.requests, context.assortment, context.histories.items.row(i)
    applied = requests.filters.row(i)
    results = (
        requests.results.row(i) if requests.has_results[i] else assortment.passing(applied, context.counts)
    )
    results = results[assortment.products[results]]
    owners, held = context.values.flat(results)
    _, firsts, places, holders = np.unique(held, return_index=True, return_inverse=True, return_counts=True)
    values = held[firsts]
    worth = np.minimum(1, (1 - holders / max(len(results), 1)) / _FOR_ALL) * assortment.showable[values]
    worth[np.isin(values, applied)] = 0
    counts = context.counts.products[results]
    logits = popularity_logits(counts[:, RECENT_VIEWS]) * (1 if len(history) else 2)
    if len(history):
        met = np.sort(context.values.flat(history)[1])
        shares = (met.searchsorted(values, "right") - met.searchsorted(values)) / (len(history) + 1)
        logits = logits + _ECHO * np.bincount(owners, shares[places], len(results))
        logits += (context.model.embeddings.products[results] * context.states[i, ALTERNATIVE]).sum(1)
    viewed = np.exp(logits - logits.max(initial=-np.inf))
    bought = viewed * (counts[:, PURCHASES] + _FEW) / (counts[:, RECENT_VIEWS] + _FEW)
    chances = [
        np.bincount(places, one[owners], len(values)) / max(one.sum(), 1e-30) for one in (viewed, bought)
    ]
    order = np.argsort(firsts)
    return values[order], (worth * (np.array(chances) + 1e-9))[:, order]
