"""Records what the kernels are given, and what they return, while an eventful shop is served."""

import copy
import sys
from collections import defaultdict

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from facetstream.counts.tables import COMMONNESS
from facetstream.ranking.similarity import CLOSE
from facetstream.recommender import Recommender
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from tests import furniture
from tests.shops import answer_all

CHANGING = {"count_all", "find_leaders", "recall"}  # They write to their large arguments.


def kernels():
    """Each module's name for each, which is what Python code calls."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("facetstream.")]
    return [
        (module, name, value)
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, Dispatcher) and value.targetoptions.get("_nrt", True) and value.stats.cache_path
    ]


def serve(demo, events, furniture_model):
    recommender = Recommender.load(furniture_model, Settings())
    sofa = Product.model_validate(furniture.PRODUCTS[3] | {"item_id": "new"})
    recommender.update_catalog({"new": sofa, "lamp-4": None, "cushion-2": None})
    visits = events_of(read_events(furniture.visits(30, first=2000)).frame)
    odd = [
        {"type": "cart", "item_id": "new"},
        {"type": "search", "item_ids": ["lamp-4", "?", "lamp-1", "lamp-2"]},
        {"type": "visit"},
    ]
    answer_all(
        recommender,
        visits + [Event(session_id="s2007", timestamp=visits[-1].timestamp + 1, **one) for one in odd],
        learn=True,
    )
    rules = [{}, {"within": ["category"], "block_values": {"color": ["Black"]}}]
    for settings in (Settings(rules=one) for one in rules):
        recommender, products = Recommender.load(demo.model, settings), list(demo.products.values())
        changes = {one.item_id: one.model_copy(update={"available": False}) for one in products[::7]}
        for number, one in enumerate(products[::9]):
            colors = {"color": ["Teal", *one.attributes["color"]]}
            changes[f"new{number}"] = one.model_copy(
                update={"item_id": f"new{number}", "attributes": one.attributes | colors}
            )
        recommender.update_catalog(changes)
        answer_all(recommender, events)


@pytest.fixture(scope="package")
def calls(demo, furniture_model):
    """By a kernel's name, each call's arguments and result."""
    events, recorded = events_of(read_events(demo.files.test_events).frame)[:150], defaultdict(list)
    events[40] = events[40].model_copy(update={"type": "view", "item_id": "unknown"})
    serve(demo, events, furniture_model)  # A kernel's caller must be compiled before it is wrapped.

    def recording(name, kernel):
        def call(*arguments):
            result = kernel(*arguments)
            if name not in CHANGING:
                recorded[name].append(copy.deepcopy((arguments, result)))
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name, kernel in kernels():
            patch.setattr(module, name, recording(name, kernel))
        serve(demo, events, furniture_model)
    return dict(recorded)


def rows(ragged):
    return [ragged.data[start:end].tolist() for start, end in ragged.bounds]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-6)


def category_of(product, kinds):
    categories = [value for value in kinds.by_product.row(product) if kinds.depths[value]]
    return max(
        categories, key=lambda value: (kinds.depths[value], -kinds.counts[value, COMMONNESS]), default=0
    )


def cosine(one, other):
    return one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-10)


def is_like(product, other, kinds):
    if category := category_of(product, kinds):
        return kinds.leaves[category] in kinds.leaves[kinds.by_product.row(other)]
    return cosine(kinds.vectors[product], kinds.vectors[other]) >= CLOSE


def proposed(proposals, i):
    count = proposals.counts[i]
    return list(zip(proposals.items[i, :count].tolist(), proposals.worth[i, :count].tolist(), strict=True))


def assert_columns(found, numbers, columns):
    """Each column is by product or value, and 0 for one that it lacks."""
    there = numbers > 0
    assert_close(found[..., there], [[column.get(one, 0) for one in numbers[there]] for column in columns])


def assert_best(chosen, worth, most):
    """Those of the highest positive worth, in order. Rounding may swap two that are all but equal."""
    best = sorted((one for one in worth.values() if one > 0), reverse=True)[:most]
    chosen = [number for number in chosen.tolist() if number]
    assert len(set(chosen)) == len(chosen)
    np.testing.assert_allclose([worth[number] for number in chosen], best, rtol=1e-3)
