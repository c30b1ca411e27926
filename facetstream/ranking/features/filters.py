"""The filters that the session has applied, and that shoppers apply."""

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.counts.tables import ATTRIBUTE_APPLIED
from facetstream.ranking.blends import NARROWING, PRODUCTS, VALUES
from facetstream.ranking.candidates import Candidates
from facetstream.ranking.context import Context
from facetstream.ranking.narrowing import PageValues
from facetstream.ranking.registry import Feature
from facetstream.ranking.shortlist import Shortlist


@PRODUCTS.register(filtered=Feature(0.05, "request"))
def filtered(context: Context, candidates: Candidates) -> Array:
    """The share of the session's filters that it passes."""
    return as_filtered(context.requests.wanted, context.values, candidates.items)[None]


def wanted(context: Context, listed: Shortlist | PageValues) -> Array:
    return as_wanted(context.requests.wanted, listed.values)[None]


for _blend in VALUES, NARROWING:
    _blend.register(wanted=Feature(0.5, "request"))(wanted)


@NARROWING.register(applied=Feature(0.3), attribute_applied=Feature())
def applied(context: Context, page: PageValues) -> Array:
    return context.pages.values.take(page.values, 0, mode="clip").transpose(2, 0, 1)[: ATTRIBUTE_APPLIED + 1]


@kernel
def as_filtered(wanted: Ragged, values: Ragged, items: Array) -> Array:
    shares = np.zeros(items.shape, np.float32)
    for i in range(len(items)):
        for applied in row_of(wanted, i):
            for c, item in enumerate(items[i]):
                for value in row_of(values, item):
                    shares[i, c] += (value == applied) / len(row_of(wanted, i))
    return shares


@kernel
def as_wanted(wanted: Ragged, listed: Array) -> Array:
    found = np.zeros(listed.shape, np.float32)
    for i in range(len(listed)):
        for applied in row_of(wanted, i):
            for n in range(listed.shape[1]):
                found[i, n] += listed[i, n] == applied
    return found
