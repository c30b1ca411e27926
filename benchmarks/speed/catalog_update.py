"""What one product's change costs, beside answering one event."""

import argparse
import time
from pathlib import Path

import numpy as np

from facetstream.recommender import Recommender
from facetstream.schemas.event import Event
from facetstream.schemas.product import Product
from facetstream.schemas.settings import Settings
from facetstream.state.products import ProductFile
from facetstream.state.session import Session

CHANGES = {
    "sold out": lambda product: {"available": False},
    "another price": lambda product: {"attributes": product.attributes | {"price": [12.5]}},
    "a new product": lambda product: {"item_id": f"new-{product.item_id}"},
    "a new value": lambda product: {"attributes": product.attributes | {"color": [f"Hue {product.item_id}"]}},
}


def milliseconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = parser.parse_args().model
    recommender, products = Recommender.load(model, Settings()), ProductFile(model)
    item_ids, random = recommender.model.catalog.item_ids[1:], np.random.default_rng(0)
    recommender.warm_up()
    for name, change in CHANGES.items():
        timings = []
        for row in random.integers(len(item_ids), size=300):
            product = Product.model_validate_json(products[item_ids[row]])
            product = product.model_copy(update=change(product))
            view = Event(session_id="s", timestamp=0, type="view", item_id=item_ids[row - 1])
            update = milliseconds(recommender.update_catalog, {product.item_id: product})
            timings.append((update, milliseconds(recommender.step, [view], [Session()])))
        update, step = np.transpose(timings)
        print(
            f"{name}: median {np.median(update):.2f} ms, p99 {np.percentile(update, 99):.2f}, "
            f"slowest {update.max():.0f}; the next answer takes {np.median(step):.2f} ms"
        )


if __name__ == "__main__":
    main()
