"""Round cuts that part numbers into ranges of about equal use."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from itertools import accumulate

MOST_RANGES = 8
_FEWEST_SIZES = 4
_STEPS = [10, 5, 2.5, 1]


def are_sizes(numbers: Collection[float]) -> bool:
    """Whether they run in whole and half steps as the sizes of shoes and clothes do, whatever their name."""
    if len(numbers) < _FEWEST_SIZES or any(number % 0.5 for number in numbers):
        return False
    least, most = min(numbers), max(numbers)
    halves = any(number % 1 for number in numbers)
    return least >= (2 if halves else 16) and most <= 60 and most - least <= min(30, 2 * len(numbers))


def round_edges(counts: Counter[float]) -> list[float]:
    """Rising edges, with some number in each range. None if all numbers are equal."""
    numbers = sorted(counts)
    below = list(accumulate(counts[number] for number in numbers))
    total = below[-1]
    ranges = min(MOST_RANGES, len(numbers), max(2, round(math.sqrt(total))))

    def at(share: float) -> int:
        return bisect_left(below, share * total / ranges)

    edges: dict[int, float] = {}
    for cut in range(1, ranges):
        # An edge may stray a third of a range from its quantile, to be rounder.
        low = min(at(cut - 1 / 3), len(numbers) - 2)
        high = max(low + 1, at(cut + 1 / 3))
        edge = _roundest(numbers[low], numbers[high], near=numbers[min(max(at(cut), low + 1), high)])
        edges.setdefault(bisect_left(numbers, edge), edge)
    return sorted(edges.values())


def _roundest(low: float, high: float, near: float) -> float:
    """The number in (low, high] that is a multiple of the largest round step."""
    if low < 0 <= high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(largest, max(largest - 12, -300), -1):
        for step in (size * 10.0**power for size in _STEPS):
            beside = [float(f"{(math.floor(near / step) + move) * step:.15g}") for move in (0, 1)]
            if within := [edge for edge in beside if low < edge <= high]:
                return min(within, key=lambda edge: abs(edge - near))
    return high
