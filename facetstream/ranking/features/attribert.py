"""AttriBERT's opinion of a candidate."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.ranking.blends import PRODUCTS
from facetstream.ranking.candidates import Candidates, place_of
from facetstream.ranking.context import Context
from facetstream.ranking.registry import Feature
from facetstream.state.histories import ALTERNATIVE

# The network is never trained on products that the session has seen, so their logits may be anything.
_MOST_ABOVE_THE_BEST = 5


@PRODUCTS.register(network=Feature(0.03, "networks"))
def odds(context: Context, candidates: Candidates) -> list[Array]:
    """Against the best candidate that is new to the session."""
    logits = relative_logits(context.states, context.model.embeddings.products, context.recent, candidates)
    return [np.exp(logits)]


@kernel
def relative_logits(states: Array, embeddings: Array, recent: Ragged, candidates: Candidates) -> Array:
    logits, new = (
        np.empty(candidates.items.shape, np.float32),
        np.empty(candidates.items.shape[1] + 1, np.bool_),
    )
    for i, items in enumerate(candidates.items):
        new[:], best = True, np.float32(-1e9)
        for item in row_of(recent, i):
            new[place_of(item, candidates, i)] = False
        for place, item in enumerate(items):
            logit = np.float32(0)
            for d in range(embeddings.shape[1]):
                logit += states[i, ALTERNATIVE, d] * embeddings[item, d]
            logits[i, place], best = logit, max(best, logit if new[place] and item else best)
        for place in range(len(items)):
            logits[i, place] = min(logits[i, place] - best, np.float32(_MOST_ABOVE_THE_BEST))
    return logits
