"""What one event teaches. A lesson names products and times, and no session."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import orjson

from facetstream.arrays import Array
from facetstream.catalog.catalog import Catalog
from facetstream.state.session import DIGEST, HISTORY, ITEM, TIME, TYPE, Session

# A lesson is a row of numbers: its event's place in a batch or a topic, its time, the minute in which its
# session began, what was done, the product, and three that it came after or six it was chosen with.
POSITION, WHEN, BEGUN, ACTS, PRODUCT, OTHERS = range(6)
PARTNERS = 6
WIDTH = OTHERS + PARTNERS
# The bits of `ACTS`. Each is set only the first time that a session does that with a product.
MET, OPENED, CHOSEN, ORDERED = 1, 2, 4, 8
MINUTE = 60_000
NO_LESSONS = np.zeros((0, WIDTH), np.int64)
_WRITTEN = np.dtype([("wide", "<i8", BEGUN), ("narrow", "<u4", WIDTH - BEGUN)])
_item_of = itemgetter(ITEM)


def lesson_of(session: Session, position: int, row_of: Callable[[Any, int], int]) -> tuple[int, ...]:
    """Of the event that arrived last, or nothing. A session teaches nothing twice, or after 50 events."""
    entries = session.entries
    _, time, kind, item = entries[-1][:DIGEST]
    if session.sequence > HISTORY or kind == "cart_remove" or not (row := row_of(item, 0)):
        return ()
    met = dict.fromkeys(map(_item_of, entries[-2::-1]))
    met.pop(None, None)
    acts = 0 if item in met else MET if met else MET | OPENED
    if kind == "view":
        if not acts:
            return ()
        first, second, third, *_ = *met, None, None, None
        return (
            position,
            time,
            entries[0][TIME] // MINUTE,
            acts,
            row,
            row_of(first, 0),
            row_of(second, 0),
            row_of(third, 0),
            0,
            0,
            0,
        )
    done = [(one[ITEM], one[TYPE]) for one in entries[:-1] if one[ITEM] and one[TYPE] != "view"]
    acts |= ORDERED * (kind == "purchase" and (item, kind) not in done) | CHOSEN * (item not in dict(done))
    chosen = [
        row_of(other, 0) for other, last in dict(done).items() if last != "cart_remove" and acts & CHOSEN
    ]
    others = [*reversed(chosen), *[0] * PARTNERS][:PARTNERS]
    return (position, time, entries[0][TIME] // MINUTE, acts, row, *others) if acts else ()


class Lessons(NamedTuple):
    table: Array
    """A row for each, whose products are places in `item_ids`."""
    item_ids: Sequence[str]

    def at(self, positions: Array) -> "Lessons":
        """Each at the position that `positions` gives for its present one."""
        table = self.table.copy()
        table[:, POSITION] = positions[table[:, POSITION]]
        return Lessons(table, self.item_ids)

    def numbered_by(self, catalog: Catalog) -> Array:
        """The table, with that catalogue's numbers. A product that it lacks is 0."""
        if self.item_ids is catalog.item_ids:
            return self.table
        table, rows = self.table.copy(), np.array([catalog.rows.get(item_id, 0) for item_id in self.item_ids])
        table[:, PRODUCT:] = rows[table[:, PRODUCT:]]
        return table

    def encode(self) -> bytes:
        """A line of JSON with the ids that are used, and then the table."""
        used, places = np.unique(self.table[:, PRODUCT:], return_inverse=True)
        written = np.empty(len(self.table), _WRITTEN)
        written["wide"], written["narrow"] = (
            self.table[:, :BEGUN],
            np.column_stack([self.table[:, BEGUN:PRODUCT], places]),
        )
        return orjson.dumps([self.item_ids[row] for row in used.tolist()]) + b"\n" + written.tobytes()

    @classmethod
    def decode(cls, message: bytes) -> "Lessons":
        """Raises `ValueError` for anything that `encode` did not write."""
        line, _, rest = message.partition(b"\n")
        item_ids, written = orjson.loads(line), np.frombuffer(rest, _WRITTEN)
        table = np.concatenate([written["wide"], written["narrow"]], axis=1)
        named = isinstance(item_ids, list) and set(map(type, item_ids)) == {str}
        if not named or table.min() < 0 or table[:, PRODUCT:].max() >= len(item_ids):
            raise ValueError("not lessons")
        return cls(table, item_ids)
