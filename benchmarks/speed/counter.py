"""The counter's memory and pace in a large shop, as its traffic grows."""

import argparse
import time

import numpy as np
import psutil

from facetstream.arrays.ragged import Ragged
from facetstream.counts import lessons, live
from facetstream.counts.live import LiveCounts

_AT_ONCE, _VALUES, _OF_A_PRODUCT = 100_000, 5000, 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=1_000_000)
    parser.add_argument("--lessons", type=int, nargs="+", default=[1_000_000, 10_000_000, 100_000_000])
    options, random = parser.parse_args(), np.random.default_rng(0)
    size, table = options.products + 1, np.zeros((_AT_ONCE, lessons.WIDTH), np.int64)
    values = Ragged.of(
        random.integers(1, _VALUES, size * _OF_A_PRODUCT, np.int32), np.full(size, _OF_A_PRODUCT)
    )
    live.count_all(table[:0], LiveCounts.starting_from(np.zeros((1, live.STAMP + 1)), 1), values)
    before, done, spent = psutil.Process().memory_info().rss, 0, 0.0
    counts = LiveCounts.starting_from(np.zeros((size, live.STAMP + 1)), _VALUES)
    for goal in options.lessons:
        while done < goal:
            table[:, lessons.WHEN], table[:, lessons.ACTS] = 1_780_000_000_000 + done, lessons.MET
            # Long-tailed, and with no pair likelier than chance, which is the worst for the table of pairs.
            table[:, lessons.PRODUCT : lessons.PRODUCT + 4] = (
                1 + options.products * random.random((_AT_ONCE, 4)) ** 3
            )
            started = time.thread_time()
            live.count_all(table, counts, values)
            done, spent = done + _AT_ONCE, spent + time.thread_time() - started
        memory = (psutil.Process().memory_info().rss - before) / 2**20
        print(f"{done:,} lessons: {memory:,.0f} MiB, {spent / done * 1e6:.1f} µs each", flush=True)


if __name__ == "__main__":
    main()
