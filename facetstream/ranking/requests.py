"""From events to requests: what each page needs to know of its session, as it was at that event."""

from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import orjson

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog
from facetstream.schemas.event import PAGES, Event
from facetstream.state.histories import KINDS, Histories
from facetstream.state.session import ITEM, TIME, TYPE, Entry, Session

PAGE_NAMES: list[str] = list(dict.fromkeys(PAGES.values()))
_PAGE_NUMBERS: Mapping[str, int] = {kind: PAGE_NAMES.index(page) for kind, page in PAGES.items()}
FindValues = Callable[[str, str], list[int]]
"""From a filter's attribute and value, as an answer has them, to their numbers."""


class Requests(NamedTuple):
    """A batch, with a row for each."""

    histories: Histories
    pages: Array
    times: Array
    pivots: Array
    """The viewed product, or 0 where there is none or the catalogue lacks it."""
    ruled_out: Ragged
    """Products not to offer, beside those of the history."""
    results: Ragged
    """A search's, in the shop's order. An unknown product is 0."""
    has_results: Array
    filters: Ragged
    """The values applied to a search. One that no product has is its attribute's number, inverted."""

    def take(self, chosen: Array | slice) -> "Requests":
        columns: list[Any] = [
            one[chosen] if isinstance(one, np.ndarray) else one.take(chosen) for one in self
        ]
        return Requests(*columns)


Subject = tuple[str, Entry, int]
"""What an answer says of whom it is for: the session's id, the event and its `sequence`."""


def entry_of(event: Event, catalog: Catalog) -> Entry:
    """An event as a session remembers it: by its product's own id, so that state outlives models."""
    if event.type == "search":
        searched = event.item_ids, [(one.attribute, one.value) for one in event.filters or ()]
        digest = blake2b(orjson.dumps(searched), digest_size=6).hexdigest()
        return [event.event_id, event.timestamp, event.type, None, digest]
    row = catalog.rows.get(event.item_id or "") or catalog.rows.get(event.parent_id or "")
    return [event.event_id, event.timestamp, event.type, catalog.item_ids[row] if row else event.item_id]


class RequestList:
    """The one way from a session to the models' inputs, for serving, evaluation and training alike."""

    def __init__(self, catalog: Catalog, find: FindValues, ttl: int) -> None:
        self._catalog, self._find, self._ttl = catalog, find, ttl
        self.subjects: list[Subject] = []
        self._items: list[int] = []
        self._kinds: list[int] = []
        self._ruled_out: list[int] = []
        self._results: list[int] = []
        self._filters: list[int] = []
        self._columns: list[int] = []

    def take_in(self, event: Event, session: Session) -> bool:
        """Add the event to its session, and a request if it has a page. False if that changed nothing."""
        if event.type in ("refund", "visit", "cart_remove") or not session.add(
            entry_of(event, self._catalog), self._ttl
        ):
            return False
        if event.type in PAGES:
            self.add(event.session_id, session, event if event.type == "search" else None)
        return True

    def add(
        self, session_id: str, session: Session, search: Event | None, since: Sequence[Entry] = ()
    ) -> None:
        """For the event that arrived last. What the shopper has met `since` is not offered."""
        entry, row_of, items, kinds = session.entries[-1], self._catalog.rows.get, self._items, self._kinds
        start, last, before = len(items), entry, entry
        for earlier in session.in_time_order():
            if row := row_of(earlier[ITEM]):
                items.append(row)
                kinds.append(KINDS[earlier[TYPE]])
                last, before = earlier, last
        length, pivot = len(items) - start, row_of(entry[ITEM], 0)
        anchor, pause = pivot or (items[-1] if length else 0), (last[TIME] - before[TIME]) * (length > 1)
        self._columns += length, anchor, pause, _PAGE_NUMBERS[entry[TYPE]], entry[TIME], pivot, len(since)
        self._columns += self._add_search(search) if search and search.type == "search" else (-1, 0)
        if since:
            self._ruled_out += [row_of(later[ITEM], 0) for later in since]
        self.subjects.append((session_id, entry, session.sequence))

    def _add_search(self, search: Event) -> tuple[int, int]:
        """Returns how many results it has, or -1 for no list, and how many filters."""
        filters = [value for one in search.filters or () for value in self._find(one.attribute, one.value)]
        self._results += [self._catalog.rows.get(item_id, 0) for item_id in search.item_ids or ()]
        self._filters += filters
        return -1 if search.item_ids is None else len(search.item_ids), len(filters)

    def arrays(self) -> Requests:
        lengths, anchors, pauses, pages, times, pivots, *counts = (
            np.array(self._columns, np.int64).reshape(-1, 9).T
        )
        items = Ragged.of(np.array(self._items, np.int32), lengths)
        kinds = Ragged(np.array(self._kinds, np.int8), items.bounds)
        histories = Histories(items, kinds, anchors.astype(np.int32), (pauses / 1000).astype(np.float32))
        ruled_out, results, filters = (
            Ragged.of(np.array(numbers, np.int32), np.maximum(count, 0))
            for numbers, count in zip((self._ruled_out, self._results, self._filters), counts, strict=True)
        )
        return Requests(
            histories, pages, times, pivots.astype(np.int32), ruled_out, results, counts[1] >= 0, filters
        )
