"""Explain's second step: fills the groups so that their summed utility is highest."""

from typing import NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel

_IMPOSSIBLE = 1 << 61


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
    """One pivot's groups. The last place by group stands for dropping out, which is worth nothing."""

    worth: Array
    """By [candidate, group], in whole numbers, lest rounding make a cycle of moves look like a gain."""
    seats: Array
    filled: Array
    prices: Array
    """What freeing a seat costs."""
    onward: Array
    """The group that the cheapest way to free one moves a member to."""
    losses: Array
    """By [full group, group], the least that moving a member from the one to the other loses."""
    leaving: Array
    """The seat of that member."""


@kernel
def assign_once_each(utilities: Array, size: int) -> Array:
    """The same optimum for [pivot, candidate, group] utilities when no product may repeat.

    Candidates enter one at a time along the cheapest chain of moves between groups, which keeps the
    assignment optimal. Prices only rise, so they are worked out anew only when a full group seems worth it.
    """
    pivots, candidates, groups = utilities.shape
    chosen, by_group = np.zeros(utilities.shape, np.bool_), np.empty((3, groups + 1), np.int64)
    worth, seats = np.zeros((candidates, groups + 1), np.int64), np.empty((groups, size), np.int64)
    moves = np.empty((2, groups, groups + 1), np.int64)
    seating = _Seating(worth, seats, by_group[0], by_group[1], by_group[2], moves[0], moves[1])
    for i in range(pivots):
        by_group[:], prices_hold = 0, True
        for c in range(candidates):
            for g in range(groups):
                worth[c, g] = np.int64(utilities[i, c, g] * 2.0**52)
            group = _best_group(c, seating)
            if not prices_hold and seating.filled[group] == size:
                _reprice(seating)
                group, prices_hold = _best_group(c, seating), True
            prices_hold &= group == groups
            _seat(c, group, seating)
        for g in range(groups):
            for seat in range(seating.filled[g]):
                chosen[i, seats[g, seat], g] = True
    return chosen


@inner
def _best_group(candidate: int, seating: _Seating) -> int:
    best, most = len(seating.seats), 0
    for g in range(len(seating.seats)):
        gain = seating.worth[candidate, g] - seating.prices[g]
        best, most = g if gain > most else best, max(gain, most)
    return best


@inner
def _reprice(seating: _Seating) -> None:
    """Shortest paths: a member of a full group drops out, or moves to another at that one's price."""
    _, seats, filled, prices, onward, losses, _ = seating
    (groups, size), settled = seats.shape, False
    for g in range(groups):
        prices[g], onward[g] = losses[g, groups] * (filled[g] == size), groups
    while not settled:
        settled = True
        for g in range(groups):
            price, way = prices[g], onward[g]
            for h in range(groups if filled[g] == size else 0):
                cost = losses[g, h] + prices[h]
                price, way = min(cost, price), h if cost < price else way
            settled &= price == prices[g]
            prices[g], onward[g] = price, way


@inner
def _seat(candidate: int, group: int, seating: _Seating) -> None:
    _, seats, filled, _, onward, _, leaving = seating
    groups, size = seats.shape
    while group < groups:
        was_full = filled[group] == size
        seat = leaving[group, onward[group]] if was_full else filled[group]
        seats[group, seat], candidate = candidate, seats[group, seat]
        filled[group] += not was_full
        if filled[group] == size:
            _find_cheapest_moves(group, seating)
        group = onward[group] if was_full else groups


@inner
def _find_cheapest_moves(group: int, seating: _Seating) -> None:
    worth, seats = seating.worth, seating.seats
    for other in range(worth.shape[1]):
        least, leaving = _IMPOSSIBLE, 0
        for seat in range(seats.shape[1]):
            member = np.uint64(seats[group, seat])
            loss = worth[member, group] - worth[member, other]
            loss = loss if worth[member, other] or other == len(seats) else _IMPOSSIBLE
            least, leaving = min(loss, least), seat if loss < least else leaving
        seating.losses[group, other], seating.leaving[group, other] = least, leaving
