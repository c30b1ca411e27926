"""What markets cost the step, each with its own currency and prices and a tenth of the products sold out."""

import argparse
import gc
import time
from collections import defaultdict
from itertools import batched
from pathlib import Path
from zlib import crc32

import numpy as np
import psutil
from babel.numbers import list_currencies

from facetstream.arrays.memory import keep_freed_memory, release_freed_memory
from facetstream.recommender import Recommender
from facetstream.schemas.product import InMarket
from facetstream.schemas.settings import Settings
from facetstream.sources.events import events_of, read_events
from facetstream.state.session import Session
from facetstream.streams.ownership import MOST_AUDIENCES


def add_markets(recommender: Recommender, count: int):
    currencies, random = sorted(list_currencies())[:count], np.random.default_rng(0)
    for some in batched(recommender.model.products(), 2000):
        for product in some:
            prices, stock = (
                product.attributes.get("price", [1])[0] * random.uniform(5, 15, count),
                random.random(count) > 0.1,
            )
            product.markets = {
                f"m{n}": InMarket(
                    currency=currency, attributes={"price": float(prices[n])}, available=bool(stock[n])
                )
                for n, currency in enumerate(currencies)
            }
        recommender.update_catalog({product.item_id: product for product in some})
    recommender.warm_up()


def cost(recommender: Recommender, events: list, batch: int) -> float:
    """Microseconds of CPU for each event."""
    sessions, started = defaultdict(Session), time.thread_time()
    for some in batched(events, batch):
        recommender.step(some, [sessions[event.session_id] for event in some]).json()
    return (time.thread_time() - started) / len(events) * 1e6


def resident() -> float:
    gc.collect()
    release_freed_memory()
    return psutil.Process().memory_info().rss / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("--markets", type=int, default=20)
    options, settings = parser.parse_args(), Settings()
    keep_freed_memory()
    events = events_of(read_events(options.log).frame.head(20_480))
    spread = [
        one.model_copy(update={"market": f"m{crc32(one.session_id.encode()) % options.markets}"})
        for one in events
    ]
    plain, many = (Recommender.load(options.model, settings) for _ in range(2))
    many.warm_up()
    before, started = resident(), time.monotonic()
    add_markets(many, options.markets)
    seconds, memory = time.monotonic() - started, (resident() - before) / options.markets
    print(f"Added in {seconds:.0f} s, with {memory:.1f} MiB a market")
    gc.freeze()
    batch = settings.kafka.batch_size
    runs = (plain, events, batch), (many, spread, batch * min(options.markets, MOST_AUDIENCES))
    costs = np.array([[cost(*run) for run in runs] for _ in range(6)])[1:]
    (one, every), ratio = np.median(costs, 0), np.median(costs[:, 0] / costs[:, 1])
    print(f"{one:.1f} µs with no market and {every:.1f} with all: {ratio:.2f} of the pace")


if __name__ == "__main__":
    main()
