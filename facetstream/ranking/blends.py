"""The blends, each with the features that the files in `features` register for it."""

from typing import Any, NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.models.blend_inputs import blend_inputs
from facetstream.ranking.candidates import Candidates
from facetstream.ranking.context import Context
from facetstream.ranking.narrowing import PageValues
from facetstream.ranking.registry import Features
from facetstream.ranking.shortlist import Shortlist
from facetstream.state.histories import TARGETS

PRODUCTS = Features[Candidates]()
"""Each candidate's chance of being viewed, bought or taken up next."""
VALUES = Features[Shortlist]()
"""Each value's chance of being the next viewed product's, or the bought one's."""
RESULTS = Features[Candidates](base=PRODUCTS)
"""Each result's chance of being the one that is viewed."""
NARROWING = Features[PageValues](1e-6)
"""Each value's chance of being that result's, or of being applied as a filter."""
COMPLEMENTS = Features[Candidates](1e-4, base=PRODUCTS)
"""Each candidate's chance of going into the cart next."""
PICKS = Features[Candidates](1e-5, base=PRODUCTS)
"""Each candidate's chance of being taken up after the home page."""
LEARNING: dict[str, Features[Candidates]] = {
    "candidates": Features(0, PRODUCTS),
    "complements": Features(0, COMPLEMENTS),
    "picks": Features(0, PICKS),
}
"""What these three are given besides, while the counts follow the stream. They then have other weights."""
BLENDS: dict[str, Features[Any]] = {
    "candidates": PRODUCTS,
    "values": VALUES,
    "results": RESULTS,
    "narrowing": NARROWING,
    "complements": COMPLEMENTS,
    "picks": PICKS,
    **{f"learning_{name}": features for name, features in LEARNING.items()},
}
_TARGETS = {"candidates": TARGETS, "values": 2}


class Scored(NamedTuple):
    """Products or values, padded with zeros."""

    numbers: Array
    features: Array
    """By [request, feature, entry]."""
    chances: Array
    """By [request, target, entry]."""

    def of(self, target: int = 0) -> Array:
        """The chances by [request, entry]."""
        return np.ascontiguousarray(self.chances[:, target, : self.numbers.shape[1]])


def scored(blend: str, context: Context, entries: Any) -> Scored:
    """`entries` starts with their numbers."""
    if not (context.learning and blend in LEARNING):
        return _scored(blend, context, entries)
    learning = _scored(f"learning_{blend}", context, entries)
    if f"learning_{blend}" in context.blends:
        return learning
    frozen = _scored(blend, context, entries)
    frozen.chances[..., : learning.chances.shape[2]] += learning.chances
    return frozen


def _scored(blend: str, context: Context, entries: Any) -> Scored:
    """A blend that the model lacks goes by its first weights."""
    features, numbers, manifest = BLENDS[blend], entries[0], context.model.manifest
    if names := context.blends.get(blend):
        found = features.compute(names, context, entries, numbers)
        [chances] = context.model.runtime.run(blend, *blend_inputs(found, manifest.floors.get(blend)))
        for name in filter(names.__contains__, features.assured):
            own = chances[..., : numbers.shape[1]]
            np.maximum(own, found[:, None, names.index(name)], out=own)
        return Scored(numbers, found, chances)
    weights = features.counted_weights if context.plain else features.first_weights
    found = features.compute(list(weights), context, entries, numbers)
    chances = (found * np.array(list(weights.values()), np.float32)[:, None]).sum(1, keepdims=True)
    return Scored(numbers, found, chances.repeat(_TARGETS.get(blend, 1), 1))


def as_on_product_page(context: Context, candidates: Candidates) -> Scored:
    return scored("candidates", context, candidates)
