"""Explain's first step: finds the headings that are true of some candidates, and picks a few."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers as intrinsics

from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.models.ex3.explain.utility import weigh
from facetstream.models.ex3.neighbours import Neighbours

# A heading's number is WAYS times its subject, plus its way. The subjects are the attributes, and then the
# values. UNLIKE is added to a way where the words must not call the members similar to the pivot.
DIFFERENT, LOWER, HIGHER, SAME, UNLIKE = range(5)
WAYS = 2 * UNLIKE
# Between headings that fill a group as well, prefer the one that says more.
VAGUE, LOOSE, COMMON = 0.9, 0.9, 0.15
UNCOMPARED = 0.95  # For "priced 20 to 30" against "at a lower price".
_ROUNDING = 1.001
lowest_bit: Any = intrinsics.trailing_zeros


class Pool(NamedTuple):
    """By [pivot, candidate], the most relevant first and padded with zeros."""

    items: Array
    relevance: Array
    similar: Array
    """By pivot, a bit for each candidate that is like it."""


class HeadingTables(NamedTuple):
    by_product: Ragged
    attributes: Array
    """By value, as are the next five."""
    leaves: Array
    ranks: Array
    commonness: Array
    showable: Array
    nameable: Array
    texts: Array
    """By heading, a number that headings with the same words share, or 0 if it has none."""
    meanings: Array
    """By heading, a number that is shared by those that name the same thing."""
    attribute_count: int


class GroupLimits(NamedTuple):
    groups: int
    size: int
    repeats: int
    balanced: bool


class Headings(NamedTuple):
    numbers: Array
    """By [pivot, group]."""
    utilities: Array
    """By [pivot, candidate, group]; 0 where the heading is not true of the candidate."""
    shown: Array
    """By [pivot, candidate, group], the candidate's value that makes it true."""


class _Pivot(NamedTuple):
    held: Array
    """By value."""
    places: Array
    """By attribute, its place among the pivot's, or -1."""
    lowest: Array
    highest: Array
    utility: Array
    """By that place and by candidate."""


class _True(NamedTuple):
    """The headings that are true of some candidates."""

    headings: Array
    size: Array
    gains: Array
    members: Array
    """By heading, a bit for each candidate."""


@kernel
def choose_headings(
    pivots: Array, pool: Pool, neighbours: Neighbours, tables: HeadingTables, limits: GroupLimits
) -> Headings:
    """Each heading is the one that adds the most utility from the candidates that are still free."""
    (batch, size), attributes, most = pool.items.shape, tables.attribute_count, len(tables.texts)
    numbers, shape = np.zeros((batch, limits.groups), np.int32), (batch, size, limits.groups)
    chosen = Headings(numbers, np.zeros(shape, np.float32), np.zeros(shape, np.int32))
    utility, uses = (
        np.empty((neighbours.importances.shape[2] + 1, size), np.float32),
        np.empty(size, np.int32),
    )
    held, places = np.zeros(len(tables.attributes), np.bool_), np.full(attributes, -1, np.int32)
    pivot = _Pivot(held, places, np.empty(attributes), np.empty(attributes), utility)
    true = _True(
        np.empty(most + 1, np.int32),
        np.zeros(1, np.int32),
        np.empty(most, np.float32),
        np.zeros(most, np.int64),
    )
    for i, row in enumerate(pivots):
        own, items = row_of(tables.by_product, row), pool.items[i]
        weighed = _describe(own, tables, pivot)
        weigh(
            items,
            pool.relevance[i],
            neighbours.items[row],
            neighbours.importances[row, :, :weighed],
            limits.balanced,
            utility,
        )
        _find_true(items, own, tables, pivot, true)
        _word_truly(pool.similar[i], true)
        compared = _compared(items, len(own), tables, pivot, limits)
        _bound_gains(compared, pool.relevance[i], limits.size, tables, true)
        free, uses[:] = np.int64(-1), 0
        for group in range(limits.groups):
            if group and group == limits.groups - 1:
                _admit_category(own, pool.relevance[i], limits.size, tables, true)
            heading = _most_useful(free, own, numbers[i, :group], tables, pivot, true, limits.size)
            if heading < 0:
                break
            numbers[i, group] = heading
            _list_members(
                heading, items, tables, pivot, true, chosen.utilities[i, :, group], chosen.shown[i, :, group]
            )
            free = _still_free(free, true.members[heading], uses, limits)
        _forget(own, tables, pivot, true)
    return chosen


@inner
def _describe(own: Array, tables: HeadingTables, pivot: _Pivot) -> int:
    """Returns how many of its attributes the ADN has weighed."""
    count, most = 0, len(pivot.utility) - 1
    for value in own:
        attribute, rank, pivot.held[value] = tables.attributes[value], tables.ranks[value], True
        if pivot.places[attribute] < 0:
            pivot.places[attribute], pivot.lowest[attribute], pivot.highest[attribute] = (
                min(count, most),
                rank,
                rank,
            )
            count += 1
        # NaN, for a value with no order, wins, and then nothing is lower or higher.
        pivot.lowest[attribute] = np.minimum(pivot.lowest[attribute], rank)
        pivot.highest[attribute] = np.maximum(pivot.highest[attribute], rank)
    return min(count, most)


@inner
def _find_true(items: Array, own: Array, tables: HeadingTables, pivot: _Pivot, true: _True) -> None:
    for c, item in enumerate(items):
        bit, values, at = np.int64(1) << c, row_of(tables.by_product, item), 0
        while at < len(values):
            attribute, ways, way, showable = tables.attributes[values[at]], 0, DIFFERENT, False
            while at < len(values) and tables.attributes[values[at]] == attribute:
                value, way = values[at], _way(values[at], attribute, tables, pivot)
                at, ways, showable = at + 1, ways | 1 << way, showable | tables.showable[value]
                ways |= _is_namesake(value, own, tables) << SAME
                if tables.nameable[value]:
                    _note(
                        WAYS * (tables.attribute_count + value) + (SAME if way == SAME else DIFFERENT),
                        bit,
                        true,
                    )
            # A heading that names no value must be true of all the candidate's values.
            if pivot.places[attribute] >= 0 and showable and way != SAME and ways == 1 << way:
                _note(WAYS * attribute + way, bit, true)


@inner
def _way(value: int, attribute: int, tables: HeadingTables, pivot: _Pivot) -> int:
    if pivot.held[value]:
        return SAME
    if tables.ranks[value] < pivot.lowest[attribute]:
        return LOWER
    return HIGHER if tables.ranks[value] > pivot.highest[attribute] else DIFFERENT


@inner
def _is_namesake(value: int, own: Array, tables: HeadingTables) -> bool:
    """Women's tees do not read as another category than men's."""
    found = False
    for n in range(len(own) if tables.leaves[value] else 0):
        found |= tables.leaves[own[n]] == tables.leaves[value]
    return found


@inner
def _note(heading: int, bits: np.int64, true: _True) -> None:
    true.headings[true.size[0]] = heading
    true.size[0] += true.members[heading] == 0
    true.members[heading] |= bits


@inner
def _compared(
    items: Array, pivot_values: int, tables: HeadingTables, pivot: _Pivot, limits: GroupLimits
) -> np.int64:
    """The candidates that would fill the groups, and on to the first that is no twin. All bits if none is."""
    compared, varied = np.int64(0), False
    for c, item in enumerate(items):
        if item and (c < limits.groups * limits.size or not varied):
            compared, shared = compared | np.int64(1) << c, 0
            for value in row_of(tables.by_product, 0 if varied else item):
                shared += pivot.held[value]
            varied |= shared < pivot_values
    return compared if varied else np.int64(-1)


@inner
def _word_truly(similar: np.int64, true: _True) -> None:
    """Leave "Similar" to those that are, with a twin heading for all."""
    for n in range(true.size[0]):
        heading = true.headings[n]
        if heading % WAYS != SAME and true.members[heading] & ~similar:
            _note(heading + UNLIKE, true.members[heading], true)
            true.members[heading] &= similar


@inner
def _bound_gains(compared: np.int64, relevance: Array, size: int, tables: HeadingTables, true: _True) -> None:
    """No utility is above the first member's relevance. A heading that tells the shopper nothing gains 0."""
    for n in range(true.size[0]):
        heading, true.gains[n] = true.headings[n], 0
        members = true.members[heading]
        if members and tables.texts[heading] and (heading % WAYS != SAME or members & compared != compared):
            true.gains[n] = (
                _ROUNDING * relevance[lowest_bit(members)] * (size if members & members - 1 else 1)
            )


@inner
def _admit_category(own: Array, relevance: Array, size: int, tables: HeadingTables, true: _True) -> None:
    """The last group may be simply more of the pivot's kind, for good ones that fit under nothing else."""
    for n in range(true.size[0]):
        heading = true.headings[n]
        if heading % WAYS == SAME and tables.leaves[_subject(heading, tables)[1]] and tables.texts[heading]:
            true.gains[n] = _ROUNDING * relevance[0] * size


@inner
def _subject(heading: int, tables: HeadingTables) -> tuple[int, int]:
    """Its attribute, and the value that it names or 0."""
    value = max(0, heading // WAYS - tables.attribute_count)
    return tables.attributes[value] if value else heading // WAYS, value


@inner
def _most_useful(
    free: np.int64, own: Array, chosen: Array, tables: HeadingTables, pivot: _Pivot, true: _True, size: int
) -> int:
    """-1 if none adds anything."""
    while True:
        winner, most = -1, np.float32(0)
        for n in range(true.size[0]):
            # Gains only fall, so one that was no better than the best so far still is not.
            if true.gains[n] > most:
                true.gains[n] = _gain(
                    true.headings[n], true.members[true.headings[n]] & free, size, tables, pivot
                )
                if true.gains[n] > most:
                    winner, most = n, true.gains[n]
        if winner < 0:
            return -1
        true.gains[winner] = 0
        if _is_news(true.headings[winner], own, chosen, tables):
            return true.headings[winner]  # type: ignore[no-any-return]


@inner
def _gain(heading: int, members: np.int64, size: int, tables: HeadingTables, pivot: _Pivot) -> float:
    (attribute, value), gain = _subject(heading, tables), np.float32(0)
    for _seat in range(size):
        if members:
            gain += pivot.utility[pivot.places[attribute], lowest_bit(members)]
            members &= members - 1
    liking = (
        1 - COMMON * tables.commonness[value] if value else VAGUE if heading % UNLIKE == DIFFERENT else 1.0
    )
    if value and heading % WAYS != SAME and not np.isnan(tables.ranks[value]):
        liking = UNCOMPARED
    loose = heading % WAYS >= UNLIKE and tables.texts[heading] != tables.texts[heading - UNLIKE]
    return float(gain * liking * (LOOSE if loose else 1.0))


@inner
def _is_news(heading: int, own: Array, chosen: Array, tables: HeadingTables) -> bool:
    """Not what an earlier heading says, nor a difference that reads just like a value of the pivot's."""
    news = True
    for other in chosen:
        news &= (
            tables.texts[other] != tables.texts[heading]
            and tables.meanings[other] != tables.meanings[heading]
        )
    for value in own:
        same = WAYS * (tables.attribute_count + value) + SAME
        news &= heading % WAYS == SAME or tables.meanings[same] != tables.meanings[heading]
    return news


@inner
def _list_members(
    heading: int,
    items: Array,
    tables: HeadingTables,
    pivot: _Pivot,
    true: _True,
    utilities: Array,
    shown: Array,
) -> None:
    """Where the heading names no value, each member shows its rarest."""
    (attribute, named), members = _subject(heading, tables), true.members[heading]
    while members:
        c, value = lowest_bit(members), named
        members &= members - 1
        for other in row_of(tables.by_product, 0 if named else items[c]):
            rarer = not value or tables.commonness[other] < tables.commonness[value]
            value = (
                other if rarer and tables.attributes[other] == attribute and tables.showable[other] else value
            )
        utilities[c], shown[c] = pivot.utility[pivot.places[attribute], c], value


@inner
def _still_free(free: np.int64, members: np.int64, uses: Array, limits: GroupLimits) -> np.int64:
    """After the group has taken its most relevant members."""
    members &= free
    for _seat in range(limits.size):
        if members:
            c = lowest_bit(members)
            members &= members - 1
            uses[c] += 1
            free &= ~(np.int64(uses[c] == limits.repeats) << c)
    return free


@inner
def _forget(own: Array, tables: HeadingTables, pivot: _Pivot, true: _True) -> None:
    for n in range(true.size[0]):
        true.members[true.headings[n]] = 0
    true.size[0] = 0
    for value in own:
        pivot.held[value], pivot.places[tables.attributes[value]] = False, -1
