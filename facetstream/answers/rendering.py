"""Writes the bodies of a batch of answers as JSON, from arrays and ready-made fragments."""

import numpy as np

from facetstream.answers.filters import Filters
from facetstream.answers.phrases import Fragments
from facetstream.arrays import Array
from facetstream.arrays.kernels import inner, kernel
from facetstream.arrays.ragged import Ragged, row_of
from facetstream.models.ex3.explain.groups import Groups
from facetstream.ranking.shelves import Shelf

_OF_SHELVES = [b',"because":', b"null", b',"explanation":', b',"score":']
_JOINTS = Ragged.of_bytes(
    [b',"journey":[', b'],"decision":[', b'],"groups":[', b',"items":[', b'{"item_id":', *_OF_SHELVES]
)
_GROUPS, _ITEMS, _ITEM, _BECAUSE, _NULL, _EXPLANATION, _SCORE = range(2, 9)
_BESIDE_A_FRAGMENT = 32  # Room for a score, a joint and punctuation.
_COMMA, _BRACE, _BRACKET, _POINT, _ZERO = b",}].0"


def render(
    filters: Filters, groups: Groups, fragments: Fragments, ids: Ragged
) -> tuple[memoryview, list[int]]:
    """The bodies in one buffer, and where each ends. A body goes on from a JSON object's last field."""
    text, ends = write_bodies(filters, groups, fragments, ids, _JOINTS)
    return text.data, ends.tolist()


def render_shelf(
    shelf: Shelf, reasons: Ragged, ids: Ragged, titles: Ragged, *, because: bool
) -> tuple[memoryview, list[int]]:
    """Each list's entries in one buffer, without its brackets, and where each list ends."""
    text, ends = write_shelves(shelf, reasons, ids, titles, because, _JOINTS)
    return text.data, ends.tolist()


@kernel
def write_shelves(
    shelf: Shelf, reasons: Ragged, ids: Ragged, titles: Ragged, because: bool, joints: Ragged
) -> tuple[Array, Array]:
    room = _room(ids, shelf.items) + _room(ids, shelf.because) + _room(reasons, 2 * shelf.reasons)
    room += _room(reasons, 2 * shelf.reasons + 1) + _room(titles, shelf.because) * np.sum(reasons.data == 0)
    text, ends = np.empty(room, np.uint8), np.zeros(len(shelf.items) + 1, np.int64)
    for i in range(len(shelf.items)):
        at = ends[i]
        for n in range(np.count_nonzero(shelf.items[i])):
            other, words = shelf.because[i, n], 2 * shelf.reasons[i, n]
            at = _copy(text, _copy(text, _comma(text, at, n), joints, _ITEM), ids, shelf.items[i, n])
            if because:
                at = _copy(text, at, joints, _BECAUSE)
                at = _copy(text, at, ids, other) if other else _copy(text, at, joints, _NULL)
            at = _copy(text, at, joints, _EXPLANATION)
            if len(row_of(titles, other)):
                for byte in row_of(reasons, words + 1):
                    at = _byte(text, at, byte) if byte else _copy(text, at, titles, other)
            else:
                at = _copy(text, at, reasons, words)
            at = _byte(text, _score(text, _copy(text, at, joints, _SCORE), shelf.scores[i, n]), _BRACE)
        ends[i + 1] = at
    return text, ends


@kernel
def write_bodies(
    filters: Filters, groups: Groups, fragments: Fragments, ids: Ragged, joints: Ragged
) -> tuple[Array, Array]:
    room = _room(fragments.filters, filters.values) + _room(fragments.headings, groups.headings)
    room += _room(fragments.members, groups.values) + _room(ids, groups.items)
    text, ends = np.empty(room, np.uint8), np.zeros(len(groups.headings) + 1, np.int64)
    for i in range(len(groups.headings)):
        at = ends[i]
        for target in range(2):
            at = _copy(text, at, joints, target)
            for n, value in enumerate(filters.values[i, target]):
                if value:
                    at = _copy(text, _comma(text, at, n), fragments.filters, value)
                    at = _byte(text, _score(text, at, filters.scores[i, target, n]), _BRACE)
        at = _copy(text, at, joints, _GROUPS)
        for g, heading in enumerate(groups.headings[i]):
            if groups.items[i, g, 0]:
                at = _copy(text, _comma(text, at, g), fragments.headings, heading)
                at = _copy(text, _score(text, at, groups.scores[i, g]), joints, _ITEMS)
                for n, item in enumerate(groups.items[i, g]):
                    if item:
                        at = _copy(text, _copy(text, _comma(text, at, n), joints, _ITEM), ids, item)
                        at = _copy(text, at, fragments.members, groups.values[i, g, n])
                        at = _byte(text, _score(text, at, groups.utilities[i, g, n]), _BRACE)
                at = _byte(text, _byte(text, at, _BRACKET), _BRACE)
        ends[i + 1] = _byte(text, _byte(text, at, _BRACKET), _BRACE)
    return text, ends


@inner
def _room(table: Ragged, numbers: Array) -> int:
    total = 0
    for number in numbers.flat:
        total += table.bounds[number, 1] - table.bounds[number, 0] + _BESIDE_A_FRAGMENT
    return total


@inner
def _copy(text: Array, at: int, table: Ragged, number: int) -> int:
    # Unsigned positions spare the check for negative ones, which lets the loop become a block copy.
    start, length = np.uint64(table.bounds[number, 0]), table.bounds[number, 1] - table.bounds[number, 0]
    for offset in range(np.uint64(length)):
        text[np.uint64(at) + offset] = table.data[start + offset]
    return at + length  # type: ignore[no-any-return]


@inner
def _byte(text: Array, at: int, byte: int) -> int:
    text[at] = byte
    return at + 1


@inner
def _comma(text: Array, at: int, earlier_entries: int) -> int:
    return _byte(text, at, _COMMA) if earlier_entries else at


@inner
def _score(text: Array, at: int, number: float) -> int:
    """With five decimals."""
    digits = np.uint32(min(number, 1.0) * 100_000 + 0.5)
    for place in range(6, 1, -1):
        text[at + place], digits = _ZERO + digits % np.uint32(10), np.uint32(digits // np.uint32(10))
    text[at], text[at + 1] = _ZERO + digits, _POINT
    return at + 7
