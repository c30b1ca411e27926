"""Explain's last step: the filled groups, in order."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import kernel
from facetstream.arrays.selection import selector, top_positions
from facetstream.models.ex3.explain.assignment import assign_once_each, solve_linear_program
from facetstream.models.ex3.explain.headings import Headings, Pool
from facetstream.schemas.settings.serving import GroupSettings


class Groups(NamedTuple):
    """Best first, and padded with zeros. The first two are by [pivot, group], the rest by member too."""

    headings: Array
    scores: Array
    items: Array
    values: Array
    utilities: Array


def fill_groups(pool: Pool, headings: Headings, settings: GroupSettings) -> Groups:
    if settings.repeats == 1 and settings.solver == "auto":
        chosen = assign_once_each(headings.utilities, settings.size)
    else:
        chosen = np.stack(
            [solve_linear_program(one, settings.size, settings.repeats) for one in headings.utilities]
        )
    return order_groups(pool.items, headings, chosen, settings.size)


@kernel
def no_groups(pivots: int, count: int, size: int) -> Groups:
    members = pivots, count, size
    headings, scores = np.zeros(members[:2], np.int32), np.zeros(members[:2], np.float32)
    return Groups(
        headings,
        scores,
        np.zeros(members, np.int32),
        np.zeros(members, np.int32),
        np.zeros(members, np.float32),
    )


@kernel
def order_groups(items: Array, headings: Headings, chosen: Array, size: int) -> Groups:
    """Members by their utility, and groups by their members' mean."""
    pivots, candidates, count = chosen.shape
    groups = no_groups(pivots, count, size)
    worth, means = np.empty((count, candidates), np.float32), np.empty(count, np.float32)
    for_groups, for_members = selector(count), selector(candidates)
    for i in range(pivots):
        for g in range(count):
            members, total = 0, np.float32(0)
            for c in range(candidates):
                worth[g, c] = headings.utilities[i, c, g] * chosen[i, c, g]
                members, total = members + chosen[i, c, g], total + worth[g, c]
            means[g] = total / max(members, 1)
        for place, g in enumerate(top_positions(means, count, for_groups)):
            groups.headings[i, place], groups.scores[i, place] = headings.numbers[i, g], means[g]
            for n, c in enumerate(top_positions(worth[g], size, for_members)):
                groups.items[i, place, n], groups.values[i, place, n] = items[i, c], headings.shown[i, c, g]
                groups.utilities[i, place, n] = worth[g, c]
    return groups
