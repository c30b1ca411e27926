"""How a value stands on a page of results, and in the session."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.ranking.blends import NARROWING
from facetstream.ranking.context import RECENT, Context
from facetstream.ranking.narrowing import PageValues
from facetstream.ranking.registry import Feature
from facetstream.state.histories import JOURNEY


@NARROWING.register(by_results=Feature(1), share=Feature(0, "request"))
def on_page(_: Context, page: PageValues) -> list[Array]:
    return [page.chances, page.shares]


@NARROWING.register(in_anchor=Feature(0, "request"), echo=Feature(0, "request"))
def in_session(context: Context, page: PageValues) -> Array:
    return as_echoed(context.recent, context.values, page.values)


@NARROWING.register(network=Feature(0, "networks"))
def network(context: Context, page: PageValues) -> list[Array]:
    """AttriBERT's chance of each, among those on the page."""
    embeddings = context.model.embeddings
    logits = (embeddings.values[page.values] * context.states[:, None, JOURNEY]).sum(2)
    logits = np.where(page.values > 0, logits + embeddings.value_bias[page.values, JOURNEY], -1e4)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return [odds / odds.sum(1, keepdims=True)]


@kernel
def as_echoed(recent: Ragged, values: Ragged, listed: Array) -> Array:
    features = np.zeros((2, *listed.shape), np.float32)
    for i in range(len(listed)):
        for step, product in enumerate(row_of(recent, i)[:RECENT]):
            for value in row_of(values, product):
                for n in range(listed.shape[1]):
                    features[0, i, n] += (listed[i, n] == value) * (step == 0)
                    features[1, i, n] += (listed[i, n] == value) / (1 + step)
    return features
