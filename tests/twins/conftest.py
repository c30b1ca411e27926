"""Records what the kernels are given, and what they return, while an eventful shop is served."""

import copy
import sys
from collections import defaultdict

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from facetstream.recommender import Recommender
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from tests.shops import answer_all


def kernels():
    """Each module's name for each, which is what Python code calls."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("facetstream.")]
    return [
        (module, name, value)
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, Dispatcher) and value.targetoptions.get("_nrt", True) and value.stats.cache_path
    ]


def serve(demo, events):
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
def calls(demo):
    """By a kernel's name, each call's arguments and result."""
    events, recorded = events_of(read_events(demo.files.test_events).frame)[:150], defaultdict(list)
    events[40] = events[40].model_copy(update={"type": "view", "item_id": "unknown"})
    serve(demo, events)  # A kernel that calls another must be compiled before that one is wrapped.

    def recording(name, kernel):
        def call(*arguments):
            result = kernel(*arguments)
            recorded[name].append(copy.deepcopy((arguments, result)))
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name, kernel in kernels():
            patch.setattr(module, name, recording(name, kernel))
        serve(demo, events)
    return dict(recorded)


def rows(ragged):
    return [ragged.data[start:end].tolist() for start, end in ragged.bounds]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-6)


def assert_best(chosen, worth, most):
    """Those of the highest positive worth, in order. Rounding may swap two that are all but equal."""
    best = sorted((one for one in worth.values() if one > 0), reverse=True)[:most]
    chosen = [number for number in chosen.tolist() if number]
    assert len(set(chosen)) == len(chosen)
    np.testing.assert_allclose([worth[number] for number in chosen], best, rtol=1e-3)
