"""From events to requests: what each page needs to know of its session, as it was at that event."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from facetstream.arrays import Array
from facetstream.arrays.ragged import Ragged
from facetstream.catalog.catalog import Catalog
from facetstream.counts.lessons import WIDTH, Lessons, lesson_of
from facetstream.schemas.event import PAGES, Event, EventType, Page
from facetstream.state.histories import KINDS, Histories
from facetstream.state.searches import Applied, applied_to, filters_in, results_in, search_entry
from facetstream.state.session import FAR_AHEAD, HISTORY, ITEM, TIME, TYPE, Entry, Session, now, owned

NEXT_PAGE = -1
PAGE_NAMES: list[Page] = list(dict.fromkeys(PAGES.values()))
_PAGE_NUMBERS: Mapping[EventType, int] = {kind: PAGE_NAMES.index(page) for kind, page in PAGES.items()}
FindValues = Callable[[str, str], list[int]]
"""From a filter's attribute and value, as an answer has them, to their numbers."""


class Requests(NamedTuple):
    """A batch, with a row for each."""

    histories: Histories
    pages: Array
    times: Array
    pivots: Array
    """The viewed product, or 0 where there is none or the catalogue lacks it."""
    has_results: Array
    baskets: Ragged
    """What to find complements for: the pivot, or the whole cart from its latest product back."""
    ruled_out: Ragged
    """Products to offer in no list: those in the cart, and those that were bought."""
    wanted: Ragged
    """The values of the filters that the session has applied lately."""
    results: Ragged
    """A search's, in the shop's order. An unknown product is 0."""
    filters: Ragged
    """The values applied to a search. One that no product has is its attribute's number, inverted."""
    shown: Ragged
    """For a search, the results of those before it, from the latest back. Each ends with `NEXT_PAGE`."""
    opened: Ragged
    """For a search, by product of the history: 1 if it came straight after a search, else 0."""
    ages: Ragged
    """For a search, by product of the history: the seconds since."""

    def take(self, chosen: Array | slice) -> "Requests":
        columns: list[Any] = [
            one[chosen] if isinstance(one, np.ndarray) else one.take(chosen) for one in self
        ]
        return Requests(*columns)

    def emptied(self) -> "Requests":
        """As if from shoppers who have only just arrived."""
        (items, kinds, anchors, pauses), none = self.histories, 0 * self.wanted.bounds
        histories = Histories(Ragged(items.data, none), Ragged(kinds.data, none), 0 * anchors, 0 * pauses)
        lists: dict[str, Any] = {name: Ragged(self.wanted.data, none) for name in _LISTS}
        return self._replace(histories=histories, **lists)


_LISTS = Requests._fields[Requests._fields.index("baskets") :]
Subject = tuple[str, Entry, int, list[str] | None]
"""What an answer says of whom it is for: the session's id, the event, its `sequence` and its results."""


def entry_of(event: Event, catalog: Catalog) -> Entry:
    """An event as a session remembers it: by its product's own id, so that state outlives models."""
    if event.type == "search":
        entry = search_entry(event)
    else:
        row = catalog.rows.get(event.item_id or "") or catalog.rows.get(event.parent_id or "")
        entry = [event.event_id, event.timestamp, event.type, catalog.item_ids[row] if row else event.item_id]
    if event.market or event.locale:
        entry.append({"market": event.market, "locale": event.locale})
    return entry


class RequestList:
    """The one way from a session to the models' inputs, for serving, evaluation and training alike."""

    def __init__(self, catalog: Catalog, find: FindValues, ttl: int, *, learning: bool = True) -> None:
        self._lessons: list[int] = []
        self._horizon = now() + FAR_AHEAD if learning else -1
        self.positions: list[int] = []
        """By request, its event's."""
        self._catalog, self._find, self._ttl = catalog, find, ttl
        self.subjects: list[Subject] = []
        self._items: list[int] = []
        self._kinds: list[int] = []
        self._columns: list[int] = []
        # Most requests have most lists empty, so each holds just those that have any: rows, lengths, numbers.
        self._lists: dict[str, tuple[list[int], list[int], list[int]]] = {
            name: ([], [], []) for name in _LISTS
        }

    def take_in(self, event: Event, session: Session, position: int) -> bool:
        """Add the event to its session, its lesson, and a request if it has a page. False for a repeat."""
        if event.type == "refund" or not session.add(entry_of(event, self._catalog), self._ttl):
            return False
        if event.item_id and event.timestamp < self._horizon and not event.robot:
            self._lessons += lesson_of(session, position, self._catalog.rows.get)
        if event.type in PAGES:
            self.positions.append(position)
            self.add(event.session_id, session, event)
        return True

    def add(
        self, session_id: str, session: Session, event: Event | None, since: Sequence[Entry] = ()
    ) -> None:
        """For the event that arrived last. What the shopper has met `since` is not offered.

        Without the `event` itself, a search is answered as the session remembers it.
        """
        entry, row_of, items, kinds = session.entries[-1], self._catalog.rows.get, self._items, self._kinds
        start, last, before, others = len(items), entry, entry, []
        for earlier in (ordered := session.in_time_order()):
            if (kind := earlier[TYPE]) != "view":
                others.append(earlier)
            if kind in KINDS and (row := row_of(earlier[ITEM])):
                items.append(row)
                kinds.append(KINDS[kind])
                last, before = earlier, last
        if (length := len(items) - start) > HISTORY:
            del items[start:-HISTORY], kinds[start:-HISTORY]
            length = HISTORY
        pivot, results = row_of(entry[ITEM], 0) if entry[TYPE] == "view" else 0, None
        if pivot:
            self._set("baskets", [pivot])
        if others or since:
            self._add_owned(others, since, PAGES[entry[TYPE]] == "cart")
            results = self._add_searches([one for one in others if one[TYPE] == "search"], entry, event)
        if entry[TYPE] == "search":
            self._add_timing(ordered, entry[TIME])
        anchor, pause = pivot or (items[-1] if length else 0), (last[TIME] - before[TIME]) * (length > 1)
        self._columns += (
            length,
            anchor,
            pause,
            _PAGE_NUMBERS[entry[TYPE]],
            entry[TIME],
            pivot,
            results is not None,
        )
        self.subjects.append((session_id, entry, session.sequence, results))

    def _add_owned(self, entries: list[Entry], since: Sequence[Entry], for_cart: bool) -> None:
        row_of, (cart, bought) = self._catalog.rows.get, owned(entries)
        self._set("ruled_out", [row_of(item, 0) for item in (*cart, *bought, *(one[ITEM] for one in since))])
        if for_cart:
            self._set("baskets", list(filter(None, map(row_of, reversed(cart)))))

    def _add_searches(self, searches: list[Entry], entry: Entry, event: Event | None) -> list[str] | None:
        """Returns the results that are to be ranked."""
        wanted = (value for search in searches for value in self._values(filters_in(search)) if value > 0)
        self._set("wanted", list(dict.fromkeys(wanted)))
        if entry[TYPE] != "search":
            return None
        results, row_of, shown = event.item_ids if event else results_in(entry), self._catalog.rows.get, []
        self._set("results", [row_of(item, 0) for item in results or ()])
        self._set("filters", self._values(applied_to(event) if event else filters_in(entry)))
        for search in reversed(searches):
            if search is not entry and (earlier := results_in(search)):
                shown += [*filter(None, map(row_of, earlier)), NEXT_PAGE]
        self._set("shown", shown)
        return results

    def _add_timing(self, ordered: list[Entry], time: int) -> None:
        known = [
            at for at, one in enumerate(ordered) if one[TYPE] in KINDS and one[ITEM] in self._catalog.rows
        ][-HISTORY:]
        self._set("opened", [int(at > 0 and ordered[at - 1][TYPE] == "search") for at in known])
        self._set("ages", [min(max(time - ordered[at][TIME], 0), self._ttl) // 1000 for at in known])

    def _values(self, filters: Applied) -> list[int]:
        return [number for attribute, value in filters for number in self._find(attribute, value)]

    def _set(self, name: str, numbers: list[int]) -> None:
        """For the request that is being added."""
        if numbers:
            rows, lengths, data = self._lists[name]
            rows.append(len(self.subjects))
            lengths.append(len(numbers))
            data += numbers

    def lessons(self) -> Lessons:
        return Lessons(np.array(self._lessons, np.int64).reshape(-1, WIDTH), self._catalog.item_ids)

    def arrays(self) -> Requests:
        lengths, anchors, pauses, pages, times, pivots, has_results = (
            np.array(self._columns, np.int64).reshape(-1, 7).T
        )
        items = Ragged.of(np.array(self._items, np.int32), lengths)
        kinds = Ragged(np.array(self._kinds, np.int8), items.bounds)
        histories = Histories(items, kinds, anchors.astype(np.int32), (pauses / 1000).astype(np.float32))
        lists = (Ragged.at(len(pages), *parts) for parts in self._lists.values())
        return Requests(histories, pages, times, pivots.astype(np.int32), has_results > 0, *lists)
