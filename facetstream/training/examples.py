"""What each blend learns from: some requests, the entries to score, and what the shoppers did next."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.ranking.blends import LEARNING
from facetstream.ranking.context import Context
from facetstream.ranking.pages import results
from facetstream.ranking.scoring import candidates_for, score_products
from facetstream.ranking.shortlist import shortlist_values
from facetstream.state.histories import ALTERNATIVE, CART, DECISION, JOURNEY, VIEW, Histories
from facetstream.training.cases import Cases, Shopping

_NO_TARGET = -100  # What torch's cross-entropy passes over.
_MOST_RESULTS, _MOST_VALUES = 64, 64
_BARE_CARTS = 5  # One in so many.
_FIRST_VISITS = 2  # For each of the home page's cases that stands in for a return.
_Labeller = Callable[[Context, Array], tuple[Any, ...]]


class Course(NamedTuple):
    """How one blend is taught."""

    title: str
    cases: Callable[[Shopping], Cases]
    """Those with something to learn, whose `targets` are what this blend is to find."""
    examples: _Labeller
    """From a context and its targets, the entries to score and then their labels."""
    most: int = 40_000
    rehearsed: bool = False
    """Whether it first learns the features of the request alone, from all the earlier sessions."""


def _answered(cases: Cases, targets: Array) -> Cases:
    return cases._replace(targets=targets).take(targets.sum(1) > 0)


def _views(shopping: Shopping) -> Cases:
    """With a few sessions' openings, so that a shopper with no history is answered well too."""
    cases = shopping.views(openings=1 + len(shopping.log.lengths) // 20)
    return _answered(cases, cases.targets)


def _searches(shopping: Shopping) -> Cases:
    """A long page is cut short. The targets are the result that was opened, and a filter that was added."""
    cases = shopping.cases.on("results")
    listed, filters, opened = cases.requests.results, cases.requests.filters, shopping.opened(cases)
    listed.bounds[:, 1] = np.minimum(listed.bounds[:, 1], listed.bounds[:, 0] + _MOST_RESULTS)
    opened *= (listed.padded(slice(None), _MOST_RESULTS) == opened[:, None]).any(
        1
    ) | ~cases.requests.has_results
    applied, added = filters.padded(slice(None), _MOST_VALUES).clip(0), np.zeros(len(opened), np.int32)
    refined = (cases.sessions[1:] == cases.sessions[:-1]) & (cases.steps[1:] == cases.steps[:-1])
    for column in applied[1:].T:
        new = refined & (column > 0) & (applied[:-1] != column[:, None]).all(1)
        added[:-1][new] = column[new]
    return _answered(cases, np.column_stack([opened, added]))


def _listed_searches(shopping: Shopping) -> Cases:
    cases = _searches(shopping)
    return _answered(cases, cases.targets[:, :1] * cases.requests.has_results[:, None])


def _carts(shopping: Shopping) -> Cases:
    cases, log = shopping.cases.on("cart"), shopping.log
    added = log.among_first(log.kinds != VIEW) & log.chosen
    cases = _answered(cases, log.upcoming(added, cases.sessions, cases.steps)[:, None])
    return _with_bare_carts(cases)


def _with_bare_carts(cases: Cases) -> Cases:
    """Some as if nothing had been viewed, as when a cart is filled from a list, whatever this log has."""
    bare = cases.take(slice(None, None, _BARE_CARTS))
    cart = bare.requests.baskets
    items = Ragged(cart.data[::-1].copy(), len(cart.data) - cart.bounds[:, ::-1])
    kinds, anchors = (
        Ragged(np.full(len(cart.data), CART, np.int8), items.bounds),
        cart.padded(slice(None), 1)[:, 0],
    )
    histories = Histories(items, kinds, anchors, bare.requests.histories.pauses * (items.lengths > 1))
    others = cases.take(np.arange(len(cases.steps)) % _BARE_CARTS > 0)
    return Cases.joined([others, bare._replace(requests=bare.requests._replace(histories=histories))])


def _visits(shopping: Shopping) -> Cases:
    """Every session's start is as a first visit, and some of its later steps stand in for a return."""
    later, visits = shopping.cases.on("product", "cart"), shopping.cases.on("home")
    cases = shopping.with_openings(later, sessions := len(shopping.log.lengths))
    places, every = np.arange(len(cases.steps)), max(1, _FIRST_VISITS * len(later.steps) // max(sessions, 1))
    cases, returns = (
        cases.take((places >= len(later.steps)) | (places % every == 0)),
        visits.take(visits.steps > 0),
    )
    targets = np.append(cases.targets[:, ALTERNATIVE], shopping.opened(returns))
    return _answered(Cases.joined([cases, returns]), targets[:, None])


def _choices(entries: Any, targets: Array) -> tuple[Any, Array]:
    """Each target's place among the entries. One that is none of them has the place after the last."""
    hits = entries[0][:, None, :] == targets[:, :, None]
    return entries, np.where(targets > 0, np.where(hits.any(2), hits.argmax(2), hits.shape[2]), _NO_TARGET)


def _checklist(entries: Any, came: Array) -> tuple[Any, Array, Array]:
    """Whether each value came, by [request, target, value], and whether that says anything."""
    labels = (entries[0][:, None, :, None] == came[:, :, None, :]).any(3)
    weights = came.any(2, keepdims=True) & (entries[0][:, None, :] > 0)
    return entries, labels.astype(np.float32), weights.astype(np.float32)


def _among_candidates(page: str) -> _Labeller:
    return lambda context, targets: _choices(candidates_for(page, context), targets)


def _among_results(context: Context, targets: Array) -> tuple[Any, ...]:
    return _choices(results.results_of(context), targets)


def _values(context: Context, targets: Array) -> tuple[Any, ...]:
    products = score_products(context)
    came = context.values.padded(targets[:, [JOURNEY, DECISION]], _MOST_VALUES)
    return _checklist(shortlist_values(context, products.numbers, products.chances), came)


def _narrowing(context: Context, targets: Array) -> tuple[Any, ...]:
    came = np.column_stack([context.values.padded(targets[:, 0], _MOST_VALUES), targets[:, 1]])
    return _checklist(results.read(context).values, came[:, None])


COURSES = {
    "candidates": Course("products", _views, _among_candidates("product")),
    "values": Course("filters", _views, _values),
    "results": Course("results", _listed_searches, _among_results, 20_000, rehearsed=True),
    "narrowing": Course("filters on results", _searches, _narrowing, 10_000),
    "complements": Course("complements", _carts, _among_candidates("cart"), 20_000),
    "picks": Course("picks", _visits, _among_candidates("home"), 10_000),
}
COURSES |= {
    f"learning_{name}": COURSES[name]._replace(title=f"{COURSES[name].title}, learning") for name in LEARNING
}
"""In order, since a later blend reads an earlier one's chances."""
