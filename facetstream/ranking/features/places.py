"""Where a result stands on its page, against those that the shopper has opened or been shown."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import EXPECTED, PICKED
from facetstream.ranking.blends import RESULTS
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature
from facetstream.ranking.requests import NEXT_PAGE

_OF_REQUEST = Feature(0, "request")


@RESULTS.register(place=Feature(0.02, "request"), first=_OF_REQUEST)
def place(context: Context, candidates: Candidates) -> list[Array]:
    """A search that names only its filters has no order of the shop's."""
    listed = context.requests.has_results[:, None]
    places = np.arange(candidates.items.shape[1], dtype=np.float32)
    return [np.where(listed, 1 / (places + 1), 0.01), listed & (places == 0)]


@RESULTS.register(results=_OF_REQUEST)
def page(context: Context, _: Candidates) -> list[Array]:
    return [context.requests.results.lengths[:, None]]


@RESULTS.register(
    seen_ago=_OF_REQUEST,
    dwell=_OF_REQUEST,
    opened_times=_OF_REQUEST,
    opened_last=_OF_REQUEST,
    idle=_OF_REQUEST,
    just_opened=_OF_REQUEST,
    searches=_OF_REQUEST,
)
def timing(context: Context, candidates: Candidates) -> Array:
    return as_timed(context.histories.items, context.requests.opened, context.requests.ages, candidates)


@RESULTS.register(
    after_latest=_OF_REQUEST,
    before_latest=_OF_REQUEST,
    after_furthest=_OF_REQUEST,
    near_viewed=_OF_REQUEST,
    latest_here=_OF_REQUEST,
    viewed_here=_OF_REQUEST,
)
def beside_viewed(context: Context, candidates: Candidates) -> Array:
    return as_placed(context.recent, candidates)


@RESULTS.register(shown_last=_OF_REQUEST, shown_times=_OF_REQUEST, same_page=_OF_REQUEST)
def shown(context: Context, candidates: Candidates) -> Array:
    return as_shown(context.requests.shown, candidates)


@RESULTS.register(picked=Feature(0, "counts"), expected=Feature(0, "counts"))
def picked(context: Context, candidates: Candidates) -> Array:
    counted = context.pages.products.take(candidates.items, 0, mode="clip")
    return counted.transpose(2, 0, 1)[PICKED : EXPECTED + 1]


@kernel
def as_placed(recent: Ragged, candidates: Candidates) -> Array:
    """Shoppers work down a page, so the next result after one that they opened is likely."""
    features = np.zeros((6, *candidates.items.shape), np.float32)
    after, before, further, near = features[0], features[1], features[2], features[3]
    for i in range(len(candidates.items)):
        latest, furthest, width = -1, -1, candidates.items.shape[1]
        for step, product in enumerate(row_of(recent, i)):
            at = place_of(product, candidates, i)
            for c in range(width if at >= 0 else 0):
                near[i, c] += (c != at) / ((1 + step) * max(c - at, at - c, 1))
                features[4, i, c] = max(features[4, i, c], 1 / (1 + step))
                features[5, i, c] += 1
            latest = at if latest < 0 else latest
            furthest = max(furthest, at)
        for c in range(width if latest >= 0 else 0):
            after[i, c], before[i, c] = (c > latest) / max(c - latest, 1), (c < latest) / max(latest - c, 1)
            further[i, c] = (c > furthest) / max(c - furthest, 1)
    return features


@kernel
def as_timed(history: Ragged, opened: Ragged, ages: Ragged, candidates: Candidates) -> Array:
    """For a result that the session has met: how long ago and for how long, how often it was opened from
    results, and whether it was so the last time. Then the same of the session as a whole."""
    features = np.zeros((7, *candidates.items.shape), np.float32)
    for i in range(len(candidates.items)):
        seconds, direct = row_of(ages, i), row_of(opened, i)
        for n, item in enumerate(row_of(history, i)):
            at = place_of(item, candidates, i)
            if at >= 0:
                features[0, i, at], features[3, i, at] = 1 + seconds[n], direct[n]
                features[1, i, at] += 1 + seconds[n] - (seconds[n + 1] if n + 1 < len(seconds) else 0)
                features[2, i, at] += direct[n]
        if len(seconds):
            features[4, i], features[5, i], features[6, i] = 1 + seconds[-1], direct[-1], direct.sum()
    return features


@kernel
def as_shown(shown: Ragged, candidates: Candidates) -> Array:
    """Its place on the page before, its pages so far, and the share of this page that was on that one."""
    features = np.zeros((3, *candidates.items.shape), np.float32)
    for i in range(len(candidates.items)):
        back, again = 0, 0
        for n, item in enumerate(row_of(shown, i)):
            back += item == NEXT_PAGE
            at = place_of(item, candidates, i)
            if at >= 0:
                features[0, i, at] += (back == 0) / (1 + n)
                features[1, i, at] += 1
                again += back == 0
        features[2, i] = again / (np.count_nonzero(candidates.items[i]) + 1e-9)
    return features
