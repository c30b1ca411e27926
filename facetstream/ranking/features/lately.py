"""What the counts that follow the stream say of a candidate."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.counts.live import AFTER, MET_DAYS, MET_NOW, OPENED_DAYS, OPENED_HOURS, STAMP, WITH
from facetstream.ranking.blends import LEARNING
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.lately import COUNT, FOUND, FROM, HOW, LIKE, SHARE, Lately, faded
from facetstream.ranking.registry import Feature

_BUSY = 1.5  # Beyond so many times the traffic that training saw, counts are scaled back to that.
_FEW = 20  # Added to the shop's sessions, so that a share of them needs evidence.
# So many sessions prove nothing. Of the share beyond them, so much is assured: a blend that was trained in a
# quiet time has not learned how far to trust a launch.
_BY_CHANCE, _SURE = 3, 0.5
_COUNTED = Feature(0, "counts", floor=0.02)
_PRODUCTS, _COMPLEMENTS, _PICKS = LEARNING["candidates"], LEARNING["complements"], LEARNING["picks"]


def activity(context: Context, candidates: Candidates, columns: int = STAMP) -> Array:
    found = as_active(context.lately, candidates.items, columns)
    if usual := context.model.activity.products[0, MET_DAYS]:
        found /= np.maximum(context.lately.totals[:, MET_DAYS, None] / np.float32(_BUSY * usual), 1)
    return found


@_PRODUCTS.register(met_long=_COUNTED, met_days=_COUNTED, met_hours=_COUNTED, met_now=_COUNTED)
def met(context: Context, candidates: Candidates) -> Array:
    return activity(context, candidates, MET_NOW + 1)


def traffic(context: Context, _: Candidates) -> list[Array]:
    """Against what training saw. Where it is low, so is what the counts are worth."""
    usual = context.model.activity.products[0, MET_DAYS] + 1
    return [np.minimum(context.lately.totals[:, MET_DAYS, None] / usual, _BUSY)]


def finds(context: Context, candidates: Candidates) -> Array:
    return as_found(context.lately, candidates)


@_PICKS.register(surely_opening=Feature(0, "counts", assured=True))
def surely_opening(context: Context, candidates: Candidates) -> list[Array]:
    """Its share of the last hours' sessions, for a shopper of whom nothing else is known."""
    opened, totals = context.once(activity, candidates)[OPENED_HOURS], context.lately.totals
    unknown = context.strangers[:, None]
    return [_SURE * np.maximum(opened - _BY_CHANCE, 0) / (totals[:, OPENED_HOURS, None] + _FEW) * unknown]


@_PICKS.register(trending=Feature(1, "counts"), opening=Feature(1, "counts"))
@_COMPLEMENTS.register(trending=Feature(0.3, "counts"), opening=Feature(0, "counts"))
def shares(context: Context, candidates: Candidates) -> list[Array]:
    counted, totals = context.once(activity, candidates), context.lately.totals
    return [counted[column] / (totals[:, column, None] + _FEW) for column in (MET_DAYS, OPENED_DAYS)]


for _blend in _COMPLEMENTS, _PICKS:
    _names = (
        "met_long met_days met_hours met_now chosen_long chosen_days ordered_long opened_days opened_hours"
    )
    _blend.register(**dict.fromkeys(_names.split(), _COUNTED))(activity)
for _blend, _moves, _baskets in (_PRODUCTS, 1.0, 0.0), (_COMPLEMENTS, 0.0, 1.0), (_PICKS, 0.0, 0.0):
    _blend.register(traffic=_COUNTED)(traffic)
    _blend.register(
        lately_from_pivot=Feature(_moves, "counts"),
        lately_to_pivot=Feature(0.5 * _moves, "counts"),
        lately_with_earlier=Feature(0.3 * _moves, "counts"),
        lately_with_basket=Feature(_baskets, "counts"),
        lately_alike=Feature(0.05 * _moves, "counts"),
        lately_pairs=_COUNTED,
        surely_next=Feature(0, "counts", assured=bool(_moves)),
        surely_with=Feature(0, "counts", assured=bool(_baskets)),
    )(finds)


@kernel
def as_active(lately: Lately, items: Array, columns: int) -> Array:
    features = np.empty((columns, *items.shape), np.float32)
    _fade_each(lately, items, features)
    return features


@inner
def _fade_each(lately: Lately, items: Array, features: Array) -> None:
    for i in range(len(items)):
        for c, item in enumerate(items[i]):
            # The first change to this product from the request on has what it was until then.
            key, low, high = np.int64(item) << 32 | lately.positions[i], 0, len(lately.changes)
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if lately.changes[middle] < key else (low, middle)
            changed = low < len(lately.changes) and lately.changes[low] >> 32 == item
            faded(
                lately.before[low] if changed else lately.activity[item], lately.times[i], features[:, i, c]
            )


@inner
def surely(share: float, count: float) -> float:
    return _SURE * share * max(count - _BY_CHANCE, 0) / (count + 1e-9)


@kernel
def as_found(lately: Lately, candidates: Candidates) -> Array:
    features = np.zeros((8, *candidates.items.shape), np.float32)
    with_earlier, with_basket, alike, pairs = features[2], features[3], features[4], features[5]
    for i, (start, end) in enumerate(lately.finds.bounds):
        for at in range(start, end):
            find, share, count = lately.finds.data[at], lately.signals[at, SHARE], lately.signals[at, COUNT]
            place = place_of(find[FOUND], candidates, i)
            if place >= 0 and find[HOW] <= WITH:
                pairs[i, place] += count
                if find[HOW] == WITH:
                    with_basket[i, place] += share
                    features[7, i, place] = max(features[7, i, place], surely(share, count))
                elif find[FROM]:
                    with_earlier[i, place] += share / (1 + find[FROM])
                else:
                    features[find[HOW], i, place] = share
                    features[6, i, place] += surely(share, count) * (find[HOW] == AFTER)
            elif place >= 0 and find[HOW] == LIKE:
                alike[i, place] = share
    return features
