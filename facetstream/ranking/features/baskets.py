"""How a candidate stands to what is in the cart."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import BASKETS, COSINE, SHARE, Companions
from facetstream.ranking.blends import COMPLEMENTS
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.partners import AT, LENDING, OWN, STEP, WAY, partners
from facetstream.ranking.registry import Feature
from facetstream.ranking.similarity import cosine


@COMPLEMENTS.register(
    with_cart=Feature(1, "counts"),
    with_similar=Feature(0.1, "counts"),
    with_category=Feature(0.1, "counts"),
    cart_cosine=Feature(0.5, "counts"),
    best_cosine=Feature(0, "counts"),
    with_latest=Feature(0, "counts"),
    links=Feature(0, "counts"),
)
def companionship(context: Context, candidates: Candidates) -> Array:
    return as_companions(context.once(partners), context.pages.companions, candidates)


@COMPLEMENTS.register(cart_size=Feature(0, "request"), cart_evidence=Feature(0, "counts"))
def cart(context: Context, _: Candidates) -> list[Array]:
    baskets = context.requests.baskets
    counted = context.pages.products.take(baskets.padded(slice(None), LENDING), 0, mode="clip")
    return [baskets.lengths[:, None], counted[..., BASKETS].sum(1, keepdims=True)]


@COMPLEMENTS.register(closest=Feature(0, "networks"), close=Feature(0.002, "networks"))
def closeness(context: Context, candidates: Candidates) -> Array:
    """By Extract's vectors, which read titles: products of one range are often bought together."""
    return as_close(context.requests.baskets, context.model.ex3.vectors, candidates.items)


@kernel
def as_companions(found: Ragged, companions: Companions, candidates: Candidates) -> Array:
    features = np.zeros((7, *candidates.items.shape), np.float32)
    cosines, best, with_latest, links = features[3], features[4], features[5], features[6]
    for i in range(len(candidates.items)):
        for partner in row_of(found, i):
            signals = companions.signals[partner[AT]]
            place = place_of(companions.by_product.data[partner[AT]], candidates, i)
            if place >= 0:
                features[partner[WAY], i, place] += signals[SHARE]
            if place >= 0 and partner[WAY] == OWN:
                cosines[i, place] += signals[COSINE]
                best[i, place] = max(best[i, place], signals[COSINE])
                with_latest[i, place] += signals[SHARE] * (partner[STEP] == 0)
                links[i, place] += 1
    return features


@kernel
def as_close(baskets: Ragged, vectors: Array, items: Array) -> Array:
    features = np.zeros((2, *items.shape), np.float32)
    for i in range(len(items)):
        for product in row_of(baskets, i)[:LENDING]:
            for c, item in enumerate(items[i]):
                near = max(cosine(vectors[product], vectors[item]), 0)
                features[0, i, c] = max(features[0, i, c], near * near)
                features[1, i, c] += near * near
    return features
