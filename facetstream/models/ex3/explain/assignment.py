"""Explain's second step: fills the groups so that their summed utility is highest."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel


def solve_linear_program(utilities: Array, size: int, repeats: int) -> Array:
    """The b-matching for one pivot's [candidate, group] utilities. Its optimum is integral."""
    import highspy

    chosen = np.zeros(utilities.shape, bool)
    candidates, groups = np.nonzero(utilities)
    if not (edges := len(groups)):
        return chosen
    program = highspy.HighsLp()
    program.sense_ = highspy.ObjSense.kMaximize
    program.num_col_, program.num_row_ = edges, sum(utilities.shape)
    program.col_cost_ = utilities[candidates, groups].astype(float) * (1e3 / utilities.max())
    program.col_lower_, program.col_upper_ = np.zeros(edges), np.ones(edges)
    program.row_lower_ = np.zeros(program.num_row_)
    program.row_upper_ = np.repeat([repeats, size], utilities.shape).astype(float)
    program.a_matrix_.start_ = np.arange(0, 2 * edges + 1, 2)
    program.a_matrix_.index_ = np.column_stack([candidates, len(utilities) + groups]).ravel()
    program.a_matrix_.value_ = np.ones(2 * edges)
    solver = highspy.Highs()
    for option, value in ("output_flag", False), ("solver", "simplex"), ("presolve", "off"), ("threads", 1):
        solver.setOptionValue(option, value)
    solver.passModel(program)
    solver.run()
    chosen[candidates, groups] = np.array(solver.getSolution().col_value) > 0.5
    return chosen


class _Seating(NamedTuple):
    """One pivot's groups. All but the first are by group."""

    worth: Array
    """By [candidate, group], in whole numbers, lest rounding make a cycle of moves look like a gain."""
    seats: Array
    filled: Array
    prices: Array
    """What freeing a seat costs."""
    leaving: Array
    """The seat that is cheapest to free."""
    onward: Array
    """The group that its member then moves to, or -1."""


@kernel
def assign_once_each(utilities: Array, size: int) -> Array:
    """The same optimum for [pivot, candidate, group] utilities when no product may repeat.

    Candidates enter one at a time along the cheapest chain of moves between groups, which keeps the
    assignment optimal. Prices only rise, so they are worked out anew only when a full group seems worth it.
    """
    pivots, candidates, groups = utilities.shape
    chosen, by_group = np.zeros(utilities.shape, np.bool_), np.empty((4, groups), np.int64)
    worth, seats = np.empty((candidates, groups), np.int64), np.empty((groups, size), np.int64)
    seating = _Seating(worth, seats, by_group[0], by_group[1], by_group[2], by_group[3])
    for i in range(pivots):
        by_group[:], prices_hold = 0, True
        for c in range(candidates):
            for g in range(groups):
                worth[c, g] = np.int64(utilities[i, c, g] * 2.0**52)
            group = _best_group(c, seating)
            if group >= 0 and not prices_hold and seating.filled[group] == size:
                _reprice(seating)
                group, prices_hold = _best_group(c, seating), True
            prices_hold &= group < 0
            _seat(c, group, seating)
        for g in range(groups):
            for seat in range(seating.filled[g]):
                chosen[i, seats[g, seat], g] = True
    return chosen


@inner
def _best_group(candidate: int, seating: _Seating) -> int:
    best, gain = -1, 0
    for g in range(len(seating.prices)):
        if seating.worth[candidate, g] - seating.prices[g] > gain:
            best, gain = g, seating.worth[candidate, g] - seating.prices[g]
    return best


@inner
def _reprice(seating: _Seating) -> None:
    """Shortest paths: a member of a full group drops out, or moves to another at that one's price."""
    worth, seats, filled, prices, leaving, onward = seating
    (groups, size), settled = seats.shape, False
    for g in range(groups):
        prices[g], onward[g] = (1 << 62) * (filled[g] == size), -1
    while not settled:
        settled = True
        for g in range(groups):
            for seat in range(size if filled[g] == size else 0):
                member = seats[g, seat]
                if worth[member, g] < prices[g]:
                    prices[g], leaving[g], onward[g], settled = worth[member, g], seat, -1, False
                for h in range(groups):
                    cost = worth[member, g] - worth[member, h] + prices[h]
                    if cost < prices[g] and worth[member, h]:
                        prices[g], leaving[g], onward[g], settled = cost, seat, h, False


@inner
def _seat(candidate: int, group: int, seating: _Seating) -> None:
    _, seats, filled, _, leaving, onward = seating
    while group >= 0 and filled[group] == seats.shape[1]:
        seats[group, leaving[group]], candidate = candidate, seats[group, leaving[group]]
        group = onward[group]
    if group >= 0:
        seats[group, filled[group]] = candidate
        filled[group] += 1
